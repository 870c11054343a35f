"""Where millimetres come from: an option, four dots, a ruler, the marker sheet, or a resolution tag."""
