"""The steps of docs/recovery.md, run as they are written there."""

import os
import re
import subprocess
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.harness import eventually
from tests.harness.servers import query
from tests.model import Model, Rules
from tests.model.api import await_ranked, await_status, change, match, read, report, view
from tests.model.checks import assert_tables

PAGE = Path(__file__).parents[2] / "docs" / "recovery.md"
CUP = Rules("cup", ("monthly", "all-time"), teams=True)


def follow(stack, heading, step=0):
    """Runs one block of commands from a section of the page."""
    section = PAGE.read_text().partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return run(stack, re.findall(r"```sh\n(.*?)```", section, re.DOTALL)[step])


def run(stack, commands):
    """With the PostgreSQL tools of the server's version."""
    folders = [Path(stack["postgres"].child.command[0]).parent, Path(sys.executable).parent, os.environ["PATH"]]
    env = stack.env | {"PATH": os.pathsep.join(map(str, folders))}
    done = subprocess.run(["sh", "-ec", commands], env=env, cwd=stack.folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def lose_the_ledger(stack):
    stack["ledger"].stop()
    for statement in ("DROP DATABASE {} WITH (FORCE)", "CREATE DATABASE {}"):
        query(stack["postgres"].url(), statement.format(stack.name))


def played(number, month=2):
    results = {f"p{number % 5}": {"points": number, "team_id": "red"}, "ada": {"points": 1, "name": f"Ada {number}"}}
    return match("cup", f"m{number}", results, occurred_at=datetime(2025, month, 5, tzinfo=UTC))


def play(stack, model, numbers, month=2):
    for number in numbers:
        report(stack, played(number, month))
        model.report(played(number, month))


def await_model(stack, model):
    def agrees():
        assert_tables(stack.http, model)

    eventually(agrees)


def test_a_ledger_restored_from_a_backup_catches_up_from_the_log(start_stack):
    stack, model = start_stack(CUP.toml(), env={"RANKCAST_PARTITIONS": 2}), Model([CUP])
    play(stack, model, range(5), month=1)
    await_ranked(stack)
    follow(stack, "Back up")
    play(stack, model, range(5, 10))
    change(stack, "DELETE", "/v1/boards/cup/matches/m3?reason=replayed")
    model.void("cup", "m3")
    change(stack, "POST", view("cup:2025-01", "close"))
    model.closed["cup"].add("2025-01")
    await_model(stack, model)

    lose_the_ledger(stack)
    play(stack, model, range(10, 15))
    eventually(lambda: read(stack.http, view("cup:2025-02", "players", "ada"))["score"] == 10)
    follow(stack, "Restore")
    assert stack.http.get(view("cup:2025-01", "top", limit=7)).text != "[]"
    stack["ledger"].start()
    assert "agree" in follow(stack, "Restore", step=1)
    await_model(stack, model)
    assert read(stack.admin, "/v1/boards/cup/matches/m3")["changes"][0]["reason"] == "replayed"

    stack["redis"].call("FLUSHALL")  # what is served from here on can only have come from the restored ledger
    play(stack, model, [15])
    await_model(stack, model)


@pytest.mark.parametrize("loss", ["the log is lost", "the backup is older than the log"])
def test_a_gap_is_never_skipped_unasked_and_reporting_again_fills_it(start_stack, loss):
    stack, model = start_stack(CUP.toml(), env={"RANKCAST_LOG_KEEP_SECONDS": 0}), Model([CUP])
    play(stack, model, range(5))
    await_ranked(stack)
    missing = [played(number) for number in range(5, 8)]
    if loss == "the log is lost":
        stack["ledger"].stop()
        report(stack, *missing)
        second = int(time.time())
        eventually(lambda: time.time() >= second + 1)  # logs are told apart by the second in which they were made
        stack["stream"].call("FLUSHALL")
    else:
        run(stack, 'pg_dump --format=custom --file=ledger.dump "$RANKCAST_POSTGRES_URL"')
        report(stack, *missing)
        await_ranked(stack)
        stack["ledger"].stop()
        stack["ledger"].start()  # it trims as it starts
        eventually(lambda: stack["stream"].call("XLEN", "rc1log:0") == 0)
        lose_the_ledger(stack)
        run(stack, 'pg_restore --dbname="$RANKCAST_POSTGRES_URL" ledger.dump')  # `rankcast restore` would refuse it
    stack["ledger"].start()
    eventually(lambda: "results may be missing" in stack["ledger"].output)
    play(stack, model, [8])
    assert stack.sql("SELECT match_id FROM results WHERE match_id > 'm4'") == []

    assert "Skipped a gap" in follow(stack, "Go on after a loss")
    await_status(stack, "cup:all-time", "live")
    await_model(stack, model)
    play(stack, model, range(9))
    await_model(stack, model)
    follow(stack, "Restore", step=1)
