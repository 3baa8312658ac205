"""Rankings in Redis and the ledger in PostgreSQL."""
