"""The commands that write or query a run folder, from start to end."""
