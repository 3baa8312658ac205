"""Reading a file for the console. tests/files has the forms that a file may take."""

import json
from datetime import datetime, timedelta

import pytest

from tests.http.calls import assert_refused, scores

HEADER = "match_id,player_id,points,occurred_at\n"


def upload(stack, content, board="cup", **query):
    return stack.admin.post(f"/v1/boards/{board}/files", content=content, params=query)


def test_a_file_counts_only_once_its_reports_are_sent(stack):
    rows = [f"m{number % 2},p{number},{number},\n" for number in range(250)]
    matches = upload(stack, HEADER + "".join(rows), season="uploaded").json()["matches"]
    assert [(each["match_id"], each["results"], len(each["reports"])) for each in matches] == [
        ("m0", 125, 1),
        ("m1", 125, 1),
    ]
    assert stack.http.get("/v1/leaderboards/cup:uploaded/top").json() == []
    for match in matches:
        assert stack.reporter.post("/v1/scores?wait=true", content=match["reports"][0]).status_code == 200
    table = stack.http.get("/v1/leaderboards/cup:uploaded/top?limit=1000").json()
    assert scores(table) == [(f"p{number}", number) for number in reversed(range(250))]


@pytest.mark.parametrize(
    "rows",
    ["m,a,1,2024-01-01\nm,b,1,2024-01-02\n", "".join(f"m,p{number},1,\n" for number in range(10_001))],
    ids=["two times", "too many results"],
)
def test_a_match_that_cannot_be_one_report_comes_in_several_that_are_each_accepted(stack, rows):
    (match,) = upload(stack, HEADER + rows).json()["matches"]
    assert len(match["reports"]) > 1
    assert sum(report.count('"player_id"') for report in match["reports"]) == match["results"] == rows.count("\n")
    assert stack.reporter.post("/v1/scores/compare", content=match["reports"][0]).status_code == 200


@pytest.mark.parametrize(
    ("content", "query", "words"),
    [
        (HEADER + "m,a,ten,\nm,b,1,soon\n", {}, ['line 2: points "ten"', "\nline 3: occurred_at"]),
        ((HEADER + "m,Zoë,1,\n").encode("cp1252"), {}, ["not UTF-8"]),
        (HEADER + "m,a,1,\n", {"name": "../results\0.XLSX"}, ["spreadsheet cannot be opened"]),
        ("", {}, ["no header row"]),
        (HEADER, {"column": "Team"}, ["like player_id=Team"]),
        (HEADER, {"encoding": "hex"}, ["is unknown"]),
        (HEADER, {"date_order": "ymd"}, ["date_order must be"]),
        (HEADER + "m,a,1,\n", {"board": "clubs"}, ["use that board"]),
        (HEADER + "m,a,1,\n", {"board": "global", "season": "spring"}, ["season"]),
    ],
)
def test_a_bad_file_gets_each_of_its_problems(stack, content, query, words):
    assert_refused(upload(stack, content, **query), 422, "invalid_field", *words)


def test_a_file_takes_16_mebibytes(stack):
    padding = "m,a,1,\n" + ("," * 1023 + "\n") * (16 * 1024 - 1)
    assert upload(stack, (HEADER + padding).ljust(16 << 20)).json()["matches"][0]["results"] == 1
    assert_refused(upload(stack, (HEADER + padding).ljust((16 << 20) + 1)), 413, "too_large", "16 MiB")


def test_a_file_whose_columns_are_unknown_lists_them_and_is_read_once_they_are_named(stack):
    content = "Day one\nRank;Team;Pts\n1;reds;2\n"
    error = upload(stack, content, show_columns="true").json()["error"]
    assert error["columns"]["headings"] == error["columns"]["ignored"] == ["Rank", "Team", "Pts"]
    assert error["columns"]["missing"] == ["match_id", "player_id", "points"]
    options = {"column": ["player_id=Team", "points=Pts"], "match": "final", "match_prefix": "x-", "at": "2024-01-02"}
    read = upload(stack, content, season="mapped", **options).json()
    assert (read["columns"]["used"], read["columns"]["ignored"]) == ({"player_id": "Team", "points": "Pts"}, ["Rank"])
    assert read["leaderboards"] == ["cup:mapped"]
    (match,) = read["matches"]
    assert match["periods"] == ["mapped"]
    assert json.loads(match["reports"][0]) == {
        "board": "cup",
        "match_id": "x-final",
        "season": "mapped",
        "occurred_at": "2024-01-02T00:00:00Z",
        "results": [{"player_id": "reds", "points": 2}],
    }


def test_matches_without_times_get_stamps_in_the_files_order(stack):
    matches = upload(stack, "player_id,z,a\nada,,1\nbob,1,\n", matches="z:a").json()["matches"]
    assert [match["match_id"] for match in matches] == ["z", "a"]
    first, second = (datetime.fromisoformat(match["stamp"]) for match in matches)
    assert second - first == timedelta(milliseconds=1)
    assert "occurred_at" not in matches[0]["reports"][0]
