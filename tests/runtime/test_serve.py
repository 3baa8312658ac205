"""`rankcast serve`, from outside."""

import json
import os
import re
import shutil
import signal
import socket
import ssl
import stat
import subprocess
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest

from rankcast.runtime.process import is_alive
from tests.harness import Stack, eventually, free_port
from tests.harness.certificates import make_certificates
from tests.harness.serving import Serving

CONFIG = '[boards.laps]\nwindows = ["all-time"]\ndecimals = 2\nmin_points = 45.5\n'
SECRETS = ("report.key", "admin.key", "metrics.key", "token.secret")


def run_printed_curl(serve, program):
    program("curl")
    (command,) = (line for line in serve.output.splitlines() if line.strip().startswith("curl "))
    done = subprocess.run(command, shell=True, env=serve.env, capture_output=True, text=True, check=True)
    return json.loads(done.stdout)


def report(serve, match_id):
    key = (serve.cwd / ".rankcast" / "report.key").read_text().strip()
    match = {"match_id": match_id, "results": [{"player_id": "amy", "points": 50}]}
    httpx.post(f"{serve.url}/v1/scores", json=match, headers={"Authorization": f"Bearer {key}"}).raise_for_status()


def await_score(serve, score):
    def read():
        return httpx.get(f"{serve.url}/v1/leaderboards/laps/players/amy").json().get("score")

    eventually(lambda: read() == score, 40, interval=0.1, ignore=[httpx.TransportError])


def command_lines(serve):
    lines = []
    for process in serve.family():
        with suppress(psutil.NoSuchProcess):
            lines.append(" ".join(process.cmdline()))
    return lines


def survivors(processes):
    return [process for process in processes if is_alive(process)]


@contextmanager
def paused(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.suspend()
    try:
        yield
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.resume()


@pytest.fixture
def home(tmp_path):
    (tmp_path / "rankcast.toml").write_text(CONFIG)
    return tmp_path


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    """In a folder that is closed to other users, too deep for a socket's path, and awkward in a URL or a shell."""
    folder = tmp_path_factory.mktemp("serve") / ("it's a cup, 100% é " * 6).strip()
    folder.mkdir(mode=0o700)
    (folder / "rankcast.toml").write_text(CONFIG)
    (folder / "storage").mkdir()
    (folder / "storage" / "__init__.py").write_text("raise SystemExit('this is not Rankcast')")
    with Serving(folder, "serve") as serve:
        (folder / "pickle.py").write_text("raise SystemExit('this is not Python')")
        yield serve


def test_the_printed_curl_ranks_a_result_within_the_boards_rules(serve, program):
    assert [row["score"] for row in run_printed_curl(serve, program)["standings"]] == [45.5]


def test_keys_are_private_files_that_are_named_but_never_shown(serve):
    for name in SECRETS:
        file = serve.cwd / ".rankcast" / name
        assert stat.S_IMODE(file.stat().st_mode) == 0o600
        assert str(file) in serve.output
        assert file.read_text().strip() not in "\n".join([serve.output, *command_lines(serve)])


def test_the_metrics_key_opens_the_metrics_and_nothing_else(serve):
    key = (serve.cwd / ".rankcast" / "metrics.key").read_text().strip()
    with httpx.Client(base_url=serve.url, headers={"Authorization": f"Bearer {key}"}) as prometheus:
        assert prometheus.get("/metrics").status_code == 200
        assert prometheus.get("/v1/status").is_client_error
    assert httpx.get(f"{serve.url}/metrics").status_code == 401


def test_ps_shows_each_role_under_its_command(serve):
    lines = "\n".join(command_lines(serve))
    counts = [lines.count(f"rankcast {role}") for role in ("gateway", "worker apply", "worker ledger", "worker intake")]
    assert counts == [1, 1, 1, 0]
    assert "://" not in lines


def test_only_the_gateway_listens_on_the_network(serve):
    sockets = [connection for process in serve.family(recursive=False) for connection in process.net_connections()]
    assert {tuple(one.laddr) for one in sockets if one.status == psutil.CONN_LISTEN} == {("127.0.0.1", serve.port)}


def test_a_second_serve_on_the_folder_is_refused_and_disturbs_nothing(serve):
    children = serve.family(recursive=False)
    second = serve.beside("serve", "--port", free_port())
    assert second.returncode == 1
    assert "Another rankcast command is using" in second.stderr
    assert survivors(children) == children


def test_an_upload_is_read_without_importing_from_the_working_directory(serve):
    key = (serve.cwd / ".rankcast" / "admin.key").read_text().strip()
    file, headers = "match_id,player_id,points\nm,amy,50", {"Authorization": f"Bearer {key}"}
    answer = httpx.post(f"{serve.url}/v1/boards/laps/files", content=file, headers=headers, timeout=20)
    assert [match["results"] for match in answer.json()["matches"]] == [1]


def test_verify_reaches_the_running_servers(serve):
    verdict = serve.beside("verify")
    assert verdict.returncode == 0, verdict.stderr


@pytest.mark.parametrize("data_format", [1, 2])
def test_a_command_on_a_copy_of_the_running_folder_leaves_the_original_alone(serve, tmp_path, data_format):
    children, copy = serve.family(recursive=False), tmp_path / "copy"
    sockets = shutil.ignore_patterns("redis.sock", ".s.PGSQL.5432")
    with paused(serve.family()):
        shutil.copytree(serve.cwd / ".rankcast", copy, ignore=sockets)
    if data_format == 1:
        (copy / "identity").unlink()
        (copy / "format").write_text("1\n")
    else:
        worker = serve.beside("worker", "apply", "--data-dir", copy)
        assert (worker.returncode, "RANKCAST_REDIS_URL is not set" in worker.stderr) == (2, True)

    rebuilt = serve.beside("rebuild", "--data-dir", copy)
    assert rebuilt.returncode == 0, rebuilt.stderr
    assert survivors(children) == children
    assert serve.url not in (copy / "addresses.json").read_text()


def test_every_child_that_dies_is_started_again(serve):
    report(serve, "before")
    children = serve.family(recursive=False)
    assert len(children) == 6
    for child in children:
        child.kill()
    eventually(lambda: not survivors(children))
    await_score(serve, 50)
    report(serve, "after")
    await_score(serve, 100)


def test_it_stops_cleanly_keeps_its_data_and_refuses_other_rules(home):
    with Serving(home, "serve") as serve:
        keys = [(home / ".rankcast" / name).read_text() for name in SECRETS]
        report(serve, "first")
        await_score(serve, 50)
        for number in (signal.SIGINT, signal.SIGTERM):
            family = serve.start().family()
            await_score(serve, 50)
            os.killpg(serve.pid, number)  # as a terminal does
            assert serve.popen.wait(30) == 0
            assert survivors(family) == []
            assert "Traceback" not in serve.output
        assert [(home / ".rankcast" / name).read_text() for name in SECRETS] == keys

        verdict = serve.beside("verify")
        assert verdict.returncode == 0, verdict.stderr

        (home / "rankcast.toml").write_text(CONFIG + 'scoring = "best"\n')
        refused = serve.beside("serve", "--port", serve.port)
        assert refused.returncode == 2
        assert "rankcast rebuild" in refused.stderr
        assert not (home / ".rankcast" / "postgres" / "postmaster.pid").exists()


def test_without_a_file_it_serves_and_introduces_the_stored_boards(home, program):
    (home / "rankcast.toml").write_text("[boards.royale]\npoints = { placement = [12, 9], kills = 1 }\n" + CONFIG)
    with Serving(home, "serve") as serve:
        serve.stop()
        (home / "rankcast.toml").unlink()
        serve.start()
        assert re.search(r"Boards +royale, laps\n", serve.output)
        assert [row["score"] for row in run_printed_curl(serve, program)["standings"]] == [12]


def test_it_starts_cleanly_after_being_killed_outright(home):
    with Serving(home, "serve") as serve:
        report(serve, "first")
        serve.restart()  # with every descendant, as in a power cut
        await_score(serve, 50)

        report(serve, "second")
        orphans = serve.family(recursive=False)
        for orphan in orphans:
            orphan.suspend()  # so that they are still there when the next serve starts
        serve.popen.kill()
        serve.popen.wait()
        serve.start()
        assert survivors(orphans) == []
        await_score(serve, 100)


def test_with_every_url_given_it_embeds_nothing_and_passes_on_the_gateways_flags(tmp_path, program):
    files = make_certificates(tmp_path)
    flags = ["--workers=2", f"--tls-cert={files.cert}", f"--tls-key={files.key}"]
    with Stack(log="kafka", roles=False) as stack, Serving(tmp_path, "serve", *flags, env=stack.env) as serve:
        assert run_printed_curl(serve, program)["accepted"] == 1
        trust = ssl.create_default_context(cafile=files.ca)
        top = f"https://127.0.0.1:{serve.port}/v1/leaderboards/global/top"
        eventually(lambda: httpx.get(top, verify=trust).json())
        lines = command_lines(serve)
        assert all("rankcast gateway" in line or "rankcast worker" in line for line in lines)
        assert sum("rankcast worker intake" in line for line in lines) == 1
        assert sum("rankcast gateway" in line for line in lines) >= 2
        assert stack.report_key not in serve.output
        assert [file.name for file in (stack.folder / "data").glob("*.key")] == ["metrics.key"]  # the one not given


def test_a_port_in_use_is_named(home):
    with socket.create_server(("127.0.0.1", port := free_port())):
        refused = Serving(home, "serve").beside("serve", "--port", port)
    assert refused.returncode == 1
    assert f"port {port}: Address already in use" in refused.stderr


def test_a_wrong_configuration_is_refused_before_anything_is_made(home):
    (home / "rankcast.toml").write_text("[boards.laps]\ndecimal = 2\n")
    refused = Serving(home, "serve").beside("serve", "--port", free_port())
    assert refused.returncode == 2
    assert "rankcast.toml: boards.laps.decimal" in refused.stderr
    assert not (home / ".rankcast").exists()
