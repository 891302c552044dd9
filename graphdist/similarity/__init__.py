"""Similarities between the nodes, or the layers, of one graph."""
