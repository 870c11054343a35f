"""The interpretable measurements."""
