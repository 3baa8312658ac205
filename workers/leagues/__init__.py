"""Running leagues: deciding placements and moves, and recording them."""
