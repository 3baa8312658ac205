"""The `rankcast` command."""
