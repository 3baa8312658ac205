"""The load generator. It shares the machine with the service, so it speaks raw asyncio protocols."""
