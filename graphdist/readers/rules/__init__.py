"""These rules turn rows and matrices into graphs, whatever their source."""
