"""DeepWalk and its random walks."""
