"""Who overtook whom, without a service."""

import pytest

from boards.events.overtakes import overtakes


def ranks(text):
    """ "a bc d" is a first, b and c second, and d fourth."""
    found = {}
    for level in text.split():
        found |= dict.fromkeys(level, len(found) + 1)
    return found


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("a b c", "a b c", []),
        ("a b c", "c a b", [("a", "c", 2, 1), ("b", "c", 3, 2)]),
        ("a b", "x y a b", [("a", "y", 3, 1), ("b", "y", 4, 2)]),
        ("a b c", "b c", []),
        ("a b c d", "d c a", [("a", "c", 3, 1)]),
        ("a b", "ab", []),
        ("ab", "b a", [("a", "b", 2, 1)]),
        ("", "a b", []),
    ],
)
def test_each_player_who_lost_rank_is_told_of_the_nearest_who_passed_them(before, after, expected):
    assert overtakes(ranks(before), ranks(after)) == expected
