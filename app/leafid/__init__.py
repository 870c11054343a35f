"""leafid names the species of a leaf from a photo."""

__version__ = "0.1.0"
