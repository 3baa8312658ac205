"""The main uses of the spectator page and the overlay, in Firefox and Chromium, behind the nginx example over HTTPS."""

import json

import pytest

from tests.conftest import CHROMIUM_FLAGS
from tests.harness import eventually
from tests.harness.certificates import make_certificates
from tests.harness.nginx import start_nginx
from tests.pages.firefox import firefox_page
from tests.pages.scenes import (
    AWKWARD_NAMES,
    LONG_NAMES,
    LONG_STATS,
    SCREENS,
    expect_lines,
    expect_readable,
    lines,
    report,
    report_awkward_names,
    report_long_names,
    viewer_token,
)

CONFIG = f"""
[boards.race]
windows = ["named"]

[boards.cup]
windows = ["named"]
tie_breakers = {json.dumps(LONG_STATS)}

[boards.secret]
windows = ["named"]
private = true
"""


@pytest.fixture(scope="module")
def site(program, stack, tmp_path_factory):
    folder = tmp_path_factory.mktemp("nginx")
    return f"https://127.0.0.1:{start_nginx(program('nginx'), stack, folder, make_certificates(folder))}"


@pytest.fixture(scope="module", params=["firefox", "chromium"])
def page(request, program):
    if request.param == "firefox":
        with firefox_page(program("firefox"), program("geckodriver")) as page:
            yield page
        return
    # Only this flag, and no option of a context, lets a service worker use the test's own certificate.
    flags = [*CHROMIUM_FLAGS, "--ignore-certificate-errors"]
    path = program("chromium", "chromium-browser", "google-chrome")
    with request.getfixturevalue("chromium").browser_type.launch(executable_path=path, args=flags) as browser:
        yield browser.new_page(locale="en-GB")


def expect_texts(page, selector, wanted):
    def shown():
        assert page.locator(selector).evaluate_all("(parts) => parts.map((part) => part.textContent)") == wanted

    eventually(shown)


@pytest.mark.parametrize("path", ["/", "/overlay"])
def test_results_arrive_over_a_websocket_and_move_the_rows_of_a_private_board(stack, site, page, season, path):
    report(stack, "secret", {"ada": 10, "bo": 5}, season=season)
    page.goto(f"{site}{path}?leaderboard=secret:{season}&token={viewer_token(stack, 'secret')}")
    expect_lines(page, ["1 ada 10", "2 bo 5"])
    report(stack, "secret", {"bo": 7}, season=season)
    expect_lines(page, ["1 bo 12", "2 ada 10"])
    expect_texts(page, "#table .arrow.up", ["1"])
    expect_texts(page, "#status", ["Live"])
    polled = "() => performance.getEntriesByType('resource').filter(({ name }) => name.includes('/top')).length"
    assert page.evaluate(polled) == 0


def test_the_overlay_outlasts_a_dead_gateway_and_a_reload_while_nginx_answers_502(stack, site, page, season):
    report(stack, "race", {"a": 2}, season=season)
    page.goto(f"{site}/overlay?leaderboard=race:{season}")
    expect_lines(page, ["1 a 2"])
    page.evaluate("() => navigator.serviceWorker.ready.then(() => true)")
    stack["gateway"].kill()
    try:
        expect_texts(page, "#status", ["Updating"])
        page.reload()
        expect_lines(page, ["1 a 2"])
    finally:
        stack["gateway"].start()
        stack.wait_ready()
    report(stack, "race", {"b": 5}, season=season)
    expect_lines(page, ["1 b 5", "2 a 2"])
    expect_texts(page, "#status", ["Live"])


def test_a_spectator_finds_follows_and_is_shown_a_player_and_a_reload_keeps_the_place(stack, site, page, season):
    results = {f"p{n}": {"points": 500 - n, "name": "Zoë" if n == 160 else f"Player {n}"} for n in range(1, 201)}
    report(stack, "race", results, season=season)
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(f"{site}/?leaderboard=race:{season}")
    eventually(lambda: lines(page) and stack.http.get(f"/v1/leaderboards/race:{season}/search?name=zoe").json())
    page.fill("#query", "zoe")
    page.click("#matches a")
    expect_texts(page, "#follow-name", ["Zoë"])
    page.click("#locate")
    expect_texts(page, "#table .followed .place", ["160"])
    scrolled = eventually(lambda: page.evaluate("() => scrollY"))
    page.reload()
    eventually(lambda: page.evaluate("() => scrollY") == scrolled)


@pytest.mark.parametrize("path", ["/?", "/overlay?", "/overlay?layout=table&stats=6&"])
def test_long_names_are_whole_on_every_screen(stack, site, page, season, path):
    report_long_names(stack, "cup", season=season)
    page.goto(f"{site}{path}leaderboard=cup:{season}")
    expect_texts(page, "#table .name", LONG_NAMES)
    for width, height in SCREENS:
        page.set_viewport_size({"width": width, "height": height})
        expect_readable(page)


def test_names_stay_text(stack, site, page, season):
    report_awkward_names(stack, "race", season=season)
    for path in ("/", "/overlay"):
        page.goto(f"{site}{path}?leaderboard=race:{season}")
        expect_texts(page, "#table .name", AWKWARD_NAMES)
        expect_texts(page, "#table img, #table script", [])
