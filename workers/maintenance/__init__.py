"""What one process at a time must do: rebuilding, closing and trimming. Ledger workers take turns at it."""
