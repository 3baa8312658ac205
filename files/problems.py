"""What is wrong with a file."""

from collections.abc import Iterable
from typing import NamedTuple


class Problem(NamedTuple):
    """One fault, with its line unless it is a fault of the whole file."""

    line: int | None
    message: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}" if self.line else self.message


class BadFile(Exception):
    """The file cannot be reported as it is."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        super().__init__("\n".join(map(str, self.problems)))

    @classmethod
    def at(cls, line: int | None, message: str) -> "BadFile":
        return cls([Problem(line, message)])


class BadCell(Exception):
    """A value cannot be read. The message is to follow the column's name and the value."""
