"""Dates and times as people and spreadsheets write them, read as instants."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import cached_property

from dateutil import parser

from files.problems import BadCell
from files.tables import DateOrder

YEAR_LAST = re.compile(r"(?<![\d:./-])(\d{1,2})([./ -]) ?(\d{1,2})\2 ?(?:\d{4}|\d{2})(?!\d)")
NUMBER = re.compile(
    r"(?P<serial>\d{5}(?:[.,]\d+)?)|(?P<seconds>\d{10}(?:\.\d+)?)|(?P<ms>\d{13})|\d{8}|(?P<other>[\d.,]+)"
)
SHEET_EPOCH = datetime.fromisoformat("1899-12-30")
UNIX_EPOCH = datetime.fromtimestamp(0, UTC)
# dateutil fills in what is missing. A date that comes out the same with both of these had nothing missing.
FILLERS = (datetime.fromisoformat("2000-01-01"), datetime.fromisoformat("2004-03-02"))
NOT_A_TIME = "is not a date and time; write it like 2026-10-05T18:30:00Z"
A_SPAN = "could be a span of time; give one time, and write an offset from UTC like 2026-10-05T18:30:00-05:00"

# A time of day. One that follows a sign is an offset from UTC, or the end of a span.
CLOCK = re.compile(r"(?<![\d:+-])\d{1,2}:\d\d")
# A time of day, a dash, and what is either a second time or an offset: 18:30-20:00, or 18:30-05:00.
DASHED = re.compile(
    r"(?<![\d:+-])(?P<hour>\d{1,2}):(?P<minute>\d\d)(?P<seconds>:[\d.,]+)?(?P<half> ?[ap]m)?(?P<dash> *- *)"
    r"(?P<end_hour>\d{1,2})(?::(?P<end_minute>\d\d))?(?P<end_seconds>:\d\d)?(?P<end_half> ?[ap]m)?(?![\d./-])",
    re.IGNORECASE,
)
LONGEST_OVERNIGHT_SPAN = timedelta(hours=6)
WESTMOST, EASTMOST = timedelta(hours=-12), timedelta(hours=14)


def _orders(text: str) -> list[DateOrder]:
    """The orders in which a date like 01/02/2024 can be read. Empty if it names its month or starts with a year."""
    found = YEAR_LAST.search(text)
    if not found:
        return []
    first, second = int(found[1]), int(found[3])
    if second > 12:
        return ["mdy"]
    return ["dmy"] if first > 12 or found[2] == "." else ["dmy", "mdy"]


def _could_be_span(text: str) -> bool:
    """Whether the text may give a start and an end, which a parser would read as a time and its offset."""
    if len(CLOCK.findall(text)) > 1:
        return True
    dashed = DASHED.search(text)
    if not dashed:
        return False
    if dashed["dash"].endswith(" ") or dashed["end_seconds"] or dashed["end_half"] or len(dashed["end_hour"]) == 1:
        return True
    if dashed["seconds"] or text[: dashed.start()].endswith("T"):
        return False  # This is how programs write an offset.
    start = timedelta(hours=int(dashed["hour"]), minutes=int(dashed["minute"]))
    end = timedelta(hours=int(dashed["end_hour"]), minutes=int(dashed["end_minute"] or 0))
    if end > start or dashed["half"]:
        return True
    clock_face = timedelta(hours=12 if start < timedelta(hours=13) else 24)
    return end + clock_face - start <= LONGEST_OVERNIGHT_SPAN


def _offset(name: str | None, seconds: int | None) -> tzinfo | None:
    """The zone that dateutil found. A name beside an offset, as in CET+1, leaves open what the offset is from."""
    if name not in (None, "UTC", "GMT"):
        raise BadCell(f"names its zone as {name}, which can mean several; write only an offset, such as +02:00")
    return None if seconds is None else timezone(timedelta(seconds=seconds))


def _from_number(text: str) -> datetime | None:
    """Read a spreadsheet's serial date or a Unix time. Return None for text of any other form."""
    number = NUMBER.fullmatch(text)
    if not number or _orders(text) or text.count(".") >= 2:
        return None
    if number["serial"]:
        return SHEET_EPOCH + timedelta(seconds=round(Decimal(text.replace(",", ".")) * 86_400))
    if number["seconds"]:
        return UNIX_EPOCH + timedelta(milliseconds=int(Decimal(text) * 1000))
    if number["ms"]:
        return UNIX_EPOCH + timedelta(milliseconds=int(text))
    if number["other"]:
        raise BadCell(NOT_A_TIME)
    return None


class Times:
    """Reads one column. Day or month first is settled by the user's word, or else by the column's other cells."""

    def __init__(self, zone: tzinfo, told: DateOrder | None, column: Callable[[], Iterable[object]]) -> None:
        self._zone = zone
        self._told = told
        self._column = column
        self.used_zone = False

    def read(self, cell: object) -> datetime:
        """Return the cell's instant in UTC, or raise BadCell."""
        try:
            moment = self._parse(cell)
            offset = moment.utcoffset()
            if offset is None:
                moment = self._place(moment)
            elif not WESTMOST <= offset <= EASTMOST:
                raise BadCell(A_SPAN)
            return moment.astimezone(UTC)
        except (ValueError, ArithmeticError):
            raise BadCell(NOT_A_TIME) from None

    def _parse(self, cell: object) -> datetime:
        if isinstance(cell, date):
            return cell if isinstance(cell, datetime) else datetime.combine(cell, time())
        text = str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)
        moment = _from_number(text)
        if moment:
            return moment
        if _could_be_span(text):
            raise BadCell(A_SPAN)
        if text[len("2026-10-05") :].startswith("+") and ":" not in text[:10]:
            raise BadCell(NOT_A_TIME)  # Python would take a date's offset for its time of day.
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            return self._parse_written(text)

    def _parse_written(self, text: str) -> datetime:
        # People mean UTC+2 as two hours ahead. dateutil follows POSIX, where it is two hours behind.
        text = re.sub(r"(?:GMT|UTC|Z) ?(?=[+-]\d)", "", text, flags=re.IGNORECASE)
        # A zone's name in brackets only comments on the offset before it.
        text = re.sub(r"([+-]\d\d:?\d\d) \([\w ]+\)$", r"\1", text)
        day_first = self._order(text) == "dmy"
        first, second = (parser.parse(text, default=fill, dayfirst=day_first, tzinfos=_offset) for fill in FILLERS)
        if first != second:
            raise BadCell("lacks its day, month or year")
        year_first = re.match(r"\d{4}[./-](\d+)", text)
        if year_first and int(year_first[1]) != first.month:
            raise BadCell(NOT_A_TIME)  # dateutil would take 2024-13-02 for 13 February.
        return first

    def _order(self, text: str) -> DateOrder | None:
        orders = _orders(text)
        if not orders:
            return None
        if self._told:
            if self._told not in orders and "." not in text[:3]:
                raise BadCell(f"is not a date in the order {self._told}")
            return self._told
        if len(orders) == 1 or len(set(re.findall(r"[1-9]\d*", text)[:2])) == 1:
            return orders[0]
        if len(self._shown) != 1:
            fix = "write it like 2026-10-05, or use `rankcast import --date-order`"
            raise BadCell(f"could have the day or the month first; {fix}")
        return next(iter(self._shown))

    @cached_property
    def _shown(self) -> set[DateOrder]:
        """The orders that some cell proves. This reads the file again, so only a doubtful cell asks for it."""
        possible = (_orders(cell) for cell in self._column() if isinstance(cell, str))
        return {orders[0] for orders in possible if len(orders) == 1}

    def _place(self, local: datetime) -> datetime:
        """Put a time without a zone in the board's."""
        self.used_zone = True
        moment = local.replace(tzinfo=self._zone)
        # Midnight stands for a date alone, which has a start even if the clocks changed just then.
        if moment.utcoffset() != moment.replace(fold=1).utcoffset() and local.time() != time():
            raise BadCell(
                f"is skipped or repeated by the change of clocks in {self._zone}; add an offset such as +02:00"
            )
        return moment
