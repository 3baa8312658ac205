"""The score log between real gateways and workers, and the public topic in front of it."""

import json

import pytest
from aiokafka import AIOKafkaProducer

from tests.harness import Stack, eventually, run_async
from tests.http.calls import assert_refused, match, metrics, rank, scores

CONFIG = '[boards.cup]\nwindows = ["named"]'
CODECS = [None, "gzip", "lz4", "snappy", "zstd"]


@pytest.fixture(scope="module")
def kafka():
    with Stack(CONFIG, log="kafka", env={"RANKCAST_PARTITIONS": 2}) as running:
        yield running


@pytest.fixture(scope="module")
def stream():
    with Stack(CONFIG) as running:
        yield running


def produce(stack, values, key=None, partition=None, **options):
    async def send():
        topic = f"{stack.name}.scores"
        async with AIOKafkaProducer(bootstrap_servers=stack.env["RANKCAST_KAFKA"], **options) as producer:
            for value in values:
                data = json.dumps(value).encode() if isinstance(value, dict) else value
                await producer.send_and_wait(topic, data, key, partition)

    run_async(send())


def assert_table(stack, season, expected):
    def ranked():
        assert dict(scores(stack.http.get(f"/v1/leaderboards/cup:{season}/top").json())) == expected

    eventually(ranked, 30)


def test_the_public_topic_takes_every_compression_and_any_key(kafka):
    for codec, key in zip(CODECS, [None, b"", b"ada", b"\xff\0", b"k" * 1000], strict=True):
        padded = {"points": 1, "name": "x" * 200}  # or it would not be worth compressing
        produce(kafka, [match({"ada": padded, str(codec): padded}, season="codecs")], key, compression_type=codec)
    assert_table(kafka, "codecs", {"ada": 5} | dict.fromkeys(map(str, CODECS), 1))


def test_a_match_counts_once_whichever_partition_or_door_it_comes_through(kafka):
    repeated = match({"ada": 1}, season="once")
    assert kafka.reporter.post("/v1/scores", json=repeated).status_code == 202
    for partition in (0, 5):
        produce(kafka, [repeated, repeated, match({f"after {partition}": 1}, season="once")], partition=partition)
    assert_table(kafka, "once", {"ada": 1, "after 0": 1, "after 5": 1})


def test_a_bad_record_is_set_aside_with_its_reason_and_stops_nothing(kafka):
    bad = [
        (b"not json", "JSON"),
        (b"\xff\0\xfe", "JSON"),
        (None, "JSON"),
        (b'{"match_id": "m", "results": [], "\\u0000": 1}', "results"),
        (b'{"\\u0000": 1}', "unknown field"),
        (match({"ada": 1, "bo": -1}, season="bad"), "results[1].points"),
        (match({"ada": 1}, board="cupp"), "cupp"),
        (b" " * (1 << 20) + b"{}", "1 MiB"),
    ]
    values = [value for value, _ in bad] + [match({"good": 1}, season="bad")]
    produce(kafka, values, b"key", 3, compression_type="gzip", max_request_size=1 << 21)
    assert_table(kafka, "bad", {"good": 1})
    eventually(lambda: len(kafka.admin.get("/v1/rejected").json()) == len(bad))
    listed = sorted(kafka.admin.get("/v1/rejected").json(), key=lambda each: int(each["reason"].split()[-1][:-1]))
    for entry, (_, word) in zip(listed, bad, strict=True):
        assert word in entry["reason"]
        assert f"{kafka.name}.scores partition 3 offset" in entry["reason"]
    assert listed[0]["record"] == "not json"


def test_a_record_that_windows_wrote_is_admitted_as_a_post_would_be(kafka):
    produce(kafka, [b"\xef\xbb\xbf" + json.dumps(match({"ada": 1}, season="mark")).encode()])
    assert_table(kafka, "mark", {"ada": 1})


def test_records_wait_for_an_intake_worker_that_has_stopped(kafka):
    eventually(lambda: metrics(kafka)["rankcast_intake_backlog_records"] == 0)
    assert kafka["intake"].stop() == 0
    produce(kafka, [match({"ada": 1}, season="waiting") for _ in range(3)])
    eventually(lambda: metrics(kafka)["rankcast_intake_backlog_records"] == 3)
    kafka["intake"].start()
    assert_table(kafka, "waiting", {"ada": 3})


@pytest.mark.parametrize("log", ["stream", "kafka"])
def test_a_second_worker_takes_over_from_one_that_is_killed(request, log):
    stack, players = request.getfixturevalue(log), "abcdefgh"
    rank(stack, dict.fromkeys(players, 1), season="standby")
    for role in ("apply", "ledger"):
        stack.add(role).start()
        stack[role].kill()
    assert stack.reporter.post("/v1/scores", json=match(dict.fromkeys(players, 2), season="standby")).status_code == 202
    assert_table(stack, "standby", dict.fromkeys(players, 3))
    eventually(lambda: len(stack.admin.get("/v1/boards/cup/players/h/results").json()["results"]) == 2)


def test_a_full_stream_answers_503_and_takes_reports_again_once_the_workers_have_drained_it(stream):
    ledgers = [process for name, process in stream.processes.items() if name.startswith("ledger")]
    stream["stream"].call("CONFIG", "SET", "maxmemory", stream["stream"].info("memory")["used_memory"] + (6 << 20))
    padded = {f"p{number}": {"points": 1, "metadata": {"a": "x" * 1000}} for number in range(200)}
    for ledger in ledgers:
        ledger.stop()
    accepted = 0
    while (answer := stream.reporter.post("/v1/scores", json=(report := match(padded, season="full")))).is_success:
        accepted += 1
        assert accepted < 100
    assert_refused(answer, 503, "unavailable", "full")
    assert answer.headers["retry-after"] == "1"
    assert_refused(stream.http.get("/readyz"), 503, "unavailable", "full")
    ledgers[0].start()
    eventually(lambda: stream.http.get("/readyz").is_success, 30)
    assert stream.reporter.post("/v1/scores", json=report).status_code == 202
    eventually(lambda: stream.http.get("/v1/leaderboards/cup:full/players/p199").json()["score"] == accepted + 1)
