"""Operators' changes: how they are written, and what they decide."""
