"""Traits and masks of the leaves in pictures."""
