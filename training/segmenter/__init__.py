"""Learning the network of `leafid.vision.segment.maps` from composed scenes."""
