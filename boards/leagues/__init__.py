"""Leagues: cohorts, tiers, promotion and relegation, without I/O."""
