"""Naming the species in photos."""
