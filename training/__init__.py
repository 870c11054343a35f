"""Rebuilds the shipped weights and measures them on held-out species."""
