"""The commands that only read a run: explain and nearest."""
