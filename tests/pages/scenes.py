"""Putting results on a board, and reading a table off a page."""

import time
from pathlib import Path

import jwt
from playwright.sync_api import expect

import static
from tests.harness import eventually
from tests.http.calls import rank

STATIC = Path(static.__file__).parent

AWKWARD_NAMES = [
    '<img src=x onerror="document.title=`hit`">',
    "</span><script>alert(1)</script>",
    '=HYPERLINK("x","y")',
    "&lt;b&gt; &amp; {{7*7}}",
]


def report(stack, board, points, **match):
    rank(stack, points, board=board, **match)


def report_awkward_names(stack, board, **match):
    """Each name is also its player's id. They rank in the order of the list."""
    results = {name: {"points": 9 - place, "name": name} for place, name in enumerate(AWKWARD_NAMES)}
    report(stack, board, results, **match)


def viewer_token(stack, board, seconds=3600, **claims):
    return jwt.encode({"exp": int(time.time() + seconds), "boards": [board]} | claims, stack.token_secret, "HS256")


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
