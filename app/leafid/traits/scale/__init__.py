"""Where millimetres come from: an option, the marker sheet, or a resolution tag."""
