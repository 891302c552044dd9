"""The one route from packed graphs to distances: fit, embed and compare."""
