import json

import pytest

from boards.definitions.parsing import parse_boards
from files.spreadsheet import disarm, original_text, to_csv


def lines(body, **rules):
    return to_csv(parse_boards({"cup": rules})["cup"], body.encode()).decode().splitlines()


def test_metadata_is_its_text_and_a_null_tie_breaker_is_an_empty_cell():
    row = '"rank":1,"player_id":"a","name":"A","score":1e2,"tie_breakers":[null,-2]'
    body = f'[{{{row},"metadata":{{"n":1e-99999999999999999999}}}}]'
    assert lines(body, tie_breakers=["-place:min", "wins"]) == [
        "rank,player_id,name,score,place,wins,country,group,team_id,avatar,metadata",
        '1,a,A,100,,-2,,,,,"{""n"":1e-99999999999999999999}"',
    ]


def test_a_tournaments_columns_come_last_and_take_no_heading_from_a_tie_breaker():
    matches = [
        {"match_id": "=r1", "points": 4, "placement": None, "counted": False},
        {"match_id": "r2", "points": None, "placement": None, "counted": False},
        {"match_id": "r3", "points": 1.5, "placement": 1, "counted": True, "provisional": True},
    ]
    row = {"rank": 1, "player_id": "a", "name": "A", "score": 1.5, "tie_breakers": [7], "stats": {"zone": 7, "x": 2}}
    row |= {"zone": "Top", "played": 2, "previous_rank": None, "match_point": True, "matches": matches}
    rules = {"scoring": "tournament", "count_best": 1, "match_point": 1, "zones": [{"name": "Top", "top": 1}]}
    assert lines(json.dumps([row]), tie_breakers=["@countback", "zone"], stats=["x"], **rules) == [
        "rank,player_id,name,score,zone,country,group,team_id,avatar,metadata,"
        "x,details,zone_,played,previous_rank,match_point,champion,provisional,discarded,'=r1,r2,r3",
        "1,a,A,1.5,7,,,,,,2,,Top,2,,true,,true,'=r1,4,,1.5",
    ]


def test_a_plain_board_has_a_column_for_details_only_if_a_row_has_some():
    row = {"rank": 1, "player_id": "a", "name": "A", "score": 1}
    assert lines(json.dumps([row]))[0].endswith(",metadata")
    header, first, second = lines(json.dumps([row, row | {"details": {}}]))
    assert (header[-8:], first[-1], second[-3:]) == (",details", ",", ",{}")


@pytest.mark.parametrize("text", ["=1+1", " @a", "-x-", "\uff1d1", "'=1", "''+", "'t Hooft", "Ada"])
def test_disarmed_text_is_no_formula_and_reads_back_the_same(text):
    assert disarm(text).lstrip(" ")[0] not in "=+-@\uff1d"
    assert original_text(disarm(text)) == text
