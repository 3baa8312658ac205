import pytest

from rankcast.client import Client
from tests.harness import Stack

CONFIG = """
[boards.cup]
windows = ["named"]
decimals = 1
tie_breakers = ["-faults"]
split_by = ["group"]

[boards.teams]
teams_of = "cup"

[boards.ladder]
max_total = 100

[boards.arcade]
windows = ["all-time", "weekly"]

[boards.checked]
review_above = 100

[boards.delayed]
windows = ["named"]
delay = 600

[boards.series]
windows = ["named"]
scoring = "tournament"
points = { placement = [5, 3], kills = 1 }
count_best = 1

[boards.ranked]
windows = ["scheduled"]
schedule = { start = "2020-01-06T10:00:00", every = "6w" }
league = { size = 5, tiers = ["bronze", "gold"], promote = 1, relegate = 1 }

[boards.secret]
windows = ["named"]
private = true
"""


@pytest.fixture(scope="package")
def stack():
    with Stack(CONFIG) as stack:
        yield stack


@pytest.fixture
def admin(stack):
    with Client(stack.url, stack.admin_key) as client:
        yield client


@pytest.fixture
def results(tmp_path, season):
    """Writes rows to a CSV file. Each row's match id gets the season in front."""

    def write(*rows, header="match_id,player_id,points"):
        path = tmp_path / "results.csv"
        path.write_text("\n".join([header, *(f"{season}-{row}" for row in rows)]), "utf-8")
        return path

    return write


@pytest.fixture
def scores(admin, season):
    return lambda: {row.player_id: row.score for page in admin.pages(f"cup:{season}") for row in page.rows}
