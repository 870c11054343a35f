"""Pictures and their labels on the way into and out of a library."""
