"""Reading one cell as one kind of value. Each reader raises BadCell for what it cannot read for certain."""

import re
from datetime import date, time, timedelta
from decimal import Decimal
from typing import Any

import msgspec

from boards.reports.bodies import to_json
from files.json_rows import JSON_ERRORS, decode_json
from files.numbers import from_sheet
from files.problems import BadCell

# What a spreadsheet leaves in place of a value: the error of a formula, or a long id cut down to 7.65612E+16.
WRECKAGE = re.compile(r"#(N/A|REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!|SPILL!)|\d[.,]\d+E\+\d\d")
DURATION = re.compile(
    r"(?:(?P<hours>\d{1,6}):(?=[0-5]\d:))?(?P<minutes>\d{1,6}):(?P<seconds>[0-5]\d)(?:[.,](?P<fraction>\d{1,9}))?",
    re.ASCII,
)
# A race's score as sailing results print it: brackets around a discard, and a code such as DNC beside the points.
RACE_SCORE = re.compile(r"(?:[A-Za-z]{2,5}[ /])?[(\[]?(?P<points>\d[\d.,]*)[)\]]?(?:[ /]+(?:[A-Za-z]{2,5}\d?|-))?")
# A finishing place as results print it: 3, 3rd, 3., P3, or shared as T3, =3 or 3=.
PLACE = re.compile(r"(?:[PT#=] ?)?(?P<place>\d{1,9})(?:st|nd|rd|th|\.0*)?=?", re.IGNORECASE | re.ASCII)
UNPLACED = {"dnf", "dns", "dnc", "dnq", "dsq", "dq", "ret", "nc", "wd", "cut"}


def text(cell: object) -> str:
    """Read an id or other text, exactly as it was typed."""
    if type(cell) is str:
        if WRECKAGE.fullmatch(cell):
            raise BadCell("was left by a spreadsheet in place of the real value; enter that as text")
        return cell
    if isinstance(cell, float):
        return f"{from_sheet(cell):f}"
    if type(cell) in (int, Decimal):
        return str(cell)
    raise BadCell("is not text; in a spreadsheet, format the column as text and enter it again")


def name(cell: object) -> str:
    """Read a name. One that was wrapped inside its cell is shown on one line."""
    value = text(cell)
    return value if value.isprintable() else re.sub(r" *[\t\r\n]\s*", " ", value)


def label(cell: object) -> str:
    """Read the id of a match or a season, which is often a date."""
    return cell.isoformat() if isinstance(cell, date) else text(cell)


def json_object(cell: object) -> dict[str, Any]:
    """Read an object of a JSON file, or the text of one in a table."""
    try:
        value = decode_json(cell) if isinstance(cell, str) else cell
    except JSON_ERRORS:
        value = None
    if not isinstance(value, dict):
        raise BadCell("is not a JSON object")
    return value


def raw_object(cell: object) -> msgspec.Raw:
    """Read an object that is passed on to the server as it is."""
    return msgspec.Raw(to_json(json_object(cell)))


def seconds(cell: object, scores_are_times: bool) -> Decimal | None:
    """Read a duration such as 1:23.456 or 1:02:03.5. Return None for a cell of any other form."""
    if isinstance(cell, time):
        cell = timedelta(hours=cell.hour, minutes=cell.minute, seconds=cell.second, microseconds=cell.microsecond)
    if isinstance(cell, timedelta):
        return (Decimal(cell // timedelta(microseconds=1)) / 1_000_000).normalize()
    duration = DURATION.fullmatch(cell) if isinstance(cell, str) else None
    if duration is None:
        return None
    if not (duration["hours"] or duration["fraction"] or scores_are_times):
        raise BadCell("could be a time or both sides' scores; write minutes and seconds like 1:23.0")
    whole_seconds = (int(duration["hours"] or 0) * 60 + int(duration["minutes"])) * 60 + int(duration["seconds"])
    return Decimal(f"{whole_seconds}.{duration['fraction'] or 0}")


def placement(cell: object) -> int | None:
    """Read a finishing place. Return None for a code such as DNF, which means that the player has none."""
    written = str(cell)
    if written.lower() in UNPLACED:
        return None
    place = PLACE.fullmatch(written)
    if place is None or int(place["place"]) == 0:
        raise BadCell("is not a finishing place; write it like 3, or DNF for none")
    return int(place["place"])


def without_race_marks(cell: object) -> object:
    """Reduce `(4.0)`, `23.0 DNC` and `(23.0 DNC)` to their points. Any other cell is returned as it is."""
    if not isinstance(cell, str):
        return cell
    inside = cell[1:-1].strip() if cell[0] + cell[-1] in ("()", "[]") else cell
    score = RACE_SCORE.fullmatch(inside)
    return score["points"] if score else cell


def simplest(number: Decimal) -> int | Decimal:
    """Return a whole number as an int, which is quicker to check and to send."""
    # The size comes first: expanding 1e999999 would take seconds. The board's rules refuse what stays that large.
    small = number.is_finite() and number.adjusted() < 20
    return int(number) if small and number == number.to_integral_value() else number


def whole(value: object) -> int:
    """Check the value of a stat or a tie-breaker."""
    number = simplest(value) if isinstance(value, Decimal) else value
    if type(number) is not int:
        raise BadCell("must be whole, and of at most 19 digits, as stats and tie-breakers are")
    return number
