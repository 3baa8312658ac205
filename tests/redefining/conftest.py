import pytest

from tests.harness import Stack


@pytest.fixture(scope="module")
def stack():
    with Stack("[boards.first]", gateways=2, env={"RANKCAST_PARTITIONS": 4}) as running:
        yield running


@pytest.fixture
def board(season):
    """A name that no other test's board has."""
    return f"b{season}"
