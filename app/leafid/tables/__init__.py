"""Reading and writing CSV and xlsx."""
