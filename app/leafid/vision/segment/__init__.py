"""Finding the leaf in a picture."""
