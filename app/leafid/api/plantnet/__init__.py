"""Pl@ntNet's API, version 2."""
