"""Schedules: periods of any start and length, with gaps, on a board's local clock. Times are Unix milliseconds."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

import msgspec
from dateutil.relativedelta import relativedelta

from boards.definitions.periods import THE_END, to_ms

DURATION = re.compile(r"(\d{1,9})(s|m|h|d|w|mo)", re.ASCII)
PERIOD = re.compile(r"s[1-9]\d{0,11}", re.ASCII)
DAY_MS = 86_400_000
UNIT_MS = {"s": 1000, "m": 60_000, "h": 3_600_000, "d": DAY_MS, "w": 7 * DAY_MS, "mo": 2_629_746_000}  # on average
LONGEST_MS = 1200 * UNIT_MS["mo"]
START_YEARS = range(1970, 3000)


class Duration(NamedTuple):
    """A length of time, such as "6w". Days, weeks and months follow the local clock, so their length varies."""

    amount: int
    unit: str

    @classmethod
    def parse(cls, text: str) -> "Duration":
        """Raises ValueError with the fix."""
        parts = DURATION.fullmatch(text)
        if not parts:
            raise ValueError(f'write "{text[:80]}" as a whole number and one of s, m, h, d, w and mo, such as "6w"')
        duration = cls(int(parts[1]), parts[2])
        if duration.usual_ms > LONGEST_MS:
            raise ValueError("must be at most 100 years")
        return duration

    @property
    def usual_ms(self) -> int:
        return self.amount * UNIT_MS[self.unit]

    @property
    def is_local(self) -> bool:
        return self.unit in ("d", "w", "mo")

    def times(self, factor: int) -> "Duration":
        return Duration(self.amount * factor, self.unit)

    def after(self, moment: datetime) -> datetime:
        """A month from the 31st ends on the last day of a shorter month."""
        if self.unit == "mo":
            return moment + relativedelta(months=self.amount)
        length = timedelta(milliseconds=self.usual_ms)
        if self.is_local:
            return moment + length
        return datetime.fromtimestamp(moment.timestamp() + length.total_seconds(), moment.tzinfo)

    def after_ms(self, ms: int, zone: ZoneInfo) -> int:
        if not self.is_local:
            return ms + self.usual_ms
        return to_ms(self.after(datetime.fromtimestamp(ms / 1000, zone)))


class Schedule(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A board's `schedule`, as it is written."""

    start: str
    every: str
    lasts: str | None = None


class Timetable:
    """The periods of a schedule in a time zone, numbered from 1.

    A local time that the clock skips is read with the offset from before the change, so 02:30 becomes 03:30. One that
    the clock repeats is its first occurrence.
    """

    def __init__(self, schedule: Schedule, zone: ZoneInfo) -> None:
        self._start = datetime.fromisoformat(schedule.start).replace(tzinfo=zone)
        self._every = Duration.parse(schedule.every)
        self._lasts = Duration.parse(schedule.lasts) if schedule.lasts else None

    def bounds(self, number: int) -> tuple[int, int]:
        """A period's start and end. Raises ValueError or OverflowError for one beyond the calendar."""
        start, end = self._start_of(number), self.start_ms(number + 1)
        if end > THE_END:
            raise ValueError("the period ends after the last time that can be stored")
        if self._lasts and self._lasts.unit == self._every.unit == "mo":
            # Counted from the first start, so that a short month does not pull the end forward too.
            months = Duration(self._every.amount * (number - 1) + self._lasts.amount, "mo")
            end = to_ms(months.after(self._start))
        elif self._lasts:
            end = min(end, to_ms(self._lasts.after(start)))  # a change of the clock must not make two periods overlap
        return to_ms(start), end

    def start_ms(self, number: int) -> int:
        return to_ms(self._start_of(number))

    def last_begun(self, ms: int) -> int:
        """The number of the period that a time falls in, or that ended last before it. 0 before the first."""
        number = max(0, (ms - self.start_ms(1)) // self._every.usual_ms + 1)
        while number > 0 and self.start_ms(number) > ms:
            number -= 1
        while self.start_ms(number + 1) <= ms:
            number += 1
        return number

    def _start_of(self, number: int) -> datetime:
        return self._every.times(number - 1).after(self._start)


def period_name(number: int) -> str:
    return f"s{number}"


def period_number(name: str) -> int | None:
    return int(name[1:]) if PERIOD.fullmatch(name) else None


def schedule_faults(schedule: Schedule) -> Iterator[tuple[str, str]]:
    """The first key of a schedule that cannot work, with the fix."""
    start_problem = _start_problem(schedule.start)
    if start_problem:
        yield "schedule.start", start_problem
    lengths = {}
    for key, text in (("every", schedule.every), ("lasts", schedule.lasts or schedule.every)):
        try:
            lengths[key] = Duration.parse(text)
        except ValueError as error:
            yield f"schedule.{key}", str(error)
            return
        if not lengths[key].amount:
            yield f"schedule.{key}", "must be longer than 0"
    if schedule.lasts == "" or _can_outlast(lengths["lasts"], lengths["every"]):
        yield "schedule.lasts", "periods must not overlap; make it no longer than `every`, or leave it out"


def _start_problem(text: str) -> str | None:
    try:
        start = datetime.fromisoformat(text)
    except ValueError:
        return f'write "{text[:80]}" as a local date and time, such as "2027-01-05T10:00:00"'
    if start.tzinfo:
        return "leave out the offset or the Z; the time is read in the board's `timezone`"
    if start.year not in START_YEARS or start.microsecond:
        return f"must be a whole second in the years {START_YEARS[0]} to {START_YEARS[-1]}"
    return None


def _can_outlast(lasts: Duration, every: Duration) -> bool:
    """Whether any period would be longer than the time to the next one's start, changes of the clock aside."""
    if lasts.unit == every.unit:
        return lasts.amount > every.amount
    return max(_lengths_ms(lasts)) > min(_lengths_ms(every))


def _lengths_ms(duration: Duration) -> list[int]:
    """How long it is from the start of each month of four years."""
    lengths = []
    for month in range(48):
        start = datetime(2001 + month // 12, month % 12 + 1, 1, tzinfo=ZoneInfo("UTC"))
        lengths.append(to_ms(duration.after(start)) - to_ms(start))
    return lengths
