"""Telling the user which of the results that were sent add nothing."""

from collections import Counter
from collections.abc import Callable

from boards.text import quoted
from files.problems import Problem
from rankcast.client import NotCounted

MAX_LINES_FOR_A_REASON = 20
EXPLANATIONS = {
    "held": "it is held for review",
    "voided": "its match is voided",
    "replaced": "its match was replaced",
    "closed": "it falls in a closed period",
    "overflow": "the total would pass max_total, or overflow",
}


class Uncounted:
    """Counts such results by the server's reason, and names the first rows of each."""

    def __init__(self, tell: Callable[[Problem], None]) -> None:
        self._tell = tell
        self.reasons: Counter[str] = Counter()

    @property
    def total(self) -> int:
        return self.reasons.total()

    def add(self, result: NotCounted, line: int | None) -> None:
        self.reasons[result.reason] += 1
        if result.reason != "repeat" and self.reasons[result.reason] <= MAX_LINES_FOR_A_REASON:
            row = f"{quoted(result.player_id)} in match {quoted(result.match_id)}"
            self._tell(Problem(line, f"{row} is not counted: {EXPLANATIONS.get(result.reason, result.reason)}"))

    def __str__(self) -> str:
        return ", ".join(f"{count:,} {reason}" for reason, count in self.reasons.most_common())
