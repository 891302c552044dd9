"""The rules that turn rows and matrices into graphs, whatever their source."""
