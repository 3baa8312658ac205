"""The ledger worker: from the score log to PostgreSQL."""
