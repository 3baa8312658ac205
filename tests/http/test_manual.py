"""The manual's tables against the code's."""

import re
from pathlib import Path

from gateway.http.routes import ROUTES
from gateway.statuses import ERRORS

MANUAL = (Path(__file__).parents[2] / "docs" / "http.md").read_text()


def test_the_manual_lists_each_error_with_its_status():
    listed = re.findall(r"^\| (\d{3}) \| `(\w+)` \|", MANUAL, re.MULTILINE)
    assert sorted((code, int(status)) for status, code in listed) == sorted((code, ERRORS[code][0]) for code in ERRORS)


def test_the_manual_lists_each_route_with_its_key():
    listed = re.findall(r"^\| `([A-Z]+) (/[^`]*)` \| (\w+) \|", MANUAL, re.MULTILINE)
    assert sorted(listed) == sorted(
        (route.method, route.path, route.role.replace("public", "none")) for route in ROUTES
    )
