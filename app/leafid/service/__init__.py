"""Use cases, the worker pool, and keeping the index current."""
