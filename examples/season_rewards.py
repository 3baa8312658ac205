"""Receives Rankcast's webhooks and pays each season's rewards exactly once, even if its table is later revised.

RANKCAST_KEY=$(cat .rankcast/report.key) RANKCAST_WEBHOOK_SECRET=whsec_... python examples/season_rewards.py ranked
"""

import argparse
import os
import sqlite3
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import quote

import httpx
from standardwebhooks import Webhook, WebhookVerificationError

COINS_BY_PLACE = [100, 50, 25]
TABLES = """
CREATE TABLE IF NOT EXISTS seasons (leaderboard TEXT PRIMARY KEY, revision INTEGER NOT NULL);
CREATE TABLE IF NOT EXISTS payments (leaderboard TEXT, revision INTEGER, player_id TEXT, coins INTEGER);
"""


def coins_earned(leaderboard: str, revision: int) -> Counter[str]:
    """Reads the very table that the event is about, whatever has happened to it since."""
    url = os.environ.get("RANKCAST_URL", "http://127.0.0.1:8000")
    answer = httpx.get(
        f"{url}/v1/leaderboards/{quote(leaderboard, safe=':')}/top",
        params={"limit": len(COINS_BY_PLACE), "revision": revision},
        headers={"Authorization": f"Bearer {os.environ['RANKCAST_KEY']}"},
    )
    rows = answer.raise_for_status().json()
    return Counter({row["player_id"]: coins for row, coins in zip(rows, COINS_BY_PLACE, strict=False)})


def settle(database: sqlite3.Connection, leaderboard: str, revision: int) -> None:
    """Pays each player the difference between what they have earned and what they have had, which may be negative."""
    settled = database.execute("SELECT revision FROM seasons WHERE leaderboard = ?", [leaderboard]).fetchone()
    if settled and settled[0] >= revision:
        return  # The event has been here before.
    owed = coins_earned(leaderboard, revision)
    for player_id, coins in database.execute(
        "SELECT player_id, coins FROM payments WHERE leaderboard = ?", [leaderboard]
    ):
        owed[player_id] -= coins
    # The payments and the note that they were made are one transaction, so a crash leaves both or neither.
    with database:
        database.execute("REPLACE INTO seasons VALUES (?, ?)", [leaderboard, revision])
        for player_id, coins in owed.items():
            if coins:
                database.execute("INSERT INTO payments VALUES (?, ?, ?, ?)", [leaderboard, revision, player_id, coins])


def serve(board: str, port: int, database_path: str) -> None:
    verifier = Webhook(os.environ["RANKCAST_WEBHOOK_SECRET"])
    database = sqlite3.connect(database_path)
    database.executescript(TABLES)

    class Receiver(BaseHTTPRequestHandler):
        timeout = 10

        def do_POST(self) -> None:
            body = self.rfile.read(min(int(self.headers.get("Content-Length", 0)), 65536))
            try:
                event = verifier.verify(body, dict(self.headers))
            except WebhookVerificationError:
                self.send_error(401)
                return
            if event["type"] in ("period.closed", "period.revised") and event["leaderboard"].startswith(f"{board}:"):
                # If this raises, there is no 2xx, and Rankcast sends the event again.
                settle(database, event["leaderboard"], event["data"]["revision"])
            self.send_response(204)
            self.end_headers()

    HTTPServer(("127.0.0.1", port), Receiver).serve_forever()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("board")
    parser.add_argument("--port", type=int, default=9000)
    parser.add_argument("--database", dest="database_path", default="rewards.sqlite")
    serve(**vars(parser.parse_args()))
