import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.push.debounce import next_round


def test_a_view_that_changed_waits_for_the_interval_and_a_quiet_one_does_not():
    changed, quiet = next_round(100, 100.001, 1, 0.25)
    assert changed == pytest.approx(100.25)
    assert quiet <= 100.001


def test_the_interval_grows_with_the_time_that_a_round_takes():
    waits = [next_round(0, took, 1000, 0.25)[0] for took in (0.01, 0.2, 0.4, 0.9)]
    assert waits == pytest.approx([0.25, 0.3, 0.6, 1])


def test_views_that_changed_at_nearly_one_time_fall_due_together():
    assert next_round(100.01, 100.011, 1, 0.25)[0] == next_round(100.04, 100.041, 1, 0.25)[0]


@settings(derandomize=True, database=None, deadline=None)
@given(st.floats(0, 1e7), st.floats(0, 0.9), st.integers(1, 500_000), st.floats(0.01, 1))
def test_no_view_is_read_too_soon_or_left_two_seconds_stale(started, took, views, interval):
    changed, quiet = next_round(started, started + took, views, interval)
    assert started <= quiet <= changed
    assert changed - started >= interval - 0.006
    assert changed + took - started < 2
