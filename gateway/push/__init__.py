"""Subscriptions and the connections that carry them."""
