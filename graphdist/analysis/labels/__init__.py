"""Tests of label columns. One linear model and its permutations serve distances, nodes and edges."""
