"""Graphs on a shared node index."""
