"""The data folder and its servers."""

import os
import shutil
import stat
import subprocess

import psutil
import pytest
import redis

from boards.errors import ConfigError
from rankcast.runtime.embedded import POSTGRES, REDIS, STREAM, stores
from rankcast.runtime.local import data_folder, local_environment, make_keys, prepare_folder
from rankcast.runtime.process import StartError
from rankcast.runtime.programs import cache_folder, install
from tests.harness import eventually
from tests.harness.servers import query


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    for name in [name for name in os.environ if name.startswith("RANKCAST_") and name != "RANKCAST_CACHE_DIR"]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="module")
def used_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("used") / "data"


@pytest.fixture
def folder(used_folder):
    prepare_folder(used_folder)
    with stores(used_folder) as env:
        query(env[POSTGRES], "CREATE TABLE IF NOT EXISTS kept AS SELECT 42 AS answer")
    return used_folder


def kept_answer(folder):
    with stores(folder) as env:
        return query(env[POSTGRES], "SELECT answer FROM kept")[0][0]


def test_the_folder_is_beside_the_configuration_unless_one_is_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert data_folder(None, None) == tmp_path / ".rankcast"
    assert data_folder(tmp_path / "cup" / "boards.toml", None) == tmp_path / "cup" / ".rankcast"
    assert data_folder(tmp_path / "cup" / "boards.toml", tmp_path / "elsewhere") == tmp_path / "elsewhere"


def test_the_environment_wins_over_stored_keys_and_looking_creates_nothing(tmp_path, monkeypatch):
    assert local_environment(tmp_path / "data") == dict(os.environ)
    assert not (tmp_path / "data").exists()
    stored = make_keys(tmp_path)
    monkeypatch.setenv("RANKCAST_ADMIN_KEY", "mine")
    assert local_environment(tmp_path) == dict(os.environ) | stored | {"RANKCAST_ADMIN_KEY": "mine"}


def test_a_folder_of_another_format_is_refused(tmp_path):
    (tmp_path / "format").write_text("3\n")
    with pytest.raises(ConfigError, match="format 3"), stores(tmp_path):
        pass


def test_a_mistyped_folder_is_not_taken_for_an_empty_installation(tmp_path):
    with pytest.raises(ConfigError, match="holds no Rankcast data"), stores(tmp_path / "typo"):
        pass
    assert not (tmp_path / "typo").exists()


def test_the_servers_lose_nothing_that_they_acknowledged_and_stop_with_the_context(folder):
    before = set(psutil.Process().children())
    with stores(folder) as env, redis.from_url(env[REDIS]) as rankings, redis.from_url(env[STREAM]) as stream:
        assert rankings.config_get("maxmemory-policy") == {"maxmemory-policy": "noeviction"}
        assert stream.config_get("appendonly", "appendfsync", "maxmemory-policy", "aof-use-rdb-preamble") == {
            "aof-use-rdb-preamble": "no",
            "appendonly": "yes",
            "appendfsync": "always",
            "maxmemory-policy": "noeviction",
        }
        assert stream.info("memory")["maxmemory"] > 0
        assert [query(env[POSTGRES], f"SHOW {name}")[0][0] for name in ("fsync", "synchronous_commit")] == ["on", "on"]
        assert len(set(psutil.Process().children()) - before) == 3
    assert set(psutil.Process().children()) <= before


def test_a_newer_postgres_on_the_path_does_not_open_older_files(folder, tmp_path, monkeypatch):
    """The major version that made the files is used, from the cache or from conda-forge."""
    newer = tmp_path / "postgres"
    newer.write_text('#!/bin/sh\necho "postgres (PostgreSQL) 99.1"\n')
    newer.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert kept_answer(folder) == 42


def test_a_copy_of_the_folder_opens_whoever_made_it(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "copy")
    (tmp_path / "copy" / "postgres").chmod(0o755)
    assert kept_answer(tmp_path / "copy") == 42


def test_a_lock_file_whose_process_id_went_to_a_stranger_stops_nothing(folder):
    owner = (folder / "postgres").stat().st_uid
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=owner) as stranger:
        lock = folder / "postgres" / "postmaster.pid"
        lock.write_text(f"{stranger.pid}\n")
        shutil.chown(lock, owner)
        assert kept_answer(folder) == 42
        assert stranger.poll() is None


def test_a_server_that_cannot_start_is_quoted(tmp_path, monkeypatch):
    for variable in (STREAM, POSTGRES):
        monkeypatch.setenv(variable, "not used here")
    prepare_folder(tmp_path)
    (tmp_path / "redis").mkdir()
    (tmp_path / "redis" / "redis.conf").write_text("maxmemory plenty\n")
    with pytest.raises(StartError, match=r"(?s)Redis does not start.*maxmemory plenty"), stores(tmp_path):
        pass


def test_all_that_a_first_start_writes_is_on_disk_before_a_server_is_used(tmp_path, monkeypatch):
    """A power cut keeps a file's contents as they were at its last sync, and its name if its folder was synced."""
    synced_sizes, synced_names, fsync = {}, set(), os.fsync

    def note(descriptor):
        fsync(descriptor)
        status = os.fstat(descriptor)
        synced_sizes[status.st_ino] = status.st_size
        if stat.S_ISDIR(status.st_mode):
            synced_names.update((entry.name, entry.inode()) for entry in os.scandir(descriptor))

    monkeypatch.setattr(os, "fsync", note)
    data = tmp_path / "new" / "data"
    prepare_folder(data)
    make_keys(data)
    with stores(data):
        files = [data / name for name in ("format", "admin.key", "redis/redis.conf", "stream/redis.conf")]
        for path in (*files, data / "postgres" / "postgresql.conf"):
            assert synced_sizes.get(path.stat().st_ino) == path.stat().st_size, path
        for path in (*files, data.parent, data, data / "postgres", data / "redis", data / "stream"):
            assert (path.name, path.stat().st_ino) in synced_names, path


@pytest.mark.parametrize("remains", [b"", bytes(500)], ids=["nothing", "zeros"])
def test_a_postgres_that_lost_its_settings_in_a_power_cut_stays_off_the_network(folder, remains):
    settings = folder / "postgres" / "postgresql.conf"
    before_rankcast = settings.read_bytes().partition(b"\n# Rankcast.")[0]
    settings.write_bytes(before_rankcast + remains)
    (folder / "postgres" / "postmaster.pid").write_bytes(remains)
    with stores(folder) as env:
        assert query(env[POSTGRES], "SHOW listen_addresses")[0][0] == ""
        assert query(env[POSTGRES], "SELECT answer FROM kept")[0][0] == 42
        from_network = query(env[POSTGRES], "SELECT auth_method FROM pg_hba_file_rules WHERE type <> 'local'")
        assert {row[0] for row in from_network} == {"reject"}


@pytest.mark.parametrize(
    ("writer", "later"),
    [
        ("redis-server >=8", "redis-server 7.2.*"),
        ("redis-server >=8", "valkey-server"),
        ("valkey-server", "redis-server >=8"),
        ("redis-server 7.2.*", "valkey-server"),
    ],
)
def test_the_folder_opens_whichever_redis_comes_to_be_on_the_path(tmp_path, monkeypatch, writer, later):
    monkeypatch.setenv(POSTGRES, "not used here")
    prepare_folder(tmp_path)
    # A cache of their own, or every other test would find these servers too.
    monkeypatch.setenv("RANKCAST_CACHE_DIR", str(cache_folder() / "other-servers"))
    for package, expected in ((writer, 1), (later, 2)):
        monkeypatch.setenv("PATH", f"{install(package) / 'bin'}{os.pathsep}{os.defpath}")
        with stores(tmp_path) as env, redis.from_url(env[REDIS]) as rankings, redis.from_url(env[STREAM]) as stream:
            stream.xadd("log", {"m": "kept"})
            assert [rankings.incr("starts"), stream.xlen("log")] == [expected, expected]
            stream.bgrewriteaof()
            eventually(lambda: not stream.info("persistence")["aof_rewrite_in_progress"])
