"""A run's figures, as tables on the terminal and as JSON."""

import os
import platform
import sys
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
import psutil
from rich import box
from rich.console import Console
from rich.table import Table

Cell = str | float | None
Line = Mapping[str, Cell]

_started = time.monotonic()


def progress(text: str) -> None:
    print(f"[{time.monotonic() - _started:4.0f} s] {text}", file=sys.stderr, flush=True)


def ratio(dividend: float | None, divisor: float | None) -> float | None:
    return dividend / divisor if dividend is not None and divisor and divisor > 0 else None


class Report:
    def __init__(self, options: Mapping[str, object]) -> None:
        self._options = {name: str(value) if isinstance(value, Path) else value for name, value in options.items()}
        self._tables: dict[str, Sequence[Line]] = {}
        self._notes: list[str] = []
        self._console = Console(width=None if sys.stdout.isatty() else 220, markup=False, highlight=False)
        self._machine = (
            f"{os.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.machine()}, "
            f"Python {platform.python_version()}; load average {os.getloadavg()[0]:.1f} at the start"
        )
        self._console.print(self._machine)

    def table(self, title: str, lines: Sequence[Line]) -> None:
        self._tables[title] = lines
        table = Table(title=title, title_justify="left", box=box.SIMPLE_HEAD, min_width=len(title))
        columns = dict.fromkeys(name for line in lines for name, cell in line.items() if cell is not None)
        for name in columns:
            table.add_column(
                name, justify="left" if any(isinstance(line.get(name), str) for line in lines) else "right"
            )
        for line in lines:
            table.add_row(*(_text(line.get(name)) for name in columns))
        self._console.print(table)

    def note(self, text: str) -> None:
        self._notes.append(text)
        self._console.print(text)

    def write(self, path: Path) -> None:
        document = {"machine": self._machine, "options": self._options, "tables": self._tables, "notes": self._notes}
        path.write_bytes(msgspec.json.format(msgspec.json.encode(document)) + b"\n")


def _text(cell: Cell) -> str:
    if cell is None or isinstance(cell, str):
        return cell or ""
    decimals = 0 if isinstance(cell, int) or abs(cell) >= 100 else 1 if abs(cell) >= 10 else 2
    return f"{cell:,.{decimals}f}"
