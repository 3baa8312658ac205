"""When to try again, and after how long."""

import random
import ssl
import time

import httpx

from .calls import refusal
from .errors import Unreachable

FIRST_DELAY_S = 0.25
LONGEST_DELAY_S = 5.0  # A screen is back within seconds of its server, however long the outage was.
BUSY_STATUSES = frozenset({429, 502, 503, 504})


def backoff(attempt: int) -> float:
    """A random share of a doubling delay, so that clients cut off together do not return together."""
    return random.uniform(0, min(LONGEST_DELAY_S, FIRST_DELAY_S * 2.0 ** min(attempt, 16)))


def _is_lasting(error: BaseException | None) -> bool:
    """Whether waiting cannot help: a malformed request, or TLS that was refused rather than cut off."""
    while error:
        if isinstance(error, ssl.SSLCertVerificationError | httpx.LocalProtocolError) or type(error) is ssl.SSLError:
            return True
        error = error.__cause__ or error.__context__
    return False


class Retries:
    """The attempts at one call. Each method gives the seconds to wait, or raises when time is up."""

    def __init__(self, url: httpx.URL, seconds: float) -> None:
        self._url = url.copy_with(username=None, password=None)
        self._deadline = time.monotonic() + seconds
        self._attempts = 0

    def after_error(self, error: Exception) -> float:
        if _is_lasting(error) or time.monotonic() >= self._deadline:
            raise Unreachable(f"Cannot reach {self._url}: {str(error) or type(error).__name__}") from error
        return self._delay()

    def after_busy(self, response: httpx.Response) -> float:
        asked = response.headers.get("Retry-After", "")
        pause = int(asked) if asked.isdecimal() else 0
        if time.monotonic() + pause >= self._deadline:
            raise refusal(response)
        return pause + self._delay()

    def _delay(self) -> float:
        self._attempts += 1
        return min(backoff(self._attempts - 1), max(0.0, self._deadline - time.monotonic()))
