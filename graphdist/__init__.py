"""Distances between many graphs over the same nodes."""

__version__ = "0.1.0"
