"""The in-memory index, fusion, calibration and the location prior."""
