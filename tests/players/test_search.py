"""Search against the whole table as its caller reads it: with the index of names and without."""

import random

import pytest

from boards.names import search_form
from gateway.views.search import SMALL
from tests.harness import eventually
from tests.http.calls import assert_refused, operate, rank

SYLLABLES = ["an", "An", "ÄN", "na", "ña", "Ło", "lo", "ß", "ss", "李", "%", "_", " b"]
SIZES = pytest.mark.parametrize("size", [40, SMALL + 100], ids=["small", "large"])


def search(client, leaderboard, name, **query):
    answer = client.get(f"/v1/leaderboards/{leaderboard}/search", params={"name": name} | query)
    assert answer.status_code == 200, answer.text
    return answer.json()


def names_found(client, leaderboard, name):
    return [row["name"] for row in search(client, leaderboard, name)]


def expected(client, leaderboard, name, **query):
    rows = []
    for offset in (0, 1000):
        rows += client.get(
            f"/v1/leaderboards/{leaderboard}/top", params={"limit": 1000, "offset": offset} | query
        ).json()
    matching = [row for row in rows if search_form(row["name"]).startswith(search_form(name))]
    first = sorted(matching, key=lambda row: (search_form(row["name"]), row["player_id"]))[:20]
    return sorted(first, key=lambda row: (search_form(row["name"]), row["rank"]))


def fill(stack, size, season, board="cup"):
    rank(stack, {f"0-{number}": number for number in range(size)}, board=board, season=season)


def recorded(stack):
    """A comparison is answered once the ledger has everything."""
    nothing = {"match_id": "none", "results": [{"player_id": "none", "points": 0}]}
    eventually(lambda: stack.admin.post("/v1/scores/compare", json=nothing).status_code == 200)


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("Łukasz MÜLLER", "lukasz muller"),
        ("Mu\u0308ller", "muller"),
        ("Straße", "strasse"),
        ("İlkay Yıldız", "ilkay yildiz"),  # noqa: RUF001
        ("Søren Ægir", "soren aegir"),
        ("\uff21\uff24\uff21", "ada"),
        ("ΆΡΗΣ", "αρησ"),
        ("Nguyễn", "nguyen"),
        ("李明", "李明"),
    ],
)
def test_names_are_compared_without_case_and_accents(name, form):
    assert search_form(name) == form


@SIZES
def test_a_search_gives_the_first_twenty_names_of_the_table_with_their_ranks(stack, season, size):
    dice = random.Random(size)

    def some_name():
        return "".join(dice.choices(SYLLABLES, k=dice.randint(1, 3))).strip()

    def result():
        named = {"name": some_name()} if dice.random() < 0.8 else {}
        return {"points": dice.randint(0, 50), "country": dice.choice(["FR", "FR", "DE"])} | named

    ids = [f"{dice.choice(['An', 'x'])}{number}-{season}" for number in range(size)]
    rank(stack, {player: result() for player in ids}, season=season)
    rank(stack, {player: result() for player in ids[::3]}, season=season)  # most of these take a new name
    rank(stack, {f"elsewhere{number}": result() for number in range(300)}, season=f"{season}-other")
    recorded(stack)
    for name in [*map(str.strip, SYLLABLES), "a", "AN1", "x2", "anan", "sslo", "nobody"]:
        assert search(stack.http, f"cup:{season}", name) == expected(stack.http, f"cup:{season}", name), name
    assert len(search(stack.http, f"cup:{season}", "an")) >= min(size // 8, 20)
    for country in ("FR", "DE"):
        found = search(stack.http, f"cup:{season}", "lo", country=country)
        assert found == expected(stack.http, f"cup:{season}", "lo", country=country)
    operate(stack, "POST", f"/v1/leaderboards/cup:{season}/close")
    assert search(stack.http, f"cup:{season}", "an") == expected(stack.http, f"cup:{season}", "an")


def test_a_name_is_found_behind_any_number_of_like_names_on_other_leaderboards(stack, season):
    fill(stack, SMALL + 1, season)
    rank(stack, {f"twin{number}": {"points": 1, "name": f"Zed {number}"} for number in range(2000)}, season="twins")
    rank(stack, {"last": {"points": 1, "name": "Zed z"}}, season=season)
    recorded(stack)
    assert names_found(stack.http, f"cup:{season}", "zed") == ["Zed z"]


def test_teams_are_found_by_name_or_id_and_never_mixed_with_players(stack, season):
    teams = {f"m{number}": {"points": 1, "team_id": f"Team{number}"} for number in range(SMALL + 1)}
    rank(stack, teams | {"Team7x": {"points": 1, "team_id": "t", "team_name": "Team700 United"}}, season=season)
    recorded(stack)
    assert names_found(stack.http, f"clubs:{season}", "team700") == ["Team700", "Team700 United"]
    assert names_found(stack.http, f"cup:{season}", "team") == ["Team7x"]


@SIZES
def test_a_search_shows_nothing_that_the_table_hides(stack, season, size):
    table = f"show:{season}"
    fill(stack, size, season, "show")
    named = {f"{role}-{season}": {"points": 1, "name": f"Q {role}"} for role in ("banned", "erased", "renamed")}
    rank(stack, named, board="show", season=season)
    rank(stack, {season: {"points": 1, "name": "Q voided"}}, board="show", season=season, match_id=season)
    operate(stack, "PUT", f"/v1/players/banned-{season}/ban")
    operate(stack, "DELETE", f"/v1/players/erased-{season}")
    assert stack.sql("SELECT * FROM names WHERE player_id = $1", f"erased-{season}") == []
    operate(stack, "POST", f"/v1/leaderboards/{table}/freeze")
    try:
        hidden = {f"renamed-{season}": {"points": 1, "name": "Q secret"}, f"Q new-{season}": 1}
        rank(stack, hidden, board="show", season=season)
        operate(stack, "DELETE", f"/v1/boards/show/matches/{season}")
        for board in ("vault", "late"):
            rank(stack, {"0-1": {"points": 1, "name": f"Q on {board}"}}, board=board, season=season)
        recorded(stack)
        assert names_found(stack.http, table, "q") == ["Q renamed", "Q voided"]
        assert names_found(stack.admin, table, "q") == [f"Q new-{season}", "Q secret"]
        assert names_found(stack.http, f"late:{season}", "q") == []
        assert names_found(stack.admin, f"late:{season}", "q") == ["Q on late"]
        assert_refused(stack.http.get(f"/v1/leaderboards/vault:{season}/search?name=q"), 401, "unauthorized")
    finally:
        operate(stack, "POST", f"/v1/leaderboards/{table}/unfreeze")
    assert names_found(stack.http, table, "q") == [f"Q new-{season}", "Q secret"]


def test_a_delayed_board_is_searched_by_the_names_that_it_still_shows(stack, season):
    table = f"brief:{season}"
    fill(stack, SMALL + 1, season, "brief")
    stack.reporter.put(f"/v1/players/{season}", json={"name": "W before"})
    rank(stack, {season: 1}, board="brief", season=season)
    eventually(lambda: names_found(stack.http, table, "w ") == ["W before"], interval=0.1)
    stack.reporter.put(f"/v1/players/{season}", json={"name": "W after"})
    recorded(stack)

    def renamed():
        found = names_found(stack.http, table, "w ")
        seen.append(found)
        return found == ["W after"]

    seen = []
    eventually(renamed, interval=0.1)
    assert seen[0] == ["W before"]
    assert seen.count([]) <= 1  # a search that the very moment of the change cuts in two


@pytest.mark.parametrize("query", ["", "?name=", "?name=%00", "?name=%CC%81", "?name=" + "x" * 257, "?name=a&group=b"])
def test_a_search_without_a_usable_name_is_refused(stack, query):
    assert_refused(stack.http.get(f"/v1/leaderboards/cup/search{query}"), 400, "invalid_request")


def test_players_from_before_the_index_are_indexed_when_the_ledger_worker_starts(stack):
    rank(stack, {"Earlier": 1, "named": {"points": 1, "name": "Ann"}})
    recorded(stack)
    current = "SELECT name, player_id FROM names WHERE retired_at IS NULL ORDER BY 1, 2"
    indexed = [tuple(row) for row in stack.sql(current)]
    assert {("earlier", "Earlier"), ("ann", "named")} <= set(indexed)
    stack["ledger"].stop()
    stack.sql("WITH emptied AS (DELETE FROM names) INSERT INTO names_backlog VALUES ('')")
    stack["ledger"].start()
    eventually(lambda: stack.sql("SELECT * FROM names_backlog") == [])
    assert [tuple(row) for row in stack.sql(current)] == indexed
