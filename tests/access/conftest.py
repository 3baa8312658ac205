import pytest

from tests.harness import Stack
from tests.http.calls import rank

CONFIG = """
[boards.open]
windows = ["named"]

[boards.vault]
windows = ["named"]
split_by = ["country"]
private = true

[boards.vault-teams]
teams_of = "vault"

[boards.other]
private = true

[boards.late]
windows = ["named"]
delay = 600
"""


@pytest.fixture(scope="module")
def stack():
    with Stack(CONFIG) as running:
        rank(running, {"x": {"points": 4242, "country": "FR", "team_id": "x"}}, board="vault")
        yield running
