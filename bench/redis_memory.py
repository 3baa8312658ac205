"""What the rankings' Redis holds, with the fingerprints apart."""

import re
from typing import NamedTuple

from redis import Redis

from bench.services.rankcast import Rankcast

FINGERPRINTS = re.compile(rb"\}f\d+:")
SAMPLE = 5000


class Usage(NamedTuple):
    total: int
    buffers: int  # of clients and of Lua, which come and go, and do not depend on the players
    fingerprints: float  # estimated from a sample of keys
    resident: int


def usage(service: Rankcast) -> Usage:
    with Redis.from_url(service.stack["redis"].url) as redis:
        info = redis.info("memory")
        batch = redis.pipeline(transaction=False)
        batch.dbsize()
        for _ in range(SAMPLE):
            batch.randomkey()
        keys, *sample = batch.execute()
        for key in filter(FINGERPRINTS.search, filter(None, sample)):
            batch.memory_usage(key)
        fingerprints = sum(batch.execute()) * keys / SAMPLE
    buffers = info["mem_clients_normal"] + info["used_memory_vm_eval"]
    return Usage(info["used_memory"], buffers, fingerprints, info["used_memory_rss"])


def per_player(service: Rankcast, empty: Usage) -> dict[str, float]:
    now, players = usage(service), len(service.players)
    added = now.total - now.buffers - (empty.total - empty.buffers)
    return {
        "rankings B/player": (added - now.fingerprints) / players,
        "fingerprints B/result": now.fingerprints / service.players.results,
        "Redis GB": now.total / 1e9,
        "resident GB": now.resident / 1e9,
    }
