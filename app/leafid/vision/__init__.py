"""Pixels to a leaf and its descriptors."""
