"""A player's history and the markers decide their standing."""

import pytest

from boards.changes.rulings import Rulings
from boards.records import Ban, Clearing, Closing, Erasure, Freeze, Reveal, Verdict, Void
from boards.scoring.refold import refold, refold_as_shown
from boards.scoring.tally import Tally
from tests.core.cases import adjustment, boards_with, january, result

BOARDS = boards_with()
JANUARY = january(BOARDS)
CUP, PERIOD = ("cup",), ("cup:2025-01",)
ONE, TWO, FOUR = result("one", 1), result("two", 2), result("four", 4)
HELD = result("held", 8, held=True)
FREEZE = Freeze(1, CUP, True)


def verdict(revision, match_id, counts, **fields):
    return Verdict(revision, "cup", match_id, "ada", None, counts, **fields)


def scores(*log):
    """The score that operators see and the one that the audience sees, after these records in this order."""
    numbered = list(enumerate(log, 1))
    kinds = Ban | Void | Closing | Freeze | Reveal | Clearing
    rulings = Rulings((seq, record) for seq, record in numbered if isinstance(record, kinds))
    history = [(seq, record) for seq, record in numbered if not isinstance(record, kinds)]
    live, shown = Tally(), Tally()
    refold(BOARDS, rulings, history, live)
    refold_as_shown(BOARDS, rulings, "ada", history, shown)
    standings = [tally.standings[JANUARY].get("ada") for tally in (live, shown)]
    return tuple(standing and standing.score for standing in standings)


@pytest.mark.parametrize(
    ("log", "score"),
    [
        ([ONE, TWO], 3),
        ([ONE, TWO, Void(1, CUP, "two")], 1),
        ([Void(1, CUP, "two"), ONE, TWO], 1),
        ([ONE, TWO, Void(1, CUP, "two", True), result("two", 16, revision=1)], 17),
        ([ONE, Void(2, CUP, "two"), Void(1, CUP, "two", True), result("two", 16, revision=1)], 1),
        ([ONE, Ban(1, "ada", True)], None),
        ([Ban(1, "ada", True), ONE, Ban(2, "ada", False)], 1),
        ([ONE, Ban(2, "ada", False), Ban(1, "ada", True)], 1),
        ([ONE, Erasure(1, "ada"), TWO], 2),
        ([ONE, HELD], 1),
        ([ONE, HELD, verdict(1, "held", True)], 9),
        ([ONE, HELD, verdict(2, "held", False), verdict(1, "held", True)], 1),
        ([ONE, adjustment(1, 10), adjustment(1, 10)], 11),
        ([ONE, adjustment(2, 10, undone=True), adjustment(1, 10)], 1),
        ([ONE, Closing(1, PERIOD, True), TWO], 1),
        ([ONE, Closing(1, PERIOD, True), TWO, Closing(2, PERIOD, False)], 3),
        ([ONE, Closing(1, PERIOD, True), Void(2, CUP, "one", True), result("one", 16, revision=2)], 16),
        ([ONE, adjustment(1, 10), Clearing(2, PERIOD[0]), TWO], 2),
    ],
)
def test_markers_count_by_their_revision_whatever_their_order(log, score):
    assert scores(*log) == (score, score)


@pytest.mark.parametrize(
    ("behind", "live", "shown"),
    [
        ([FOUR], 7, 3),
        ([Void(2, CUP, "two")], 1, 3),
        ([adjustment(2, 10)], 13, 3),
        ([verdict(2, "held", True)], 11, 3),
        ([verdict(2, "two", False, strikes_repeat=True)], 1, 1),
        ([Ban(2, "ada", True)], None, None),
        ([Erasure(2, "ada")], None, None),
        ([FOUR, Reveal(2, PERIOD[0], ("bob",), "cup")], 7, 3),
        ([FOUR, Reveal(2, PERIOD[0], ("bob", "ada"), "cup")], 7, 7),
        ([FOUR, Freeze(2, CUP, False)], 7, 7),
        ([Reveal(2, PERIOD[0], ("ada",), "cup"), Freeze(3, CUP, False), Freeze(4, CUP, True), FOUR], 7, 3),
    ],
)
def test_a_freeze_hides_all_but_bans_erasures_and_what_is_revealed(behind, live, shown):
    assert scores(ONE, TWO, HELD, FREEZE, *behind) == (live, shown)


def test_a_marker_that_comes_again_is_no_news():
    rulings, void = Rulings(), Void(5, CUP, "one")
    assert [rulings.add(seq, void) for seq in (1, 2)] == [True, False]
    assert rulings.reach(BOARDS["cup"], ONE, 3).objection == "voided"
