"""Clusters, and tests of labels."""
