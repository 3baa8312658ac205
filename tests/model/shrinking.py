"""Making a failing list of steps shorter. Hypothesis will not, since a run that races the workers may not repeat."""

import time


def shrink(steps, found, failure, deadline):
    """Leaves out ever shorter stretches for as long as `failure(steps)` still gives one, and returns the last."""
    size = len(steps) // 2
    while size:
        start = 0
        while start < len(steps) and time.monotonic() < deadline:
            fewer = steps[:start] + steps[start + size :]
            if smaller := failure(fewer):
                steps, found = fewer, smaller
            else:
                start += size
        size //= 2
    return found
