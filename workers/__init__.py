"""The consumers of the score log, and the maintenance of the stores."""
