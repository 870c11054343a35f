"""Each leaf of a page at measuring resolution, with its edge and its parts."""
