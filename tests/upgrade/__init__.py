"""What a released Rankcast has stored must open in this one, and mean the same."""
