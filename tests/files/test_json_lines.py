import json
from decimal import Decimal

import pytest

from files.problems import BadFile


def test_a_line_is_a_row_or_a_whole_match_and_its_numbers_are_exact(read):
    rows = read(
        '{"match_id": 1, "Player ID": "007", "points": 9007199254740993.1, "wins": 2, "name": null, "car": 4}\n'
        "\n"
        '{"board": "cup", "match_id": "m", "season": "s", "results": [{"player_id": 8, "points": "0.3",'
        ' "tie_breakers": {"wins": 1}, "metadata": {"a": [0.10]}}]}\n',
        "results.JSONL",
        rules={"decimals": 1, "max_points": 10**17, "tie_breakers": ["wins"]},
    )
    assert rows == [
        {"match_id": "1", "player_id": "007", "points": Decimal("9007199254740993.1"), "tie_breakers": {"wins": 2}},
        {
            "match_id": "m",
            "season": "s",
            "player_id": "8",
            "points": Decimal("0.3"),
            "tie_breakers": {"wins": 1},
            "metadata": {"a": [Decimal("0.10")]},
        },
    ]
    assert rows.notes == ["ignoring the columns car"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"match_id": "m",', "one whole object on each line"),
        ("[1]", "not an object"),
        ("[" * 100_000, "one whole object on each line"),
        ('{"match_id": "m", "results": []}', "results must be a list of one or more objects"),
        ('{"match_id": "m", "player_id": "b"}', "points is missing"),
        ('{"match_id": "m", "player_id": "b", "points": true}', "is not a number"),
        ('{"match_id": "m", "player_id": "b", "points": 1e999999}', "too large"),
        ('{"match_id": "m", "player_id": ["b"], "points": 1}', "is not text"),
        ('{"match_id": "m", "player_id": "b", "points": 1, "tie_breakers": {"x": 1}}', '"x" is unknown'),
        ('{"board": "other", "match_id": "m", "results": [{"player_id": "b", "points": 1}]}', "is not cup"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_line_is_named(read, line, message):
    with pytest.raises(BadFile, match=f"line 2: .*{message}"):
        read('{"match_id": "m", "player_id": "a", "points": 1}\n' + line, "results.jsonl")


ROWS = [{"match_id": "m", "player_id": "a", "points": 1}, {"match_id": "m", "player_id": "b", "points": 2}]
MATCH = {"match_id": "m", "results": [{"player_id": "a", "points": 1}, {"player_id": "b", "points": 2}]}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ROWS),
        "\ufeff\n" + json.dumps(ROWS, indent=2),
        json.dumps([MATCH]),
        json.dumps(MATCH, indent=2),
        "\n".join(map(json.dumps, ROWS)),
    ],
    ids=["an array", "an indented array", "an array of matches", "an indented match", "lines"],
)
def test_a_json_file_is_one_array_one_match_or_lines(read, content):
    assert read(content, "results.json") == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps([*ROWS, ROWS[0]], indent=1), 'line 12: player_id "a" is already in match "m", on line 2'),
        (json.dumps(ROWS)[:-1], "the file is not one JSON value"),
        ('[["m", "a", 1]]', "an item of the array is not an object"),
        (json.dumps({"rows": ROWS}), "the rows are nested under 'rows'"),
        ('[{"home": "a", "away": "b", "score": "2-1"}]', "a row holds both sides of a game"),
        ("[]", "holds no results"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_json_file_gets_its_cause(read, content, message):
    with pytest.raises(BadFile, match=message):
        read(content, "results.json")
