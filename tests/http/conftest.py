import pytest

from tests.harness import Stack

CONFIG = """
[boards.global]
windows = ["monthly", "weekly", "daily", "all-time"]
split_by = ["country"]

[boards.cup]
title = "The Cup"
windows = ["named"]
decimals = 1
tie_breakers = ["wins", "-fouls"]
split_by = ["country", "group", "team_id"]

[boards.clubs]
teams_of = "cup"
"""


@pytest.fixture(scope="module")
def stack():
    with Stack(CONFIG) as running:
        yield running
