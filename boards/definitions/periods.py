"""The calendar: which period a time falls in, and when a period starts and ends. Times are Unix milliseconds."""

import re
import time
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Literal
from zoneinfo import ZoneInfo

from dateutil.relativedelta import relativedelta

Window = Literal["monthly", "weekly", "daily", "all-time", "named", "scheduled"]
# No board or season may have one of these names. "scheduled" is not among them, since some already do.
WINDOWS: tuple[Window, ...] = ("monthly", "weekly", "daily", "all-time", "named")

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)
DAY = timedelta(days=1)
SHAPES = {
    "monthly": re.compile(r"\d{4}-\d\d", re.ASCII),
    "weekly": re.compile(r"\d{4}-W\d\d", re.ASCII),
    "daily": re.compile(r"\d{4}-\d\d-\d\d", re.ASCII),
}


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def to_ms(moment: datetime) -> int:
    return (moment - EPOCH) // MILLISECOND


def to_rfc3339(ms: int) -> str:
    moment = EPOCH + ms * MILLISECOND
    return moment.isoformat(timespec="milliseconds" if ms % 1000 else "seconds").replace("+00:00", "Z")


THE_START = to_ms(datetime.min.replace(tzinfo=UTC))  # before every time that a report may carry
THE_END = THE_START + 2**48 - 1  # six bytes of milliseconds reach the year 8920


def midnight(day: date, zone: ZoneInfo) -> int:
    return to_ms(datetime(day.year, day.month, day.day, tzinfo=zone))


def day_at(ms: int, zone: ZoneInfo) -> date:
    day = (EPOCH + ms * MILLISECOND).astimezone(zone).date()
    # A clock that is set back just after midnight does not bring yesterday back.
    return day + DAY if ms >= midnight(day + DAY, zone) else day


def period_of(window: Window, day: date) -> str:
    """The period of a window other than `named`."""
    if window == "monthly":
        return day.isoformat()[:7]
    if window == "weekly":
        year, week, _ = day.isocalendar()
        return f"{year:04}-W{week:02}"
    return day.isoformat() if window == "daily" else "all-time"


def period_before(window: Window, period: str, count: int) -> str:
    """The calendar period so many before this one. Raises ValueError or OverflowError before the year 1."""
    first = date.fromisoformat(f"{period}-01" if window == "monthly" else period)
    if window == "monthly":
        return period_of(window, first - relativedelta(months=count))
    return period_of(window, first - count * (7 * DAY if window == "weekly" else DAY))


def has_shape(window: Window, period: str) -> bool:
    return window in SHAPES and SHAPES[window].fullmatch(period) is not None


@lru_cache(maxsize=1024)  # all boards of a time zone share their periods
def bounds(window: Window, period: str, zone: ZoneInfo) -> tuple[int, int]:
    """A calendar period's start, and the next one's. Raises ValueError or OverflowError if there is no such period."""
    first = date.fromisoformat(f"{period}-01" if window == "monthly" else period)
    if window == "monthly":
        after = (first + 31 * DAY).replace(day=1)
    else:
        after = first + (7 * DAY if window == "weekly" else DAY)
    return midnight(first, zone), midnight(after, zone)
