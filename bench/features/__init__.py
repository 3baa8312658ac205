"""Every feature, timed on an awkward competition."""
