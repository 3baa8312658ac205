"""The ledger in PostgreSQL. Nothing outside this package knows a table or a query."""
