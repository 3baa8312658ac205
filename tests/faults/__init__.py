"""Faults under load. The tests run each once; `python -m tests.faults` runs them at random for as long as you like."""
