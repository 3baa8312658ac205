"""Every fault, with a real Kafka broker."""

import pytest

from tests.faults.catalogue import faults_for
from tests.faults.trial import trial_on


@pytest.fixture(scope="module")
def trial():
    with trial_on("kafka") as trial:
        yield trial


@pytest.mark.parametrize("fault", faults_for("kafka", "single"))
def test_on_kafka_nothing_is_lost_or_counted_twice_when(trial, fault):
    trial.run(fault)
