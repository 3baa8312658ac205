"""What a small history leaves in the ledger and in Redis, against the files in `pinned/`.

A failure here means that a stored format has changed. Give the format a new version, with a migration, and pin that
version in a new file: a failing test leaves what it found in its temporary folder.
"""

import hashlib
import json
import re
import zipfile
from importlib.resources import files

import msgspec
import pytest
import redis

from boards.definitions.catalog import board_of
from boards.records import FORMAT, decode_record
from tests.harness import Stack

CONFIG = """
[boards.cup]
windows = ["all-time"]
min_points = -1000
tie_breakers = ["wins", "-place:min"]
split_by = ["group"]

[boards.compact]
windows = ["monthly"]
max_total = 1000
approximate_beyond = 1000

[boards.laps]
windows = ["all-time"]
scoring = "best"
order = "lowest"
decimals = 3
ties = "dense"
"""
RESULTS = {
    "cup": [
        {"player_id": "amy", "points": 70000, "tie_breakers": {"wins": 2, "place": 1}, "name": "Amy", "group": "A"},
        {"player_id": "bo", "points": -300, "tie_breakers": {"wins": -1, "place": 300}},
        {"player_id": "cy", "points": 0},
    ],
    "compact": [{"player_id": "amy", "points": 12}],
    "laps": [{"player_id": "amy", "points": 61.25}],
}
# A migration that has been released has run on users' ledgers, so a change belongs in a new one.
MIGRATIONS = {
    "0001_ledger.sql": "44df494eaf648c42f0ffcfe4dc5d179e36484b8e56c34b62f8372c3693429c39",
    "0002_boards_as_data.sql": "5fba301d4391cef374c6e5ce1a9fae1074a121f72ee360b4122becdfba8374a3",
    "0003_names.sql": "54abb7cb1f65bc0735960641b3f7a43b0f26539b730f523e31c2bb70eb3a5092",
    "0004_events_and_leagues.sql": "20663734b4797d65ec61d2ab4c05ba4c31058d44a23c735b26b79965d9310ce3",
}


@pytest.fixture(scope="module")
def stack():
    with Stack(CONFIG) as stack:
        for board, results in RESULTS.items():
            match = {"board": board, "match_id": "m1", "occurred_at": "2026-10-05T12:00:00Z", "results": results}
            stack.reporter.post("/v1/scores", json=match).raise_for_status()
        assert stack.cli("verify").returncode == 0  # waits for both workers
        yield stack


def ledger_version(stack):
    return stack.sql("SELECT max(version) FROM migrations")[0][0]


def test_released_migrations_are_never_edited():
    folder = files("storage.ledger") / "sql" / "migrations"
    for name, checksum in MIGRATIONS.items():
        assert hashlib.sha256((folder / name).read_bytes()).hexdigest() == checksum, name


def test_the_ledgers_schema(stack, assert_pinned):
    columns = stack.sql(
        "SELECT table_name, string_agg(column_name || ' ' || udt_name, ', ' ORDER BY ordinal_position)"
        " FROM information_schema.columns WHERE table_schema = 'public' GROUP BY 1 ORDER BY 1"
    )
    assert_pinned(f"ledger-{ledger_version(stack)}-schema.txt", [f"{table}: {names}" for table, names in columns])


def test_the_ledgers_order_keys(stack, assert_pinned):
    rows = stack.sql("SELECT table_name, player_id, encode(key, 'hex') FROM totals ORDER BY table_name, key")
    assert_pinned(f"ledger-{ledger_version(stack)}-order-keys.txt", [" ".join(row) for row in rows])


def test_a_stored_definition(stack, assert_pinned):
    """The catalog is never trimmed. It leaves out a key that has its default, so the defaults are stored format too."""
    definitions = [decode_record(row[0]) for row in stack.sql("SELECT record FROM catalog")]
    (laps,) = (definition for definition in definitions if board_of(definition).name == "laps")
    board = msgspec.structs.replace(board_of(laps), revision=0, made=0)
    lines = [f"stored: {' '.join(json.loads(laps.board))}"]
    lines += [f"{key} = {value!r}" for key, value in msgspec.structs.asdict(board).items()]
    assert_pinned(f"log-{FORMAT}-definition.txt", lines)


def test_the_parts_of_a_backup(stack, assert_pinned):
    assert stack.cli("backup", "backup.zip").returncode == 0
    with zipfile.ZipFile(stack.folder / "backup.zip") as backup:
        manifest = json.loads(backup.read("manifest.json"))
        lines = [f"files: {' '.join(backup.namelist())}", f"manifest: {' '.join(manifest)}"]
    assert_pinned(f"backup-{manifest['format']}.txt", lines)


def test_the_names_of_redis_keys_and_the_members_of_rankings(stack, assert_pinned):
    lines, versions = [], set()
    with redis.Redis.from_url(stack.env["RANKCAST_REDIS_URL"], protocol=2) as client:
        for key in client.scan_iter("rc[0-9]:*"):
            versions.add(key.partition(b":")[0].decode())
            name = re.sub(rb":[0-9a-f]+\{", b":GENERATION{", key)
            kind = client.type(key).decode()
            members = client.zrange(key, 0, -1, withscores=True) if kind == "zset" else ""
            lines.append(f"{name!r} {kind} {members}".strip())
    (version,) = versions
    assert_pinned(f"redis-{version}.txt", sorted(lines))
