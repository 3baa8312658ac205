"""Files for boards with stats, a points table or tournament scoring."""

import csv
from decimal import Decimal

import pytest

from files.problems import BadFile

ROYALE = {"points": {"placement": [12, 9], "kills": 1}, "stats": ["damage"], "tie_breakers": ["wins"]}
SERIES = {"scoring": "tournament", "order": "lowest", "decimals": 1, "discard": 2, "missed_points": 23}


def test_a_points_table_needs_no_points_and_each_stat_has_a_column(read):
    rows = read(
        "match_id,player_id,Place,Elims,damage,wins,details,team_id,team_avatar\n"
        'm,a,1st,3,"1,200",1,"{""replay"": ""r/1""}",owls,owls.png\n'
        "m,b,DNF,,,,lost a wheel,,\n",
        rules=ROYALE,
        layout={"columns": {"placement": "Place", "kills": "Elims"}},
    )
    assert rows == [
        {
            "match_id": "m",
            "player_id": "a",
            "placement": 1,
            "stats": {"kills": 3, "damage": 1200},
            "tie_breakers": {"wins": 1},
            "details": {"replay": "r/1"},
            "team_id": "owls",
            "team_avatar": "owls.png",
        },
        {"match_id": "m", "player_id": "b"},
    ]
    assert rows.notes == ["ignoring the details that are not JSON objects"]


def test_a_board_that_uses_no_placement_ignores_that_column(read):
    assert read("match_id,player_id,points,placement\nm,a,1,top\n").notes == ["ignoring the columns placement"]


@pytest.mark.parametrize(
    ("content", "rules", "message"),
    [
        ("match_id,player_id,Place,kills\nm,a,1,2\n", ROYALE, "the header lacks placement"),
        ("match_id,player_id,W\nm,a,1\n", {"points": {"won": 3}}, "the header lacks won"),
        ("match_id,player_id,placement,points\nm,a,1,11\n", ROYALE, "line 2: points"),
        ("match_id,player_id,placement\nm,a,1.5\n", ROYALE, "is not a finishing place"),
        ("match_id,player_id,placement\nm,a,0\n", ROYALE, "line 2: placement"),
        ("match_id,player_id,points,provisional\nm,a,1,4\n", SERIES, "marks a result that is not final"),
        ("match_id,player_id,points\nm,a,(4.0)\n", SERIES, "is not a number"),
    ],
)
def test_a_file_that_the_rules_cannot_score_is_refused(read, content, rules, message):
    with pytest.raises(BadFile, match=message):
        read(content, rules=rules)


@pytest.mark.parametrize("cell", ["(4.5)", "4.5 DNC", "(4.5 DNC)", "(4.5) DNC", "[4,5]", "4.5 -", "4.5/RDG", "DNF 4.5"])
def test_a_race_score_in_a_wide_sheet_is_its_number_where_the_board_discards(read, cell):
    rows = read(f"player_id;R1\na;{cell}\n", rules=SERIES, layout={"matches": "R1"})
    assert rows.column("points") == [Decimal("4.5")]


def test_a_wide_sheet_holds_places_where_the_points_table_has_some(read):
    rules = {"scoring": "tournament", "points": {"placement": [9, 6]}, "count_best": 2}
    rows = read("player_id,BRA,SMR,MON,MEX\na,1,(2),Ret,\n", rules=rules, layout={"matches": "BRA:MEX"})
    assert [(row["match_id"], row.get("placement")) for row in rows] == [("BRA", 1), ("SMR", 2), ("MON", None)]


def test_the_published_wide_sheet_holds_every_result_of_the_long_one(read, shared_data):
    folder = shared_data / "windsurf-2019-discards"
    wide = read(folder / "wide.csv", rules=SERIES, layout={"matches": "R1:R7", "columns": {"player_id": "Boat"}})
    with (folder / "results.csv").open(encoding="utf-8") as file:
        started = {(row["match_id"], row["player_id"]): Decimal(row["points"]) for row in csv.DictReader(file)}
    assert len(wide) == 22 * 7
    assert wide.column("points") == [started.get((row["match_id"], row["player_id"]), 23) for row in wide]


def test_a_tournament_moves_a_time_only_as_far_as_the_files_order_takes(read):
    matches = [("g8", 1), ("g9", 1), ("g10", 1), ("g11", 1), ("f", 1), ("e", 2)]
    content = "match_id,player_id,points,occurred_at\n" + "".join(f"{id_},a,1,2024-01-0{day}\n" for id_, day in matches)
    fractions = [time[19:23] for time in read(content, rules=SERIES).column("occurred_at")]
    assert fractions == ["Z", "Z", ".001", ".001", ".002", "Z"]
    assert {time[19:] for time in read(content).column("occurred_at")} == {"Z"}
