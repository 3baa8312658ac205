"""The time on the server, for a command that gives results their times."""

import time
from datetime import datetime
from email.utils import parsedate_to_datetime

import httpx

from boards.definitions.periods import now_ms, to_ms
from rankcast.client import Client
from rankcast.client.calls import Call

DATE_LAG_MS = 2000  # A Date header is cut to the second, and a server renews it about once a second.


class ServerClock:
    """This machine's clock, set right by the server's Date header if the two disagree."""

    def __init__(self, client: Client) -> None:
        asked_at = now_ms()
        date = client.send(Call("GET", "/healthz", _date_of))
        self._offset_ms = 0
        if date is not None and not asked_at - DATE_LAG_MS <= to_ms(date) <= now_ms():
            self._offset_ms = to_ms(date) + DATE_LAG_MS // 2 - now_ms()

    def now_ms(self) -> int:
        return now_ms() + self._offset_ms

    def wait_until(self, moment_ms: int) -> None:
        time.sleep(max(0, moment_ms - self.now_ms()) / 1000)


def _date_of(response: httpx.Response) -> datetime | None:
    try:
        date = parsedate_to_datetime(response.headers.get("Date", ""))
    except ValueError:
        return None
    return date if date.tzinfo else None
