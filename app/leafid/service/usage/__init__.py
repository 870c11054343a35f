"""How the library is used: counts of identifications, and their summary."""
