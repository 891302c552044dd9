"""The read and pack stages: from files or edge rows to graphs on one node index."""
