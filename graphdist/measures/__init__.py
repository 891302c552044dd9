"""One file per measure, and one registry."""
