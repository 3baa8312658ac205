"""Settings, supervision and embedded servers."""
