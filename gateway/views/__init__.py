"""One path parser and one reader behind GET, push, SSE and CSV."""
