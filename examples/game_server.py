"""A game server that plays matches, reports each, and tells its winner where they stand.

RANKCAST_KEY=$(cat .rankcast/report.key) python examples/game_server.py --matches 10
"""

import argparse
import asyncio
import os
import random
import uuid
from datetime import UTC, datetime

# With only the client installed, import these from `rankcast_client`.
from rankcast.client import AsyncClient, Match, Result

PLAYERS = {"p_1": "Ada", "p_2": "Bashir", "p_3": "Chiara", "p_4": "Dai", "p_5": "Efua", "p_6": "Femi"}


def play() -> Match:
    players = random.sample(list(PLAYERS), 4)
    results = [
        Result(player, points, name=PLAYERS[player]) for player, points in zip(players, (10, 6, 3, 1), strict=True)
    ]
    # The id is made once, when the match ends. However often it is then sent, it counts once.
    return Match(uuid.uuid4().hex, results, occurred_at=datetime.now(UTC))


async def main(matches: int, pause: float) -> None:
    url = os.environ.get("RANKCAST_URL", "http://127.0.0.1:8000")
    async with AsyncClient(url, os.environ["RANKCAST_KEY"]) as rankcast:
        for _ in range(matches):
            await asyncio.sleep(pause)
            match = play()
            # Without `wait`, this returns as soon as the results are durable, which is all that most games need.
            receipt = await rankcast.report(match, wait=True)
            for result in receipt.not_counted:
                print(f"the result of {result.player_id} does not count: {result.reason}")
            for row in receipt.standings:
                if row.player_id == match.results[0].player_id:
                    print(f"{row.name} wins, and is number {row.rank} with {row.score} points")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=10)
    parser.add_argument("--pause", type=float, default=1, help="seconds that a match takes")
    asyncio.run(main(**vars(parser.parse_args())))
