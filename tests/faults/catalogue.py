"""The faults. Each one breaks something, checks what must hold meanwhile, and mends it."""

from contextlib import contextmanager

import redis

from tests.faults.trial import RECOVERY_S, TOP
from tests.harness import eventually
from tests.harness.process import start_together
from tests.harness.redis_layouts import SENTINEL_NAME, RedisProcess


@contextmanager
def killed(*processes):
    for process in processes:
        process.kill()
    yield
    start_together(processes)


@contextmanager
def paused(*processes):
    for process in processes:
        process.pause()
    yield
    for process in processes:
        process.resume()


@contextmanager
def full(server):
    _, limit = server.call("CONFIG", "GET", "maxmemory")
    server.call("CONFIG", "SET", "maxmemory", 1)
    yield
    server.call("CONFIG", "SET", "maxmemory", limit)


def a_gateway_is_killed(trial):
    with killed(trial.stack["gateway-0"]):
        trial.reports_are_retried()
        trial.reports_are_taken()


def a_gateway_is_paused(trial):
    with paused(trial.stack["gateway-0"]):
        trial.reports_are_retried()
        trial.reports_are_taken(count=2)


def every_apply_worker_is_killed(trial):
    with killed(trial.stack["apply-0"], trial.stack["apply-1"]):
        trial.reports_are_taken()
        trial.screens_say_updating()


def an_apply_worker_is_paused_until_the_other_takes_over(trial):
    # On the stream only one of them is at work, and it may be either.
    for name in ["apply-0", "apply-1"] if trial.stack.log == "stream" else ["apply-0"]:
        with paused(trial.stack[name]):
            trial.results_are_ranked()


def the_ledger_worker_is_killed(trial):
    with killed(trial.stack["ledger"]):
        trial.results_are_ranked()


def the_ledger_worker_is_paused(trial):
    with paused(trial.stack["ledger"]):
        trial.results_are_ranked()
        trial.reports_are_taken()


def the_intake_worker_is_killed(trial):
    trial.reports_are_taken("produced", 3)
    with killed(trial.stack["intake"]):
        trial.reports_are_taken("produced")


def the_intake_worker_is_paused(trial):
    with paused(trial.stack["intake"]):
        trial.reports_are_taken("produced")


def redis_is_killed_and_returns_with_an_old_snapshot(trial):
    trial.stack["redis"].call("SAVE")
    trial.results_are_ranked()
    with killed(trial.stack["redis"]):
        trial.reports_are_taken()
        trial.screens_say_updating()


def redis_is_paused(trial):
    with paused(trial.stack["redis"]):
        trial.reports_are_taken()
        trial.screens_say_updating()


def redis_is_flushed(trial):
    trial.stack["redis"].call("FLUSHALL")


def redis_is_full(trial):
    read = {applier: len(applier.output) for applier in (trial.stack["apply-0"], trial.stack["apply-1"])}
    with full(trial.stack["redis"]):
        trial.reports_are_taken()
        trial.screens_say_updating()
        eventually(lambda: any("Redis is full" in one.output[start:] for one, start in read.items()), RECOVERY_S)


def redis_drops_the_gateways_subscriptions(trial):
    assert trial.stack["redis"].call("CLIENT", "KILL", "TYPE", "pubsub") >= len(trial.screens)
    trial.results_are_ranked()


def redis_is_rebuilt_on_demand(trial):
    rebuild = trial.stack.cli("rebuild")
    assert rebuild.returncode == 0, rebuild.stdout + rebuild.stderr


def postgres_is_killed(trial):
    with killed(trial.stack["postgres"]):
        _boards_stay_live_and_operators_are_told(trial)


def postgres_is_paused(trial):
    with paused(trial.stack["postgres"]):
        _boards_stay_live_and_operators_are_told(trial)


def _boards_stay_live_and_operators_are_told(trial):
    trial.results_are_ranked()
    answer = trial.stack.admin.get("/v1/boards/arena/matches/m0")
    assert answer.status_code == 503, answer.text
    assert "PostgreSQL" in answer.json()["error"]["message"]
    trial.results_are_ranked()


def the_log_is_killed(trial):
    with killed(trial.stack[trial.stack.log]):
        _reports_wait_and_reads_go_on(trial)


def the_log_is_paused(trial):
    with paused(trial.stack[trial.stack.log]):
        _reports_wait_and_reads_go_on(trial)


def the_stream_is_full(trial):
    with full(trial.stack["stream"]):
        _reports_wait_and_reads_go_on(trial)


def _reports_wait_and_reads_go_on(trial):
    trial.reports_are_retried()
    assert len(trial.stack.http.get(TOP).json()) == len(trial.model.views()[TOP])


def kafka_rebalances_as_workers_join_and_leave(trial):
    workers = [trial.stack.add(role) for role in ("apply", "ledger", "intake")]
    members = eventually(lambda: _group_members(trial.stack), RECOVERY_S)
    start_together(workers)
    eventually(lambda: _group_members(trial.stack) == members + len(workers), RECOVERY_S, interval=0.2)
    trial.results_are_ranked()
    assert [worker.stop() for worker in workers] == [0, 0, 0]
    for worker in workers:
        del trial.stack.processes[worker.child.name]


def _group_members(stack):
    """How many consumers the stack's groups have; 0 during a rebalance."""

    async def describe(admin):
        names = [name for name, *_ in await admin.list_consumer_groups() if name.startswith(stack.name)]
        return [
            group
            for name in names
            for answer in await admin.describe_consumer_groups([name])
            for group in answer.groups
        ]

    groups = stack["kafka"].administer(describe)
    settled = all(state in ("Stable", "Empty") for _, _, state, *_ in groups)
    return sum(len(members) for _, _, _, _, _, members, *_ in groups) if settled else 0


def sentinel_promotes_a_replica_that_missed_writes(trial):
    stack = trial.stack
    primary, replica = eventually(lambda: _pairs(stack), RECOVERY_S)[0]
    known = stack["sentinel"].call
    eventually(lambda: any("ok" in fields for fields in known("SENTINEL", "REPLICAS", SENTINEL_NAME)), RECOVERY_S)
    with _lost_with_unreplicated_writes(trial, primary, replica):
        trial.results_are_ranked()


def the_cluster_promotes_a_replica_that_missed_writes(trial):
    with _lost_with_unreplicated_writes(trial, *eventually(lambda: _pairs(trial.stack, 3), RECOVERY_S)[0]):
        trial.results_are_ranked()


@contextmanager
def _lost_with_unreplicated_writes(trial, primary, replica):
    with paused(replica):
        primary.call("CLIENT", "KILL", "TYPE", "replica")  # or the writes would wait in the replica's socket
        cut_at = primary.info("replication")["master_repl_offset"]
        trial.reports_are_taken()
        eventually(lambda: primary.info("replication")["master_repl_offset"] > cut_at + 5000, RECOVERY_S)
        primary.kill()
    assert replica.info("replication")["master_repl_offset"] <= cut_at
    # A promotion closes the connections of its clients.
    eventually(lambda: replica.info("replication")["role"] == "master", RECOVERY_S, ignore=[redis.ConnectionError])
    yield
    primary.start()


def a_whole_shard_is_down(trial):
    with paused(*eventually(lambda: _pairs(trial.stack, 3), RECOVERY_S)[-1]):
        trial.reports_are_taken()
        trial.screens_say_updating()


def a_slot_moves_to_another_primary(trial):
    primaries = [primary for primary, _ in eventually(lambda: _pairs(trial.stack, 3), RECOVERY_S)]
    target, *_, source = sorted(primaries, key=lambda primary: primary.call("DBSIZE"))
    slots = {source.call("CLUSTER", "KEYSLOT", key) for key in source.call("KEYS", "*")}
    slot = max(slots, key=lambda slot: source.call("CLUSTER", "COUNTKEYSINSLOT", slot))
    source_id, target_id = (node.call("CLUSTER", "MYID") for node in (source, target))
    target.call("CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
    source.call("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
    moved = 0
    while keys := source.call("CLUSTER", "GETKEYSINSLOT", slot, 100 if moved else 3):
        source.call("MIGRATE", "127.0.0.1", target.port, "", 0, 5000, "KEYS", *keys)
        if not moved:
            trial.reports_are_taken(count=20)  # while the slot's keys are on both
        moved += len(keys)
    assert moved > 3
    for node in (target, *primaries):
        node.call("CLUSTER", "SETSLOT", slot, "NODE", target_id)


def _pairs(stack, expected=1):
    """Each primary with its replica, once all are in step; until then, nothing."""
    nodes = {p.port: p for name, p in stack.processes.items() if isinstance(p, RedisProcess) and p.port}
    states = [(node, node.info()) for node in nodes.values()]
    pairs = [(nodes[state["master_port"]], node) for node, state in states if state.get("master_link_status") == "up"]
    return pairs if len(pairs) == expected else []


ANYWHERE = [
    a_gateway_is_killed,
    a_gateway_is_paused,
    every_apply_worker_is_killed,
    an_apply_worker_is_paused_until_the_other_takes_over,
    the_ledger_worker_is_killed,
    the_ledger_worker_is_paused,
    postgres_is_killed,
    postgres_is_paused,
    the_log_is_killed,
    the_log_is_paused,
    redis_is_rebuilt_on_demand,
]
BY_LOG = {
    "stream": [the_stream_is_full],
    "kafka": [the_intake_worker_is_killed, the_intake_worker_is_paused, kafka_rebalances_as_workers_join_and_leave],
}
BY_REDIS = {
    "single": [
        redis_is_killed_and_returns_with_an_old_snapshot,
        redis_is_paused,
        redis_is_flushed,
        redis_is_full,
        redis_drops_the_gateways_subscriptions,
    ],
    "sentinel": [sentinel_promotes_a_replica_that_missed_writes],
    "cluster+replicas": [
        a_slot_moves_to_another_primary,
        a_whole_shard_is_down,
        the_cluster_promotes_a_replica_that_missed_writes,
    ],
}


def faults_for(log, redis):
    return ANYWHERE + BY_LOG[log] + BY_REDIS[redis]
