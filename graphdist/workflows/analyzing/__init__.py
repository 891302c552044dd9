"""The analysis of a run, from its stored distances to its tables and its report."""
