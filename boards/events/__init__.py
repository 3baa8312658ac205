"""Events: what happened, for a game's backend to act on. Their rules, without I/O."""
