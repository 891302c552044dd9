"""The commands that write a run: run, append and analyze."""
