"""Clusters and maps of the graphs."""
