"""The nodes and edges behind a distance."""
