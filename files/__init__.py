"""Reading results from CSV, JSON Lines and spreadsheets, for `rankcast import` and for the console."""
