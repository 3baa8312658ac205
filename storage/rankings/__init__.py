"""The rankings in Redis. Nothing outside this package knows a key or a command."""
