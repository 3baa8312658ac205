"""A hidden result's name and country stay hidden on other boards, and a ban reaches every table."""

import time

import pytest

from tests.harness import Stack, eventually
from tests.model.api import await_ranked, await_scores, await_status, change, match, read, report, scores, view

DELAY_S = 3
CONFIG = f"""
[boards.open]
windows = ["named"]
split_by = ["country"]

[boards.scrims]
windows = ["named"]
private = true

[boards.other-scrims]
windows = ["named"]
private = true

[boards.delayed]
windows = ["named"]
delay = {DELAY_S}

[boards.show]
windows = ["named"]
"""
KNOWN, SECRET = {"name": "Known", "country": "FR"}, {"name": "Secret", "country": "JP"}


@pytest.fixture(scope="module")
def stack():
    with Stack(CONFIG) as running:
        yield running


def play(stack, board, season, profile):
    """The player is named after the season."""
    played = match(board, season, {season: {"points": 1} | profile}, season=season)
    change(stack, "POST", "/v1/scores?wait=true", played)


def profile_on(client, board, season):
    row = read(client, view(f"{board}:{season}", "players", season))
    return {"name": row["name"], "country": row.get("country")}


def test_what_a_private_board_is_told_of_a_player_shows_only_there(stack, season):
    def stays_there():
        assert profile_on(stack.admin, "scrims", season) == SECRET
        assert profile_on(stack.admin, "other-scrims", season) == KNOWN
        assert profile_on(stack.http, "open", season) == KNOWN
        assert read(stack.http, view(f"open:{season}", "splits"))["country"] == ["FR"]

    for board, profile in [("open", KNOWN), ("other-scrims", {}), ("scrims", SECRET)]:
        play(stack, board, season, profile)
    stays_there()
    assert stack.cli("rebuild").returncode == 0
    eventually(stays_there)
    for board in ("open", "scrims"):
        change(stack, "POST", view(f"{board}:{season}", "close", wait="true"))
    stays_there()


def test_what_a_delayed_board_is_told_shows_elsewhere_once_the_delay_has_passed(stack, season):
    play(stack, "open", season, KNOWN)
    sent = time.monotonic()
    play(stack, "delayed", season, SECRET)
    eventually(lambda: profile_on(stack.http, "open", season) != KNOWN, timeout=DELAY_S + 15)
    assert time.monotonic() - sent >= DELAY_S
    assert profile_on(stack.http, "open", season) == SECRET
    assert scores(stack, f"open:{season}", country="JP") == [(season, 1)]


@pytest.mark.parametrize(("method", "path"), [("PUT", "/v1/players/{}/ban"), ("DELETE", "/v1/players/{}")])
def test_a_ban_or_an_erasure_reaches_a_closed_period_while_its_board_is_frozen(stack, season, method, path):
    report(stack, match("show", season, {season: 2, "ada": 1}, season=season))
    change(stack, "POST", view(f"show:{season}", "close"))
    await_status(stack, f"show:{season}", "final")
    change(stack, "POST", view("show", "freeze"))
    try:
        change(stack, "POST", "/v1/boards/show/adjustments", {"adjustment_id": season, "player_id": "ada", "points": 5})
        change(stack, "PUT", f"/v1/boards/show/matches/{season}", match("show", season, {season: 2, "ada": 77}))
        change(stack, method, path.format(season))
        await_ranked(stack)
        await_scores(stack, f"show:{season}", [("ada", 1)])
        assert read(stack.http, view(f"show:{season}", "players", "ada"))["rank"] == 1
    finally:
        change(stack, "POST", view("show", "unfreeze"))
    await_scores(stack, f"show:{season}", [("ada", 77)])
