"""The faults of Redis under Sentinel, and of a Redis Cluster."""

import pytest

from tests.faults.catalogue import BY_REDIS, sentinel_promotes_a_replica_that_missed_writes
from tests.faults.trial import trial_on


@pytest.mark.parametrize("log", ["stream", "kafka"])
def test_what_a_promoted_replica_missed_is_replayed_from_the_log(log):
    with trial_on(log, "sentinel") as trial:
        trial.run(sentinel_promotes_a_replica_that_missed_writes)


@pytest.fixture(scope="module")
def cluster():
    with trial_on("kafka", "cluster+replicas") as trial:
        yield trial


@pytest.mark.parametrize("fault", BY_REDIS["cluster+replicas"])
def test_on_a_cluster_nothing_is_lost_or_counted_twice_when(cluster, fault):
    cluster.run(fault)
