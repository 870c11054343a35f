"""Learning the three networks of `leafid.vision.segment` from composed scenes."""
