"""Drawn leaves, and a library of them to try the service on."""
