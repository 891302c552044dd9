"""The distance matrix of one measure, in memory or streamed."""
