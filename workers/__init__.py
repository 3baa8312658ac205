"""The consumers of the score log, and the upkeep of the stores."""
