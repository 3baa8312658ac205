import tomllib
from decimal import Decimal

import pytest

from tests.harness import Stack, eventually

CONFIG = """
[boards.cup]
title = "Zoë's \\"cup\\""
windows = ["named"]
decimals = 2
max_points = 9007199254740993.01

[boards.plain]
decimals = 1
points = { placement = [2.5, 1], kills = 0.5 }
zones = [{ name = "Up", top = 2 }, { name = "Out", bottom = 1 }]
"""


@pytest.fixture(scope="module")
def stack():
    with Stack(CONFIG) as stack:
        yield stack


def parsed(text):
    return tomllib.loads(text, parse_float=Decimal)


def test_apply_prints_what_changed_and_show_prints_what_is_stored(stack, tmp_path):
    def apply(text, *options):
        (tmp_path / "new.toml").write_text(text, "utf-8")
        return stack.cli("boards", "apply", "--config", tmp_path / "new.toml", *options)

    def shown():
        return stack.cli("boards", "show", text=False, check=True, env={"LC_ALL": "C"}).stdout.decode()

    assert parsed(shown()) == parsed(CONFIG)
    assert apply(shown()).stdout == "Nothing changed.\n"

    report = {"match_id": "m", "results": [{"player_id": "a", "points": 1}]}
    stack.reporter.post("/v1/scores?wait=true", json=report).raise_for_status()
    changed = CONFIG.replace("decimals = 2", 'decimals = 2\norder = "lowest"').replace("plain", "other")
    refused = apply(changed)
    assert (refused.returncode, "--rebuild" in refused.stderr) == (1, True), refused.stderr
    lines = apply(changed, "--rebuild").stdout.splitlines()
    assert sorted(line.partition(":")[0] for line in lines) == ["changed cup", "hidden plain", "made other"]
    assert "changed cup: order" in lines
    eventually(lambda: parsed(shown()) == parsed(changed))


def test_a_wrong_file_or_none_exits_2_with_the_cause(stack, tmp_path):
    done = stack.cli("boards", "apply", cwd=tmp_path, env={"RANKCAST_CONFIG": ""})
    assert (done.returncode, "--config" in done.stderr) == (2, True), done.stderr
    (tmp_path / "wrong.toml").write_text("[boards.cup]\ndecimal = 1\n")
    done = stack.cli("boards", "apply", "--config", tmp_path / "wrong.toml")
    assert (done.returncode, "did you mean `decimals`" in done.stderr) == (2, True), done.stderr
