"""Fetching and running DINOv2."""
