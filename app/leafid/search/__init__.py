"""The in-memory indexes, the calibration of their scores, and the location prior."""
