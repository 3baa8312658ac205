"""How results add up to standings, and how standings are ordered."""
