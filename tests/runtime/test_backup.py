"""`rankcast backup` and `rankcast restore`, as docs/recovery.md tells an operator to use them."""

import json
import shutil
import stat
import zipfile

import asyncpg
import httpx
import pytest
import redis

from rankcast.runtime.backups.postgres_tools import without_password
from rankcast.runtime.embedded import POSTGRES, STREAM, stores
from tests.harness import Stack, eventually
from tests.harness.servers import Postgres, query, short_folder
from tests.harness.serving import Serving

CONFIG = '[boards.cup]\nwindows = ["named"]\n'


def call(serve, method, path, key, body=None):
    headers = {"Authorization": f"Bearer {key}"}
    httpx.request(method, f"{serve.url}/v1/{path}", json=body, headers=headers, timeout=30).raise_for_status()


def report(serve, key, player, points, season="main"):
    match = {"match_id": player, "season": season, "results": [{"player_id": player, "points": points}]}
    call(serve, "POST", "scores", key, match)


def await_table(serve, expected, leaderboard="cup"):
    def same():
        rows = httpx.get(f"{serve.url}/v1/leaderboards/{leaderboard}/top").raise_for_status().json()
        assert {row["player_id"]: row["score"] for row in rows} == expected

    eventually(same, 40, interval=0.1, ignore=[httpx.HTTPError])


def succeed(done):
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def ledger_worker(serve):
    (worker,) = (child for child in serve.family(recursive=False) if "ledger" in child.cmdline())
    return worker


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A stopped `serve`. `early.zip` has Amy and a closed period. Bo and a ban came later; Cy is only in the log."""
    home = tmp_path_factory.mktemp("original")
    (home / "rankcast.toml").write_text(CONFIG)
    with Serving(home, "serve", env={"RANKCAST_PARTITIONS": "3"}) as serve:
        serve.key = (home / ".rankcast" / "admin.key").read_text().strip()
        report(serve, serve.key, "old", 9, season="spring")
        call(serve, "POST", "leaderboards/cup:spring/close", serve.key)
        report(serve, serve.key, "cheat", 99)
        report(serve, serve.key, "amy", 1)
        succeed(serve.beside("backup", "early.zip"))
        serve.restore_while_running = serve.beside("restore", "early.zip")
        report(serve, serve.key, "bo", 2)
        call(serve, "PUT", "players/cheat/ban", serve.key)
        worker = ledger_worker(serve)
        worker.suspend()
        report(serve, serve.key, "cy", 3)
        serve.popen.terminate()
        worker.kill()
        serve.popen.wait(60)
    return serve


@pytest.fixture
def copy(original, tmp_path):
    """A `serve` that has not been started, on a copy of the original's files."""
    shutil.copytree(original.cwd, tmp_path, dirs_exist_ok=True)
    return Serving(tmp_path, "serve")


@pytest.fixture
def elsewhere(tmp_path):
    """A `serve` that has not been started, on another machine. It has no rankcast.toml: a backup holds the boards."""
    home = tmp_path / "elsewhere"
    home.mkdir()
    return Serving(home, "serve")


def test_a_backup_is_private_and_a_running_serve_is_not_restored_over(original):
    assert stat.S_IMODE((original.cwd / "early.zip").stat().st_mode) == 0o600
    assert original.restore_while_running.returncode == 1
    assert "Another rankcast command is using" in original.restore_while_running.stderr


def test_a_damaged_ledger_is_restored_and_catches_up_from_the_log(original, copy):
    (copy.cwd / ".rankcast" / "postgres" / "global" / "pg_control").write_bytes(b"damaged")
    assert "The score log has everything since then" in succeed(copy.beside("restore", "early.zip"))
    (old,) = (copy.cwd / ".rankcast").glob("postgres-until-*")
    assert (old / "global" / "pg_control").read_bytes() == b"damaged"
    with copy:
        succeed(copy.beside("verify"))
        succeed(copy.beside("rebuild"))
        await_table(copy, {"amy": 1, "bo": 2, "cy": 3})


def test_a_stopped_folders_backup_has_all_that_was_acknowledged_and_starts_on_another_machine(
    original, copy, elsewhere
):
    succeed(copy.beside("backup", "late.zip"))
    succeed(elsewhere.beside("restore", copy.cwd / "late.zip"))
    with elsewhere:
        await_table(elsewhere, {"old": 9}, "cup:spring")
        report(elsewhere, original.key, "cy", 3)
        report(elsewhere, original.key, "dee", 4)
        await_table(elsewhere, {"amy": 1, "bo": 2, "cy": 3, "dee": 4})
        succeed(elsewhere.beside("verify"))


def test_a_backup_that_the_log_no_longer_reaches_is_restored_only_on_request(original, copy):
    data = copy.cwd / ".rankcast"
    with stores(data) as env, redis.from_url(env[STREAM]) as log:
        log.flushall()
    (data / "report.key").write_text("changed since the backup\n")
    before = sorted(data.iterdir())
    refused = copy.beside("restore", "early.zip")
    assert (refused.returncode, "--accept-loss" in refused.stderr) == (1, True)
    assert sorted(data.iterdir()) == before

    output = succeed(copy.beside("restore", "early.zip", "--accept-loss"))
    assert "may be missing" in output
    assert "keeps its own report.key;" in output
    with copy:
        report(copy, "changed since the backup", "bo", 2)
        await_table(copy, {"amy": 1, "bo": 2, "cheat": 99})


def damage(path, how):
    data = path.read_bytes()
    if how == "cut short":
        path.write_bytes(data[: len(data) // 2])
    elif how == "one wrong bit":
        middle = len(data) // 2
        path.write_bytes(data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :])
    else:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("manifest.json", json.dumps({"format": 2}))


@pytest.mark.parametrize(("how", "cause"), [("cut short", "damaged"), ("one wrong bit", "damaged"), ("new", "newer")])
def test_a_file_that_cannot_be_trusted_is_refused_before_anything_is_made(original, elsewhere, how, cause):
    shutil.copy(original.cwd / "early.zip", elsewhere.cwd)
    damage(elsewhere.cwd / "early.zip", how)
    refused = elsewhere.beside("restore", "early.zip")
    assert (refused.returncode, cause in refused.stderr) == (2, True)
    assert not (elsewhere.cwd / ".rankcast").exists()


def test_with_your_own_stores_an_empty_database_takes_the_backup_while_boards_stay_live():
    with Stack(CONFIG) as stack:
        report(stack, stack.report_key, "amy", 1)
        unwritable = stack.cli("backup", "no/such/folder.zip")
        assert (unwritable.returncode, "Cannot write no/such/folder.zip" in unwritable.stderr) == (1, True)
        succeed(stack.cli("backup", "backup.zip"))
        stack["ledger"].stop()
        refused = stack.cli("restore", "backup.zip")
        assert (refused.returncode, "has tables" in refused.stderr) == (2, True)

        query(stack["postgres"].url(), f"DROP DATABASE {stack.name} WITH (FORCE)")
        query(stack["postgres"].url(), f"CREATE DATABASE {stack.name}")
        report(stack, stack.report_key, "bo", 2)
        await_table(stack, {"amy": 1, "bo": 2})
        succeed(stack.cli("restore", "backup.zip"))
        stack["ledger"].start()
        succeed(stack.cli("verify"))
        assert [row[0] for row in stack.sql("SELECT player_id FROM results ORDER BY 1")] == ["amy", "bo"]


def test_a_ledger_that_takes_a_password_is_backed_up_and_restored_by_its_owner():
    with short_folder() as folder, Stack(CONFIG, roles=False) as stack:
        server = stack.processes["guarded"] = Postgres(folder / "postgres")
        (server.folder / "pg_hba.conf").write_text("local all rankcast trust\nlocal all all scram-sha-256\n")
        query(server.start().url(), "CREATE ROLE game LOGIN PASSWORD 'p@ss:w/rd'")
        urls = {}
        for name in ("lost", "empty"):
            query(server.url(), f"CREATE DATABASE {name} OWNER game")
            urls[name] = server.url(name).replace("rankcast@", "game:p%40ss%3Aw%2Frd@")
        worker = stack.add("ledger", env={POSTGRES: urls["lost"]}).start()
        eventually(lambda: query(urls["lost"], "TABLE positions"), ignore=[asyncpg.UndefinedTableError])
        succeed(stack.cli("backup", "backup.zip", env={POSTGRES: urls["lost"]}))
        worker.stop()
        succeed(stack.cli("restore", "backup.zip", env={POSTGRES: urls["empty"]}))
        assert query(urls["empty"], "TABLE positions") == query(urls["lost"], "TABLE positions")
        server.stop()


@pytest.mark.parametrize("url", ["postgresql://ada:p%40ss@db/ledger?", "postgresql://ada@db/ledger?password=p%40ss&"])
def test_a_password_is_kept_off_the_command_line_of_the_dump_wherever_it_stands(url):
    assert without_password(f"{url}sslmode=require") == ("postgresql://ada@db/ledger?sslmode=require", "p@ss")
