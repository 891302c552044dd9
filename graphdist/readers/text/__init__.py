"""These modules parse delimited text."""
