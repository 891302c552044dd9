"""From a distance matrix to answers."""
