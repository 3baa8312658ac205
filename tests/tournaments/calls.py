"""What the tests of a served tournament share."""

import csv
import io

from tests.harness import eventually
from tests.model.api import change, match, read, send, view


def make_board(stack, name, **keys):
    change(stack, "PUT", f"/v1/boards/{name}", {"windows": ["named"]} | keys)
    return name


def play(stack, board, match_id, results, **fields):
    """Reports a match, and returns the answer once it is ranked."""
    return change(stack, "POST", "/v1/scores?wait=true", match(board, match_id, results, **fields))


def refusal(stack, method, path, body=None):
    answer = send(stack, method, path, body)
    assert 400 <= answer.status_code < 500, answer.text
    return answer.json()["error"]["message"]


def top(stack, leaderboard, client=None, **query):
    return read(client or stack.http, view(leaderboard, "top", **{"limit": 1000} | query))


def await_columns(stack, leaderboard, names, expected, client=None, **query):
    """Until the table, as tuples of the player's id and these fields, is the expected one."""

    def agrees():
        rows = top(stack, leaderboard, client, **query)
        assert [(row["player_id"], *map(row.get, names.split())) for row in rows] == expected

    eventually(agrees)


def top_csv(stack, leaderboard, **query):
    text = stack.http.get(view(leaderboard, "top.csv", **query)).raise_for_status().content.decode("utf-8-sig")
    return list(csv.DictReader(io.StringIO(text)))
