"""Running roles, when the log goes back under them: what is acknowledged afterwards counts."""

import shutil

from tests.harness import Stack, eventually
from tests.harness.kafka import Broker
from tests.harness.redis_layouts import sentinel
from tests.http.calls import match, scores

CONFIG = '[boards.cup]\nwindows = ["all-time"]'
RECOVERY_S = 60


def report(stack, player):
    """Report a point for a player, sending it again until it is acknowledged."""
    body = match({player: 1})
    eventually(lambda: stack.reporter.post("/v1/scores", json=body).status_code == 202, RECOVERY_S)


def await_table(stack, expected):
    def ranked_and_recorded():
        answer = stack.http.get("/v1/leaderboards/cup/top")
        assert answer.is_success
        assert dict(scores(answer.json())) == expected
        for player, points in expected.items():
            history = stack.admin.get(f"/v1/boards/cup/players/{player}/results")
            assert history.is_success
            assert len(history.json()["results"]) == points

    eventually(ranked_and_recorded, RECOVERY_S)


def report_three_that_the_log_will_lose(stack):
    for _ in range(3):
        report(stack, "lost")
    await_table(stack, {"kept": 1, "lost": 3})


def assert_later_reports_count(stack):
    for _ in range(3):  # which fills the log up to where the workers stand
        report(stack, "later")
    eventually(lambda: "results may be missing" in stack["ledger"].output, RECOVERY_S)
    refused = stack.cli("verify")
    assert refused.returncode == 1
    assert "results may be missing" in refused.stderr
    accepted = stack.cli("rebuild", "--accept-loss")
    assert accepted.returncode == 0, accepted.stderr
    report(stack, "last")
    await_table(stack, {"kept": 1, "lost": 3, "later": 3, "last": 1})
    verdict = stack.cli("verify")
    assert verdict.returncode == 0, verdict.stdout + verdict.stderr


def test_reports_count_after_a_replica_that_was_three_messages_behind_is_promoted(folder):
    servers = {}
    try:
        url = sentinel(folder, servers)
        primary, replica = servers["redis"], servers["replica"]
        with Stack(CONFIG, env={"RANKCAST_STREAM_URL": url}) as stack:
            report(stack, "kept")
            await_table(stack, {"kept": 1})
            eventually(lambda: replica.call("XLEN", "rc1log:0") == primary.call("XLEN", "rc1log:0"))
            replica.call("CONFIG", "SET", "masteruser", "nobody", "masterauth", "wrong")
            primary.call("CLIENT", "KILL", "TYPE", "replica")
            report_three_that_the_log_will_lose(stack)
            assert primary.call("XLEN", "rc1log:0") == replica.call("XLEN", "rc1log:0") + 3
            primary.kill()
            assert_later_reports_count(stack)
    finally:
        for server in servers.values():
            server.kill()


def test_reports_count_after_kafka_is_restored_from_an_older_folder(folder, run):
    broker = run(Broker(folder / "kafka", settings={"auto.create.topics.enable": "true"}))
    with Stack(CONFIG, env={"RANKCAST_KAFKA": broker.address, "RANKCAST_PARTITIONS": 1}) as stack:
        report(stack, "kept")
        await_table(stack, {"kept": 1})
        broker.stop()
        shutil.copytree(broker.data, folder / "backup")
        broker.start()
        report_three_that_the_log_will_lose(stack)
        broker.stop()
        shutil.rmtree(broker.data)
        (folder / "backup").rename(broker.data)
        broker.start()
        assert_later_reports_count(stack)
