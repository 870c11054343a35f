"""From a leaf to its descriptors."""
