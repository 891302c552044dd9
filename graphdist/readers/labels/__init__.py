"""Labels of graphs, and names of nodes."""
