"""The score log and change notices."""
