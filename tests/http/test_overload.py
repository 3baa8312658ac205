import pytest

from gateway.overload import SHED_AFTER_S, Overload

LONG = SHED_AFTER_S + 1


@pytest.mark.parametrize(
    ("arriving", "applied", "lag_s", "shedding"),
    [
        pytest.param(100, 60, LONG, True, id="outpaced"),
        pytest.param(100, 60, SHED_AFTER_S - 1, False, id="a short burst"),
        pytest.param(100, 0, LONG, False, id="the worker is down"),
        pytest.param(60, 100, LONG, False, id="working off a backlog"),
    ],
)
def test_reports_are_shed_only_while_running_workers_lose_ground(arriving, applied, lag_s, shedding):
    overload = Overload()
    for step in range(10):
        overload.observe(10_000 + arriving * step, applied * step, lag_s)
    assert overload.shedding is shedding


def test_a_worker_that_has_just_come_back_is_given_time_to_show_its_pace():
    overload = Overload()
    for step, applied in enumerate([0] * 10 + [50, 300, 550, 800, 1050]):
        overload.observe(10_000 + 100 * step, applied, LONG)
        assert not overload.shedding
