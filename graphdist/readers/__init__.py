"""From users' files to graphs."""
