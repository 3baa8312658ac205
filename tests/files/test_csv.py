import csv
import io
from decimal import Decimal

import pytest

from files.problems import BadFile

TABLE = [
    ["match_id", "player_id", "name", "points"],
    ["m1", "007", 'Bond, James "B"; MI6', "12.5"],
    ["m1", "zoë", "佐藤", "3"],
]
EXPECTED = [
    {"match_id": "m1", "player_id": "007", "name": 'Bond, James "B"; MI6', "points": Decimal("12.5")},
    {"match_id": "m1", "player_id": "zoë", "name": "佐藤", "points": 3},
]
HEADER = "match_id,player_id,points\n"


def saved(rows=TABLE, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


WAYS = {
    "commas": saved(),
    "semicolons and decimal commas": saved(delimiter=";").replace("12.5", "12,5"),
    "tabs": saved(delimiter="\t"),
    "a byte-order mark": "\ufeff" + saved(),
    "carriage returns": saved(lineterminator="\r"),
    "quotes everywhere": saved(quoting=csv.QUOTE_ALL),
    "a title": 'Spring "cup, 2026; final\n\n' + saved(),
    "a separator line": "sep=;\n" + saved(delimiter=";"),
    "blank rows": saved([TABLE[0], [], TABLE[1], ["  "], TABLE[2], [""] * 4]),
    "headers as words": saved([["Match ID ", " PLAYER  id", "Name", "Points"], *TABLE[1:]]),
    "padded cells": saved([[f" {cell} " for cell in row] for row in TABLE]),
    "columns in another order": saved([row[::-1] for row in TABLE]),
    "an unnamed index": saved([[index or "", *row] for index, row in enumerate(TABLE)]),
    "a separator ending each row": saved([TABLE[0], *[[*row, ""] for row in TABLE[1:]]]),
    "two files joined": saved(TABLE[:2]) + "\ufeff" + saved(TABLE[::2]),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_table_reads_the_same_however_it_was_saved(read, way):
    assert read(WAYS[way], rules={"decimals": 1}) == EXPECTED


def test_another_encoding_is_read_when_named_and_refused_with_its_line_when_not(read):
    content = (HEADER + "".join(f"m,p{n},1\n" for n in range(3000)) + "m,zoë,1\n").encode("cp1252")
    assert read(content, encoding="cp1252")[-1]["player_id"] == "zoë"
    with pytest.raises(BadFile, match=r"line 3002: the text is not UTF-8; .*--encoding"):
        read(content)


def test_every_field_of_a_result_has_a_column(read):
    rows = read(
        "match_id,player_id,points,season,occurred_at,name,avatar,country,metadata,group,team_id,team_name,"
        "Kills,own goals\n"
        'm,p,1,spring,2026-01-02T03:04:05.678+01:00,"Ada\nL.",a.png,FR,"{""kd"": 1.10}",A,01,Reds,7,-2\n',
        rules={"tie_breakers": ["kills:max", "-own_goals"]},
    )
    assert rows == [
        {
            "match_id": "m",
            "player_id": "p",
            "points": 1,
            "season": "spring",
            "occurred_at": "2026-01-02T02:04:05.678000Z",
            "name": "Ada L.",
            "avatar": "a.png",
            "country": "FR",
            "metadata": {"kd": Decimal("1.10")},
            "group": "A",
            "team_id": "01",
            "team_name": "Reds",
            "tie_breakers": {"kills": 7, "own_goals": -2},
        }
    ]
    assert rows.notes == []


def test_what_is_ignored_absent_or_held_is_noted_once(read):
    rows = read(
        "match_id,player_id,points,Car,board\nm,a,1,x,1\nm,b,9,y,2\n",
        rules={"tie_breakers": ["wins"], "review_above": 5},
    )
    assert rows.notes == [
        "ignoring the columns car, board",
        "no column for the tie-breakers wins, which are left out",
        "results above review_above wait for an operator; the file has 1",
    ]


def test_the_season_option_fills_in_but_never_overrules(read):
    content = "match_id,player_id,points,season\nm1,a,1,\nm2,a,1,spring\n"
    assert read(content, layout={"season": "spring"}).column("season") == ["spring", "spring"]
    with pytest.raises(BadFile, match='line 3: season "spring" is not the one chosen for the whole file'):
        read(content, layout={"season": "autumn"})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no header row"),
        (HEADER, "holds no results"),
        ("Cup\nmatch_id;player;points\nm;a;1\n", "line 2: the header lacks player_id; it has match_id, player, points"),
        ("match_id,player_id,points,Points\nm,a,1,2\n", "line 1: two columns are named points"),
        (HEADER + "m,a,12,5\n", "line 2: the row has 4 cells and the header 3"),
        ("match_id,player_id,points,name\nm,a,1,\nm,b,12,5,\n", "line 3: the row has 5 cells"),
        (HEADER + 'm,a,1\nm,"b,1\nm,c,1\n', "line 3: the row's quotes do not pair up"),
        (HEADER + "m,a,1\nm,b", "line 3: points is missing"),
        (HEADER + "m,a,1\nTotal,,1\nm,b,1\n", "line 3: player_id is missing"),
        (HEADER + "m,a,1\nplayer_id,match_id,points\nb,m,1\n", "line 3: a second header"),
        (HEADER + "m,7.65612E+16,1\n", "line 2: player_id .* was left by a spreadsheet"),
        (HEADER + "m,#N/A,1\n", "line 2: player_id .* was left by a spreadsheet"),
        (HEADER + "m,a,1\nm,b,1.5\n", "line 3: points has more decimals than the board's 0"),
        (HEADER + "m,a,1e99\n", "line 2: points is too large"),
        (HEADER + f"m,{'a' * 129},1\n", "line 2: player_id must be 1 to 128 bytes"),
        (HEADER + "m,a,1\nm,a,2\n", 'line 3: player_id "a" is already in match "m", on line 2'),
        (HEADER + "m,a,1\nn,a,1\nm,b,1\nn,b,1\nm,a,1\n", 'line 6: player_id "a" is already in match "m", on line 2'),
        ("match_id,player_id,points,metadata\nm,a,1,[1]\n", "line 2: metadata .* is not a JSON object"),
        ("match_id,player_id,points,occurred_at\nm,a,1,2999-01-01\n", "line 2: occurred_at is more than five minutes"),
        ("match_id,player_id,points,occurred_at\nm,a,1,2020-01-01\nm,b,1,\n", "line 3: occurred_at is empty here but"),
        ('T\n\nmatch_id,player_id,points,name\nm,a,1,"x\ny"\n\nm,b,DNF,z\n', 'line 7: points "DNF" is not a number'),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_file_gets_its_line_and_its_cause(read, content, message):
    with pytest.raises(BadFile, match=message):
        read(content)


def test_problems_are_listed_together_in_order_up_to_a_screenful(read):
    with pytest.raises(BadFile) as few:
        read(HEADER + "m,a,0.5\nm,b,x\nm,c,1\nm,d,0.5\n")
    assert [problem.line for problem in few.value.problems] == [2, 3, 5]
    with pytest.raises(BadFile) as many:
        read(HEADER + "m,a,x\n" * 500)
    assert [problem.line for problem in many.value.problems] == [*range(2, 22), None]


def test_a_player_twice_in_a_match_of_thousands_is_found(read):
    with pytest.raises(BadFile, match=r'^line 3002: player_id "p1" is already in match "m", on line 3$'):
        read(HEADER + "".join(f"m,p{n},1\n" for n in range(3000)) + "m,p1,1\n")
