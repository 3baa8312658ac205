"""Reading result files: from cells, to checked matches, to requests."""
