"""The apply worker: from the score log to the rankings in Redis."""
