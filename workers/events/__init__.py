"""Publishing events, and sending them to webhooks."""
