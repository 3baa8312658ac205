"""What callers send, and how it becomes records of the score log."""
