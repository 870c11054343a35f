"""Learning the two networks of `leafid.vision.segment` from composed scenes."""
