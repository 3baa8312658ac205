"""Short ways to make a board, report to it and read it."""

import json
import secrets
import time
from datetime import UTC, datetime


def local_time(seconds):
    """A time in UTC as a schedule's `start` takes it."""
    return datetime.fromtimestamp(int(seconds), UTC).replace(tzinfo=None).isoformat()


def scheduled(start_in, every, lasts=None, **keys):
    """The keys of a board whose first period starts so many seconds from now."""
    schedule = {"start": local_time(time.time() + start_in), "every": every} | ({"lasts": lasts} if lasts else {})
    return {"windows": ["scheduled"], "schedule": schedule} | keys


def define(stack, board, keys, query=""):
    answer = stack.admin.put(f"/v1/boards/{board}?wait=true{query}", json=keys)
    assert answer.is_success, answer.text


def report(stack, board, points, ago=None, match_id=None, wait=True, **fields):
    """Reports one match of points by player, which took place so many seconds ago."""
    results = [{"player_id": player_id, "points": amount} for player_id, amount in points.items()]
    match = {"board": board, "match_id": match_id or secrets.token_hex(8), "results": results, **fields}
    if ago is not None:
        match["occurred_at"] = datetime.fromtimestamp(time.time() - ago, UTC).isoformat()
    answer = stack.reporter.post("/v1/scores", params={"wait": wait}, json=match)
    assert answer.is_success, answer.text
    return answer.json()


def operate(stack, method, path, **body):
    answer = stack.admin.request(method, f"/v1{path}?wait=true", json=body)
    assert answer.is_success, answer.text


def read(stack, path, client=None):
    answer = (client or stack.http).get(f"/v1/leaderboards/{path}")
    assert answer.status_code == 200, answer.text
    return answer.json()


def scores(stack, path):
    return {row["player_id"]: row["score"] for row in read(stack, path)}


def message_where(socket, condition):
    while True:
        message = json.loads(socket.recv(timeout=30))
        if condition(message):
            return message
