"""Numbers as people write them, read exactly or not at all."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import cached_property

from files.problems import BadCell
from files.tables import Mark

GROUP_DIGITS = 3
SHEET_DIGITS = 15  # What a spreadsheet keeps of a number. Beyond them is the noise of binary fractions.


def _pattern(mark: str, other: str) -> re.Pattern[str]:
    """Match a number whose decimal mark is `mark`, and whose thousands may be grouped by `other`."""
    grouped = rf"[1-9]\d{{0,2}}(?P<gap>[{other} '])(?:\d{{2,3}}(?P=gap))*\d{{3}}"
    plain = rf"(?:\d+(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d{{1,2}})?"
    return re.compile(rf"[+-]?(?:{grouped}(?:[{mark}]\d*)?|{plain})", re.ASCII)


PATTERNS: dict[Mark, re.Pattern[str]] = {".": _pattern(".", ","), ",": _pattern(",", ".")}
# Minus signs, the spaces and apostrophes that group thousands, and the full-width sign, point and comma.
TYPOGRAPHY = str.maketrans("\u2212\u00a0\u202f\u2019\uff0b\uff0d\uff0e\uff0c", "-  '+-.,")


def _readings(text: str) -> dict[Mark, Decimal]:
    """The value under each decimal mark with which the text is a number."""
    text = "".join(str(unicodedata.decimal(char, char)) for char in text.translate(TYPOGRAPHY))
    readings = {}
    for mark, pattern in PATTERNS.items():
        number = pattern.fullmatch(text)
        if number:
            digits = text.replace(number["gap"], "") if number["gap"] else text
            readings[mark] = Decimal(digits.replace(",", "."))
    return readings


def from_sheet(number: float) -> Decimal:
    """The number that a spreadsheet shows for a cell's binary fraction."""
    if abs(number) >= 10**SHEET_DIGITS:
        raise BadCell(f"is longer than the {SHEET_DIGITS} digits that a spreadsheet keeps; enter it in a text cell")
    return Decimal(f"{number:.{SHEET_DIGITS}g}")


class Numbers:
    """Reads a file's numbers. `1,234` and `1.234` are settled by the user's word, or else by the other numbers."""

    def __init__(self, told: Mark | None, usual: Mark, everything: Callable[[], Iterable[tuple[object, int]]]) -> None:
        """`everything` gives each of the file's numbers, with the decimals that its column may have."""
        self._told = told
        self._usual = usual
        self._everything = everything

    def read(self, cell: object, decimals: int) -> Decimal:
        """Read a cell of a column that may have this many decimals, or raise BadCell."""
        if isinstance(cell, float):
            return from_sheet(cell)
        if isinstance(cell, int | Decimal) and not isinstance(cell, bool):
            return Decimal(cell)
        readings = _readings(cell) if isinstance(cell, str) else {}
        if not readings:
            raise BadCell("is not a number")
        if self._told:
            if self._told not in readings:
                raise BadCell(f"is not a number with the decimal mark {self._told!r}")
            return readings[self._told]
        if len(set(readings.values())) == 1:
            return readings.popitem()[1]
        if len(self._shown) == 1:
            return readings[next(iter(self._shown))]
        if not self._shown and self._usual in str(cell) and decimals >= GROUP_DIGITS:
            return readings[self._usual]
        small, large = sorted(readings.values(), key=abs)
        fix = "write it so that it has one reading, or use `rankcast import --decimal-mark`"
        raise BadCell(f"could be {small.normalize():f} or {large}; {fix}")

    @cached_property
    def _shown(self) -> set[Mark]:
        """The marks that some cell proves. This reads the file again, so only a doubtful cell asks for it."""
        marks: set[Mark] = set()
        for cell, decimals in self._everything():
            if not isinstance(cell, str) or ("." not in cell and "," not in cell):
                continue
            readings = _readings(cell)
            if len(readings) == 1:
                marks.update(readings)
            elif readings and not decimals and self._usual not in cell and min(map(abs, readings.values())) % 1:
                marks.add(self._usual)  # Where numbers are whole, "1,234" between commas has a thousands separator.
        return marks
