"""Files whose columns are not named or arranged as a report's fields are."""

import pytest

from boards.definitions.parsing import parse_boards
from files.order import MAX_LEAD_MS, first_stamp
from files.problems import BadFile

WIDE = {"matches": "R1:R3", "columns": {"player_id": "Boat"}}


def triples(rows):
    return sorted((row["match_id"], row["player_id"], row["points"]) for row in rows)


def test_a_named_column_fills_its_fields_and_no_longer_means_what_it_is_called(read):
    columns = {"match_id": "Season", "player_id": "Country", "name": "country", "points": "Total Pts", "kills": "Elims"}
    rows = read(
        "Season,Country,Total pts,points,Elims,Group\n2021,Brazil,9,x,4,A\n",
        rules={"tie_breakers": ["kills"]},
        layout={"columns": columns | {"group": ""}, "match_prefix": "y-"},
    )
    assert rows == [
        {"match_id": "y-2021", "player_id": "Brazil", "name": "Brazil", "points": 9, "tie_breakers": {"kills": 4}}
    ]
    assert rows.notes == ["ignoring the columns points, group"]


def test_each_column_of_a_wide_sheet_is_a_match_and_a_blank_is_no_result(read):
    rows = read("Boat,name,R1,R2,R3,Total\na,Ada,,0,3,3\nb,Bob,1,2,,3\n", layout=WIDE)
    assert triples(rows) == [("R1", "b", 1), ("R2", "a", 0), ("R2", "b", 2), ("R3", "a", 3)]
    assert rows.match_ids == ["R1", "R2", "R3"]
    assert {(row["player_id"], row["name"]) for row in rows} == {("a", "Ada"), ("b", "Bob")}


def test_the_matches_of_a_wide_sheet_may_be_listed(read):
    content = "player_id,Heat 1,Sum,18:30,Final\na,1,9,2,3\n"
    assert read(content, layout={"matches": "final, heat 1,18:30"}).match_ids == ["Final", "Heat 1", "18:30"]


def test_a_wide_sheet_does_not_count_a_total_of_stats_once_for_each_match(read):
    rows = read("Boat,R1,R2,R3,kills\na,1,2,,9\n", rules={"tie_breakers": ["kills", "points:max"]}, layout=WIDE)
    assert rows.column("tie_breakers") == [{"points": 1}, {"points": 2}]
    assert rows.notes == ["ignoring the columns kills", "no column for the tie-breakers kills, which are left out"]


def test_at_fills_in_times_and_keeps_the_files_order_within_the_same_day(read):
    content = "match_id,player_id,points,occurred_at\nz,a,1,\nk,a,1,2020-01-01\ny,a,1,\nz,b,1,\nx,a,1,\n"
    rows = read(content, rules={"windows": ["daily"]}, layout={"at": "2024-05-06T23:59:59.998Z"})
    assert [(row["match_id"], row["occurred_at"][10:]) for row in rows] == [
        ("z", "T23:59:59.998000Z"),
        ("k", "T00:00:00Z"),
        ("y", "T23:59:59.999000Z"),
        ("z", "T23:59:59.998000Z"),
        ("x", "T23:59:59.999000Z"),
    ]


def test_stamps_start_now_unless_they_would_end_far_ahead_and_never_start_yesterday():
    board = parse_boards({"cup": {"windows": ["monthly", "daily"]}})["cup"]
    midnight = 20_000 * 86_400_000
    now = midnight + 60_000
    assert first_stamp(board, now, 100) == now + 1
    assert [first_stamp(board, now, 100, spent_ms) for spent_ms in (40, 900)] == [now - 39, now - 99]
    assert first_stamp(board, now, 50_000) + 49_999 == now + MAX_LEAD_MS
    assert first_stamp(board, now, 100_000) == midnight


@pytest.mark.parametrize(
    ("content", "layout"),
    [
        ("match_id,player_id,points\nm,a,1\nm,b,2\nTotal,,3\n", {}),
        ("match_id,player_id,points\nm,a,1\nm,b,2\n,TOTAL:,99\n\n", {}),
        ("match_id,player_id,points\nm,a,1\nm,b,2\nm,Total,3\n", {}),
        ("match_id,player_id,points\nm,a,1\nm,b,2\n,,3\n", {}),
        ("player_id,points\na,1\nb,2\nGrand Total,3\n", {"match": "m"}),
        ("player_id,m\na,1\nb,2\nTotals,3\n", {"matches": "m"}),
    ],
)
def test_a_last_row_of_totals_is_skipped_with_a_note(read, content, layout):
    rows = read(content, layout=layout)
    assert triples(rows) == [("m", "a", 1), ("m", "b", 2)]
    assert rows.notes == ["skipping line 4, a row of totals"]


def test_a_team_called_total_is_a_team(read):
    assert read("match_id,player_id,points\nm,a,1\nm,Total,2\n").column("player_id") == ["a", "Total"]


def test_an_export_is_read_by_position_where_a_tie_breaker_shares_a_name(read):
    content = "rank,player_id,name,score,points,score,country,group,team_id,avatar,metadata\n1,'-a,'=A,30,12,,FR,,,,\n"
    rows = read(content, rules={"tie_breakers": ["points:max", "score:min"]}, layout={"match": "m"})
    result = {"player_id": "-a", "name": "=A", "points": 30, "tie_breakers": {"points": 12}, "country": "FR"}
    assert rows == [{"match_id": "m", **result}]


@pytest.mark.parametrize(
    ("content", "layout", "message"),
    [
        ("Date,HomeTeam,AwayTeam,FTHG,FTAG\n1/1/20,a,b,1,2\n", {}, r"both sides of a game \(HomeTeam and AwayTeam\)"),
        ("match_id;Team 1;Team 2;Score\nm;a;b;2-1\n", {}, "a layout that cannot be read; give each side a row"),
        ("Results\nBoat,R1,R2,R3\na,1,2,3\n", {}, r"(?s)line 2: the header lacks.*use --matches R1:R3"),
        ("player_id,points\na,1\n", {}, "use --match ID"),
        ("Team,R1,R2,R3\na,1,2,3\n", WIDE, 'line 1: no column is headed "Boat"; the header has team, r1'),
        ("Boat,R1,R2\na,1,2\n", WIDE, 'no column is headed "R3"'),
        ("Boat,R1,,R3\na,1,2,3\n", WIDE, "column 3 is among --matches and has no heading"),
        ("Boat,R1,R1,R3\na,1,2,3\n", WIDE, "two columns are named r1"),
        ("Boat,R1,R2,R3\na,1,(2),3\n", WIDE, r'line 2: R2 "\(2\)" is not a number'),
        ("Boat,R1,R2,R3\na,1,2.5,3\n", WIDE, "line 2: R2: points has more decimals"),
        ("Boat,R1,R2,R3\na,1,,\na,2,,\n", WIDE, 'line 3: player_id "a" is already in match "R1"'),
        (
            "Boat,R1,R2,R3\na,1,1,1\nTotal,1,1,2\n",
            WIDE,
            "line 3: the last row is named like totals, but is not the sum",
        ),
        ("match_id,player_id,points\nm,a,1\n,,5\n", {}, "line 3: match_id is missing"),
        ("match_id,player_id,points\nm,a,1\n", {"match": "n"}, "is not the one chosen for the whole file"),
        ("", {"columns": {"pionts": "x"}}, 'names the field "pionts", and cup takes match_id'),
        ("", {"columns": {"points": "x"}, "matches": "a:b"}, "no one column holds points"),
        ("", {"match": "m", "matches": "a:b"}, "use only one"),
        ("", {"at": "soon"}, '--at "soon" is not a date'),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_layout_that_cannot_be_read_gets_its_cause_and_its_fix(read, content, layout, message):
    with pytest.raises(BadFile, match=message):
        read(content, layout=layout)
