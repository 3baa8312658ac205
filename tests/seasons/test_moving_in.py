"""Runs docs/guides/moving-in.md as it is written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness import Stack
from tests.harness.redis_layouts import RANKINGS, on_socket
from tests.seasons.calls import read, scores

GUIDE = (Path(__file__).parents[2] / "docs" / "guides" / "moving-in.md").read_text()
OWNERS = [f"00000000-0000-0000-0000-00000000000{number}" for number in range(6)]


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)


@pytest.fixture(scope="module")
def stack():
    with Stack("\n".join(blocks("toml"))) as stack:
        yield stack


def run(stack, commands, folder, **env):
    """Twice, since importing again must change nothing."""
    server_programs = Path(stack["postgres"].child.command[0]).parent
    path = os.pathsep.join([str(Path(sys.executable).parent), str(server_programs), os.environ["PATH"]])
    for _ in range(2):
        done = subprocess.run(
            ["sh", "-ec", commands], cwd=folder, env=stack.env | env | {"PATH": path}, capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()


def test_a_redis_sorted_set_moves_in_and_stays_out_of_this_week(stack, tmp_path):
    old_scores = {'a,"b"': 999_999_999_999, "007": 7, "é": 0} | {f"p{number}": number for number in range(300)}
    old = on_socket(stack.folder / "old", RANKINGS).start()
    try:
        old.call("ZADD", "scores", *[word for player, score in old_scores.items() for word in (score, player)])
        (tmp_path / "export_scores.py").write_text(blocks("python")[0])
        run(stack, blocks("sh")[0], tmp_path, OLD_REDIS_URL=old.url)
    finally:
        old.kill()
    assert scores(stack, "global/top?limit=1000") == old_scores
    assert scores(stack, "global:weekly/top") == {}


def test_nakamas_records_move_in_with_their_names_subscores_and_times(stack, tmp_path):
    stack.sql(
        "CREATE TABLE leaderboard_record (leaderboard_id text, owner_id uuid, username text, score bigint,"
        " subscore bigint, update_time timestamptz, expiry_time timestamptz)"
    )
    stack.sql(
        f"""INSERT INTO leaderboard_record VALUES
        ('arena', '{OWNERS[0]}', 'later', 50, 1, '2024-05-02 10:00:00.123456+02', 'epoch'),
        ('arena', '{OWNERS[1]}', 'earlier, Ada', 50, 1, '2024-05-01 10:00+02', 'epoch'),
        ('arena', '{OWNERS[2]}', NULL, 50, 2, '2024-05-03 10:00+02', now() + '1 day'),
        ('arena', '{OWNERS[3]}', 'expired', 99, 0, '2023-05-01 10:00+02', '2024-01-01'),
        ('other', '{OWNERS[4]}', 'elsewhere', 99, 0, '2024-05-01 10:00+02', 'epoch')"""
    )
    (tmp_path / "export.sql").write_text(blocks("sql")[0])
    run(stack, blocks("sh")[1], tmp_path, NAKAMA_DATABASE_URL=stack.env["RANKCAST_POSTGRES_URL"])
    rows = [(row["name"], row["score"], row["tie_breakers"]) for row in read(stack, "arena/top")]
    assert rows == [(OWNERS[2], 50, [2]), ("earlier, Ada", 50, [1]), ("later", 50, [1])]
