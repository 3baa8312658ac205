import pytest

from tests.harness import Stack

CONFIG = """
[boards.cup]
windows = ["named"]
split_by = ["country"]

[boards.clubs]
teams_of = "cup"

[boards.global]
windows = ["monthly", "daily", "all-time"]
decimals = 1

[boards.major]
windows = ["named"]
scoring = "tournament"
count_best = 1
zones = [{ name = "Finals", top = 1 }]

[boards.vault]
windows = ["named"]
private = true

[boards.late]
windows = ["named"]
delay = 600

[boards.brief]
windows = ["named"]
delay = 3

[boards.show]
windows = ["named"]
"""


@pytest.fixture(scope="module")
def stack():
    with Stack(CONFIG) as running:
        yield running
        assert "Traceback" not in running.logs(1000)
