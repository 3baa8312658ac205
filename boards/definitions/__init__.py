"""What a board is: its rules, its calendar and its leaderboards."""
