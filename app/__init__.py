"""leafid names the species of a leaf from a photo."""
