"""The stages of a run, written against the Engine contract."""
