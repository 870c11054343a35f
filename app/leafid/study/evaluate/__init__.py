"""`leafid evaluate`: how often a library is right, and where it fails."""
