"""Reports a match through Kafka, with no call to Rankcast. Any Kafka client can do the same.

RANKCAST_KAFKA=localhost:9092 python examples/kafka_producer.py m_771 p_42=30 p_7=12
"""

import argparse
import asyncio
import json
import os
from datetime import UTC, datetime

from aiokafka import AIOKafkaProducer


async def main(match_id: str, results: list[str]) -> None:
    pairs = (result.rpartition("=") for result in results)
    match = {
        "match_id": match_id,
        "occurred_at": datetime.now(UTC).isoformat(),
        # Points may be a string of digits, which keeps decimals away from floats.
        "results": [{"player_id": player_id, "points": points} for player_id, _, points in pairs],
    }
    topic = os.environ.get("RANKCAST_KAFKA_PREFIX", "rankcast") + ".scores"
    async with AIOKafkaProducer(bootstrap_servers=os.environ["RANKCAST_KAFKA"], acks="all") as producer:
        # One match a record, under any key. A record that breaks the rules is listed at /v1/rejected.
        await producer.send_and_wait(topic, json.dumps(match).encode(), key=match_id.encode())
    print(f"Wrote {match_id} to {topic}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("match_id")
    parser.add_argument("results", nargs="+", metavar="PLAYER=POINTS")
    asyncio.run(main(**vars(parser.parse_args())))
