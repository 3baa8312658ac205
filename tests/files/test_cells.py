from decimal import Decimal

import pytest

from files.problems import BadFile


def points(read, cells, separator=",", decimals=3, **hints):
    rows = [["match_id", "player_id", "points"], *(["m", str(n), f'"{cell}"'] for n, cell in enumerate(cells))]
    content = "\n".join(map(separator.join, rows))
    return read(content, rules={"decimals": decimals, "max_points": 91 * 10**14}, **hints).column("points")


def times(read, cells, zone="UTC", **hints):
    content = "match_id,player_id,points,occurred_at\n" + "".join(f'{n},p,1,"{cell}"\n' for n, cell in enumerate(cells))
    return read(content, rules={"timezone": zone}, **hints).column("occurred_at")


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("0.1", "0.1"),
        ("12,5", "12.5"),
        ("0,125", "0.125"),
        (".5", "0.5"),
        ("+3", "3"),
        ("\u22123", "-3"),
        ("1.5E+03", "1500"),
        ("1,200E+03", "1200"),
        ("1,234.5", "1234.5"),
        ("1.234,5", "1234.5"),
        ("1\u202f234,5", "1234.5"),
        ("1'234", "1234"),
        ("1,234,567", "1234567"),
        ("12,34,567", "1234567"),
        ("\uff11\uff12\uff0e\uff15", "12.5"),
        ("9007199254740993.001", "9007199254740993.001"),
    ],
)
def test_a_number_with_one_reading_is_read_exactly(read, cell, value):
    assert points(read, [cell]) == [Decimal(value)]


@pytest.mark.parametrize(
    "cell", ["NaN", "inf", "1,2,3", "1 2", "1_000", "2²", "12%", "1:2", "1:60.0", "1:61:00", "(2)", "-", "1.2.3"]
)
def test_what_is_not_plainly_a_number_is_refused(read, cell):
    with pytest.raises(BadFile, match=r"line 2: points .* is not a number"):
        points(read, [cell])


@pytest.mark.parametrize(
    ("cells", "options", "first"),
    [
        (["83.456"], {}, "83.456"),
        (["83,456"], {"separator": ";"}, "83.456"),
        (["1,234", "2.5"], {}, "1234"),
        (["1,234", "2,5"], {}, "1.234"),
        (["1.234", "2,5"], {}, "1234"),
        (["2,000", "1,234"], {"decimals": 0}, "2000"),
        (["2.000", "1.234"], {"decimals": 0, "separator": ";"}, "2000"),
        (["25.000", "0.000"], {"decimals": 0}, "25"),
        (["1,234"], {"decimal_mark": "."}, "1234"),
        (["1,234"], {"decimal_mark": ","}, "1.234"),
    ],
)
def test_a_number_with_two_readings_is_settled_by_the_file_or_the_user(read, cells, options, first):
    assert points(read, cells, **options)[0] == Decimal(first)


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["1,234"], {}),
        (["1.234"], {"separator": ";"}),
        (["1.234"], {"separator": ";", "decimals": 2}),
        (["1.234"], {"decimals": 0}),
        (["1.234", "2.5", "2,5"], {}),
    ],
)
def test_a_number_that_nothing_settles_is_refused_with_both_readings(read, cells, options):
    fix = "write it so that it has one reading, or use `rankcast import --decimal-mark`"
    with pytest.raises(BadFile, match=rf"line 2: points .* could be 1\.234 or 1234; {fix}"):
        points(read, cells, **options)


def test_a_tie_breaker_must_be_whole(read):
    content = "match_id,player_id,points,wins\nm,a,1,{}\n"
    assert read(content.format("2.0"), rules={"tie_breakers": ["wins"]}).column("tie_breakers") == [{"wins": 2}]
    with pytest.raises(BadFile, match=r'line 2: wins "2\.5" must be whole'):
        read(content.format("2.5"), rules={"tie_breakers": ["wins"]})


@pytest.mark.parametrize(
    "cell",
    [
        "2022-11-20T16:30:00Z",
        "2022-11-20 22:00:00+05:30",
        "2022-11-20 17:30",
        "2022/11/20 17:30",
        "20/11/2022 17:30",
        "20-11-2022 17:30",
        "20.11.2022 17:30:00",
        "20.11.22 17:30",
        "11/20/2022 5:30 PM",
        "11/20/22 17:30",
        "20-Nov-2022 17:30",
        "Nov 20, 2022 5:30pm",
        "Sun, 20 Nov 2022 16:30:00 GMT",
        "2022-11-20 16:30:00 UTC",
        "2022-11-20 19:30 UTC+3",
        "2022-11-20 11:30 UTC-5",
        "2022-11-20T11:30-05:00",
        "2022-11-20 05:30:00-11:00",
        "2022-11-20 11:30 -0500",
        "Sun Nov 20 2022 17:30:00 GMT+0100 (Central European Standard Time)",
        "44885.7291666667",
        "1668961800",
        "1668961800000",
    ],
)
def test_a_time_is_read_in_its_own_zone_or_else_the_boards(read, cell):
    assert times(read, [cell], "Europe/Paris") == ["2022-11-20T16:30:00Z"]


@pytest.mark.parametrize(
    ("cells", "hints", "day"),
    [
        (["01/02/2024", "13/02/2024"], {}, "2024-02-01"),
        (["01/02/2024", "02/13/2024"], {}, "2024-01-02"),
        (["01/02/2024"], {"date_order": "dmy"}, "2024-02-01"),
        (["01/02/2024"], {"date_order": "mdy"}, "2024-01-02"),
        (["2024/01/02"], {"date_order": "dmy"}, "2024-01-02"),
        (["01.02.2024"], {}, "2024-02-01"),
        (["02/2/2024"], {}, "2024-02-02"),
        (["20240201"], {}, "2024-02-01"),
        (["1950-05-13"], {}, "1950-05-13"),
    ],
)
def test_day_or_month_first_is_settled_by_the_file_or_the_user(read, cells, hints, day):
    assert times(read, cells, **hints)[0] == f"{day}T00:00:00Z"


@pytest.mark.parametrize(
    ("cells", "hints", "message"),
    [
        (["01/02/2024"], {}, "day or the month first; write it like 2026-10-05, or use `rankcast import --date-order`"),
        (["01/02/2024", "13/02/2024", "02/13/2024"], {}, "day or the month first"),
        (["1 2 2024"], {}, "day or the month first"),
        (["13/02/2024"], {"date_order": "mdy"}, "is not a date in the order mdy"),
        (["2024-10-27 02:30"], {}, "skipped or repeated by the change of clocks in Europe/Paris"),
        (["2024-03-31 02:30"], {}, "skipped or repeated"),
        (["2024-01-02 10:00 CST"], {}, "names its zone as CST"),
        (["2024-01-02 18:30 CET+1"], {}, "names its zone as CET"),
        (["2024-01-02 18:30 EST -05:00"], {}, "names its zone as EST"),
        (["2024-01-02 18:30-20:00"], {}, "could be a span of time"),
        (["2024-01-02T18:30:00-20:00"], {}, "could be a span of time"),
        (["2024-01-02 09:00-11:00"], {}, "could be a span of time"),
        (["2024-01-02 22:00-01:00"], {}, "could be a span of time"),
        (["2024-01-02 11:00-01:00"], {}, "could be a span of time"),
        (["2024-01-02 09:00:00-11:00:00"], {}, "could be a span of time"),
        (["2 Jan 2024 6:30-8:00 PM"], {}, "could be a span of time"),
        (["2 Jan 2024 18:30 - 20:00"], {}, "could be a span of time"),
        (["2 Jan 2024 18:30 20:00"], {}, "could be a span of time"),
        (["2024-01-02+02:00"], {}, "is not a date"),
        (["November 2022"], {}, "lacks its day, month or year"),
        (["16:30"], {}, "lacks its day, month or year"),
        (["2024-02-30"], {}, "is not a date"),
        (["2024-13-02"], {}, "is not a date"),
        (["2024"], {}, "is not a date"),
        (["soon"], {}, "is not a date"),
    ],
)
def test_a_doubtful_time_is_refused_with_its_cause(read, cells, hints, message):
    with pytest.raises(BadFile, match=f"line 2: occurred_at .*{message}"):
        times(read, cells, "Europe/Paris", **hints)


def test_an_offset_that_no_span_would_have_is_read_without_seconds_too(read):
    assert times(read, ["2024-01-02 18:30-05:00"]) == ["2024-01-02T23:30:00Z"]


@pytest.mark.parametrize(
    ("cell", "seconds"),
    [
        ("1:23.456", "83.456"),
        ("1:23,456", "83.456"),
        ("1:02:03.5", "3723.5"),
        ("0:59.9", "59.9"),
        ("26:00:00", "93600"),
    ],
)
def test_a_duration_is_read_as_seconds(read, cell, seconds):
    assert points(read, [cell]) == [Decimal(seconds)]


def test_minutes_and_seconds_alone_are_read_only_where_scores_are_times(read):
    content = "match_id,player_id,points\nm,a,25:23\n"
    assert read(content, rules={"order": "lowest"}).column("points") == [25 * 60 + 23]
    with pytest.raises(BadFile, match="could be a time or both sides' scores"):
        read(content)


def test_an_empty_tie_breaker_is_left_out_and_a_zero_is_kept(read):
    rows = read("match_id,player_id,points,place\nm,a,1,\nm,b,1,0\n", rules={"tie_breakers": ["-place:min"]})
    assert rows.column("tie_breakers") == [None, {"place": 0}]


def test_a_tie_breaker_named_after_a_field_reads_that_column(read):
    rules = {"tie_breakers": ["points:max", "season:min"]}
    rows = read("match_id,player_id,Pts,season\nm,a,7,2021\n", rules=rules, layout={"columns": {"points": "pts"}})
    assert [(row["points"], row["season"], row["tie_breakers"]) for row in rows] == [
        (7, "2021", {"points": 7, "season": 2021})
    ]
    assert rows.notes == []
