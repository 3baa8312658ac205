"""Putting results on a board, and reading a table off a page."""

import time
from pathlib import Path

import jwt
from playwright.sync_api import expect

import static
from gateway.access import signing_key
from tests.harness import eventually
from tests.http.calls import rank

STATIC = Path(static.__file__).parent

AWKWARD_NAMES = [
    '<img src=x onerror="document.title=`hit`">',
    "</span><script>alert(1)</script>",
    '=HYPERLINK("x","y")',
    "&lt;b&gt; &amp; {{7*7}}",
]

LONG_NAMES = ["Natus Vincere Junior", "Michael Schumacher", "Borussia Mönchengladbach", "Bo", "Wolfgang von Trips"]
LONG_STATS = ["wins", "eliminations", "damage_dealt", "goal_difference", "headshots", "revives"]
SCREENS = [(390, 844), (965, 700), (1280, 720), (1920, 1080)]


def report(stack, board, points, **match):
    rank(stack, points, board=board, **match)


def report_awkward_names(stack, board, **match):
    """Each name is also its player's id. They rank in the order of the list."""
    results = {name: {"points": 9 - place, "name": name} for place, name in enumerate(AWKWARD_NAMES)}
    report(stack, board, results, **match)


def viewer_token(stack, board, seconds=3600, **claims):
    claims |= {"exp": int(time.time() + seconds), "boards": [board]}
    return jwt.encode(claims, signing_key(stack.token_secret), "HS256")


def lines(page, table="#table"):
    """What a viewer can see of each row, as "rank name score"."""
    return page.locator(f"{table} .row").evaluate_all(
        """(rows) => rows.filter((row) => row.checkVisibility()).map((row) =>
             [".place", ".name", ".score"].map((part) => row.querySelector(part).textContent).join(" "))"""
    )


def expect_lines(page, wanted, table="#table"):
    def shown():
        assert (seen := lines(page, table)) == wanted, f"the table has {seen}, not {wanted}"

    eventually(shown, interval=0.05)


def expect_status(page, text, badge="#status"):
    expect(page.locator(badge)).to_have_text(text)


def record_glides(page):
    """From now on, `glides` in the page lists the players whose rows were animated to a new place."""
    page.evaluate(
        """() => {
          window.glides = [];
          const animate = Element.prototype.animate;
          Element.prototype.animate = function (frames, options) {
            if (frames[0].transform) glides.push(this.dataset.player);
            return animate.call(this, frames, options);
          };
        }"""
    )


# A Range measures the letters themselves, whatever box clips them.
_CUT_TEXT = """(selector) => [...document.querySelectorAll(selector)].filter((part) => {
  const letters = document.createRange();
  letters.selectNodeContents(part);
  const text = letters.getBoundingClientRect();
  const clips = [];
  for (let box = part; box !== document.body; box = box.parentElement) {
    if (box === part || getComputedStyle(box).overflowX !== "visible") clips.push(box.getBoundingClientRect());
  }
  const hides = (clip) => text.left < clip.left - 1 || text.right > clip.right + 1 || text.bottom > clip.bottom + 3;
  return !text.width || text.left < 0 || text.right > innerWidth || clips.some(hides);
}).map((part) => part.textContent)"""

_CROWDED = """(table) => [...document.querySelectorAll(`${table} :is(.head, .row)`)].flatMap((line) => {
  const parts = [...line.querySelectorAll(".place, .name, .stat span, .score, .head > div > span")];
  const shown = parts.filter((part) => part.getClientRects().length);
  const box = (part) => part.getBoundingClientRect();
  const touching = shown.filter((part, index) => index && box(part).left < box(shown[index - 1]).right + 1);
  return touching.map((part) => part.textContent);
})"""


def expect_whole(page, selector):
    """Waits until every letter of these elements, of which there must be some, is inside its box and on screen."""
    eventually(lambda: _assert_whole(page, selector) or True)


def expect_readable(page, table="#table"):
    """Waits until every name and score is whole, and no heading or cell runs into the next."""

    def readable():
        _assert_whole(page, f"{table} .name")
        _assert_whole(page, f"{table} .score")
        crowded = page.evaluate(_CROWDED, table)
        assert crowded == [], f"{crowded} run into what stands before them"

    eventually(readable)


def _assert_whole(page, selector):
    assert page.evaluate("(selector) => document.querySelectorAll(selector).length", selector), f"no {selector}"
    cut = page.evaluate(_CUT_TEXT, selector)
    assert cut == [], f"{cut} cannot be read whole"


def table_order(page, table="#table"):
    """The players' ids, with each cut line's text in its place."""
    parts = page.locator(f"{table} .rows > *")
    return parts.evaluate_all("(parts) => parts.map((part) => part.dataset.player ?? part.textContent)")


def headings(page, table="#table"):
    return page.locator(f"{table} .head > div:visible").all_text_contents()


def report_long_names(stack, board, **match):
    """For a board with the six tie-breakers of LONG_STATS. They rank in the order of LONG_NAMES."""
    results = {}
    for place, name in enumerate(LONG_NAMES):
        stats = dict(zip(LONG_STATS, [14 - place, 231, 48_250, 9, 112, 3], strict=True))
        results[f"p{place}"] = {"points": 18_400 - 90 * place, "name": name, "country": "DE", "tie_breakers": stats}
    report(stack, board, results, **match)
