"""The figures that plot a score, one kind to a file."""
