"""Reports: the page, its tables and its plots."""
