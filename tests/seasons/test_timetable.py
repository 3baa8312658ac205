"""Schedules on the local clock, without a service."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boards.definitions.periods import to_ms, to_rfc3339
from boards.definitions.schedule import Schedule, Timetable, schedule_faults


def timetable(start, every, lasts=None, zone="Europe/Paris"):
    return Timetable(Schedule(start, every, lasts), ZoneInfo(zone))


def spans(table, *numbers):
    return ["/".join(to_rfc3339(ms)[5:16] for ms in table.bounds(number)) for number in numbers]


def ms(text):
    return to_ms(datetime.fromisoformat(text))


# In 2027, Paris goes from 02:00 to 03:00 on 28 March, and from 03:00 back to 02:00 on 31 October. Spans are in UTC.
def test_days_keep_their_local_time_across_both_clock_changes():
    assert spans(timetable("2027-03-27T10:00:00", "1d"), 1, 2) == ["03-27T09:00/03-28T08:00", "03-28T08:00/03-29T08:00"]
    assert spans(timetable("2027-10-30T10:00:00", "1d"), 1, 2) == ["10-30T08:00/10-31T09:00", "10-31T09:00/11-01T09:00"]


def test_hours_keep_their_length_across_both_clock_changes():
    assert spans(timetable("2027-03-27T10:00:00", "24h"), 1) == ["03-27T09:00/03-28T09:00"]
    autumn = timetable("2027-10-31T01:00:00", "1h", "30m")
    assert spans(autumn, 2, 3, 4) == ["10-31T00:00/10-31T00:30", "10-31T01:00/10-31T01:30", "10-31T02:00/10-31T02:30"]


def test_a_skipped_time_comes_an_hour_later_and_a_repeated_one_is_its_first():
    table = timetable("2027-03-27T02:30:00", "1d")
    assert spans(table, 2) == ["03-28T01:30/03-29T00:30"]
    assert spans(table, 219) == ["10-31T00:30/11-01T01:30"]


def test_a_weekend_event_ends_at_its_local_time_and_a_short_day_does_not_make_periods_overlap():
    assert spans(timetable("2027-03-26T18:00:00", "1w", "2d"), 1) == ["03-26T17:00/03-28T16:00"]
    assert spans(timetable("2027-03-27T10:00:00", "1d", "24h"), 1) == ["03-27T09:00/03-28T08:00"]


def test_months_from_the_31st_end_on_the_last_day_and_come_back_to_the_31st():
    expected = ["12-31T00:00/01-31T00:00", "01-31T00:00/02-29T00:00", "02-29T00:00/03-31T00:00"]
    assert spans(timetable("2027-12-31", "1mo", zone="UTC"), 1, 2, 3) == expected
    assert spans(timetable("2027-12-31", "1mo", "1mo", zone="UTC"), 1, 2, 3) == expected
    assert spans(timetable("2028-02-29", "12mo", zone="UTC"), 2, 4) == [
        "02-28T00:00/02-28T00:00",
        "02-28T00:00/02-29T00:00",
    ]


def test_no_period_has_begun_before_the_start_and_a_gap_belongs_to_the_last():
    table = timetable("2027-01-05T10:00:00", "6w", "5w")
    start = ms("2027-01-05T09:00:00Z")
    assert [table.last_begun(at) for at in (ms("0002-01-01T00:00:00Z"), start - 1, start)] == [0, 0, 1]
    assert table.last_begun(ms("2027-02-16T08:59:59Z")) == 1
    assert table.last_begun(ms("2027-02-16T09:00:00Z")) == 2


@settings(derandomize=True, deadline=None, database=None)
@given(
    start=st.datetimes(datetime.fromisoformat("2005-01-01"), datetime.fromisoformat("2030-01-01")),
    every=st.sampled_from(["45m", "7h", "1d", "3d", "1w", "1mo", "5mo"]),
    lasts=st.sampled_from([None, "45m"]),
    zone=st.sampled_from(["Europe/Paris", "America/Santiago", "Australia/Lord_Howe", "UTC"]),
    number=st.integers(1, 3000),
)
def test_periods_follow_each_other_and_every_time_is_found_in_its_own(start, every, lasts, zone, number):
    table = timetable(start.isoformat(timespec="seconds"), every, lasts, zone)
    (begins, ends), (next_begins, _) = table.bounds(number), table.bounds(number + 1)
    assert begins < ends <= next_begins
    assert lasts or ends == next_begins
    found = [table.last_begun(at) for at in (begins - 1, begins, ends - 1, next_begins - 1)]
    assert found == [number - 1, number, number, number]


@pytest.mark.parametrize(
    ("start", "every", "lasts", "key", "fix"),
    [
        ("Tuesday", "1w", None, "start", "such as"),
        ("2027-02-30T10:00:00", "1w", None, "start", "such as"),
        ("2027-01-05T10:00:00Z", "1w", None, "start", "timezone"),
        ("0001-01-01", "1w", None, "start", "1970"),
        ("2027-01-05", "1y", None, "every", "s, m, h, d, w and mo"),
        ("2027-01-05", "1.5d", None, "every", "whole number"),
        ("2027-01-05", "0d", None, "every", "longer than 0"),
        ("2027-01-05", "999999999mo", None, "every", "100 years"),
        ("2027-01-05", "1w", "0s", "lasts", "longer than 0"),
        ("2027-01-05", "1w", "8d", "lasts", "overlap"),
        ("2027-01-05", "1mo", "29d", "lasts", "overlap"),
        ("2027-01-05", "30d", "1mo", "lasts", "overlap"),
    ],
)
def test_a_schedule_that_cannot_work_is_refused_with_the_key_and_the_fix(start, every, lasts, key, fix):
    found_key, message = next(schedule_faults(Schedule(start, every, lasts)))
    assert found_key == f"schedule.{key}"
    assert fix in message


@pytest.mark.parametrize(("every", "lasts"), [("1mo", "4w"), ("12mo", "365d"), ("1w", "168h"), ("3mo", "3mo")])
def test_a_period_may_last_until_the_next(every, lasts):
    assert list(schedule_faults(Schedule("2027-01-05", every, lasts))) == []
