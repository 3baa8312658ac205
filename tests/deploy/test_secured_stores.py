"""TLS and a password towards every store."""

import secrets
import shutil
from contextlib import ExitStack

import psutil
import pytest

from boards.errors import ConfigError
from storage.ledger import postgres as ledger
from tests.harness import Stack, eventually, free_port
from tests.harness.certificates import make_certificates
from tests.harness.kafka import Broker
from tests.harness.process import start_together
from tests.harness.redis_layouts import on_port
from tests.harness.servers import Postgres, query, short_folder

PASSWORD = secrets.token_hex(12)
MATCH = {"match_id": "m1", "results": [{"player_id": "amy", "points": 7}]}


def secured_redis(folder, files):
    """Rankcast is given only the TLS port. The plain one tells the harness that the server is up."""
    port = free_port()
    server = on_port(
        folder,
        f"tls-port {port}\ntls-cert-file {files.cert}\ntls-key-file {files.key}\ntls-auth-clients no\n"
        f"user default on nopass -@all +@connection\nuser rankcast on >{PASSWORD} ~* &* +@all",
    )
    return server, f"rediss://rankcast:{PASSWORD}@127.0.0.1:{port}?ssl_ca_certs={files.ca}"


def secured_postgres(folder, files):
    port, server = free_port(), Postgres(folder)
    for source, name in ((files.cert, "server.crt"), (files.key, "server.key")):
        shutil.copy(source, folder / name)
        shutil.chown(folder / name, folder.stat().st_uid)
        (folder / name).chmod(0o600)
    with (folder / "postgresql.conf").open("a") as settings:
        settings.write(f"listen_addresses = '127.0.0.1'\nport = {port}\nssl = on\n")
    (folder / "pg_hba.conf").write_text("local all all trust\nhostssl all all 127.0.0.1/32 scram-sha-256\n")
    server.port = port
    return server, f"postgresql://game:{PASSWORD}@127.0.0.1:{port}/game?sslmode=verify-full&sslrootcert={files.ca}"


def secured_kafka(folder, files):
    port, keystore = free_port(), folder.with_suffix(".pem")
    keystore.write_text(files.key.read_text() + files.cert.read_text())
    login = f'org.apache.kafka.common.security.plain.PlainLoginModule required user_rankcast="{PASSWORD}";'
    settings = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": keystore,
        "listener.name.secure.sasl.enabled.mechanisms": "PLAIN",
        "listener.name.secure.plain.sasl.jaas.config": login,
    }
    return Broker(folder, {"SECURE": ("SASL_SSL", port)}, settings), f"127.0.0.1:{port}"


@pytest.fixture(scope="module")
def stack():
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(short_folder())
        files = make_certificates(folder)
        servers = {
            "RANKCAST_REDIS_URL": secured_redis(folder / "redis", files),
            "RANKCAST_POSTGRES_URL": secured_postgres(folder / "postgres", files),
            "RANKCAST_KAFKA": secured_kafka(folder / "kafka", files),
        }
        for server, _ in servers.values():
            cleanup.callback(server.kill)
        start_together([server for server, _ in servers.values()])
        postgres, _ = servers["RANKCAST_POSTGRES_URL"]
        query(postgres.url(), f"CREATE USER game PASSWORD '{PASSWORD}'")
        query(postgres.url(), "CREATE DATABASE game OWNER game")
        env = {variable: address for variable, (_, address) in servers.items()} | {
            "RANKCAST_KAFKA_TLS": "true",
            "RANKCAST_KAFKA_CA": files.ca,
            "RANKCAST_KAFKA_SASL": "PLAIN",
            "RANKCAST_KAFKA_USERNAME": "rankcast",
            "RANKCAST_KAFKA_PASSWORD": PASSWORD,
        }
        stack = cleanup.enter_context(Stack(env=env))
        stack.add("intake").start()
        yield stack


def test_a_result_is_ranked_and_kept_and_no_password_shows(stack):
    assert stack.reporter.post("/v1/scores", json=MATCH).status_code == 202
    eventually(lambda: stack.http.get("/v1/leaderboards/global/players/amy").json().get("score") == 7)
    verdict = stack.cli("verify")
    assert verdict.returncode == 0, verdict.stderr
    assert stack.admin.get("/v1/boards/global/matches/m1").json()["status"] == "counted"
    assert stack["stream"].call("DBSIZE") == stack["redis"].call("DBSIZE") == 0  # the plain stores went unused
    command_lines = [" ".join(psutil.Process(pid).cmdline()) for pid in stack.pids.values()]
    assert PASSWORD not in "\n".join([stack.logs(10_000), verdict.stdout, verdict.stderr, *command_lines])


@pytest.mark.parametrize(
    ("store", "variable"),
    [("Redis", "RANKCAST_REDIS_URL"), ("PostgreSQL", "RANKCAST_POSTGRES_URL"), ("Kafka", "RANKCAST_KAFKA_PASSWORD")],
)
def test_a_wrong_password_is_logged_by_its_store_and_not_quoted(stack, store, variable):
    wrong = secrets.token_hex(12)
    worker = stack.add("ledger", env={variable: stack.env[variable].replace(PASSWORD, wrong)}).start()
    eventually(lambda: any(store in line and "auth" in line.lower() for line in worker.output.splitlines()))
    worker.kill()
    assert wrong not in worker.output


def test_a_certificate_from_another_authority_is_refused(stack, tmp_path):
    ours, other = stack.env["RANKCAST_KAFKA_CA"], str(make_certificates(tmp_path).ca)
    workers = [
        stack.add("ledger", env={variable: stack.env[variable].replace(ours, other)}).start()
        for variable in ("RANKCAST_REDIS_URL", "RANKCAST_POSTGRES_URL", "RANKCAST_KAFKA_CA")
    ]
    for worker in workers:
        eventually(lambda worker=worker: "certificate" in worker.output.lower())
        worker.kill()


async def test_a_url_that_requires_channel_binding_gets_a_verified_certificate_in_its_place(stack, monkeypatch):
    base, authority = stack.env["RANKCAST_POSTGRES_URL"].partition("?")[0], stack.env["RANKCAST_KAFKA_CA"]
    url = f"{base}?sslmode=require&channel_binding=require"
    with pytest.raises(ConfigError, match="sslrootcert=FILE"):
        await ledger.Postgres(url, 10).check()
    await ledger.Postgres(f"{url}&sslrootcert={authority}", 10).check()
    monkeypatch.setenv("SSL_CERT_FILE", authority)  # as if a public authority had signed it
    await ledger.Postgres(url, 10).check()
