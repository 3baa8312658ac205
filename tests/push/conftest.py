import pytest

from tests.harness import Stack

CONFIG = """
[boards.cup]
windows = ["named", "daily"]
split_by = ["country"]

[boards.laps]
windows = ["named"]
scoring = "best"
"""


@pytest.fixture(scope="module")
def stack():
    with Stack(CONFIG) as running:
        yield running
        assert "Traceback" not in running.logs(1000)
