"""The commands of the README and of the first page, run as a reader would type them."""

import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx
import pytest

from rankcast.runtime.settings import Settings
from tests.harness.serving import Serving

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "start.md").read_text()
MARKDOWN = [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").rglob("*.md")]


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def test_the_first_page_leads_from_an_empty_folder_to_a_corrected_table(tmp_path, program):
    program("curl")
    (config,), (serve, report, read, stream, correct, apply, backup) = blocks(PAGE, "toml"), blocks(PAGE, "sh")
    (tmp_path / "rankcast.toml").write_text(config)
    with Serving(tmp_path, *serve.split()[1:]) as server:
        env = server.env | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

        def start(block):
            script = block.replace("http://127.0.0.1:8000", server.url)
            return subprocess.Popen(["bash", "-ec", script], cwd=tmp_path, env=env, stdout=subprocess.PIPE, text=True)

        def run(block):
            with start(block) as shell:
                output = shell.communicate(timeout=60)[0]
            assert shell.returncode == 0
            return output

        def places(rows):
            return [(row["rank"], row["name"], row["score"]) for row in rows]

        assert places(json.loads(run(report))["standings"]) == [(2, "Ada", 30), (1, "Bo", 300)]
        top, player, british = (json.loads(run(line)) for line in read.splitlines())
        assert places(top) == [(1, "Bo", 300), (2, "Ada", 30)]
        assert places([*player["above"], player]) == places(top)
        assert places(british) == [(1, "Ada", 30)]
        with start(f"exec {stream}") as events:
            first = events.stdout.readline()
            events.terminate()
        assert json.loads(first.removeprefix("data: "))["data"] == top
        assert re.findall(r"^(\d),p_\d,(\w+),(\d+)", run(correct), re.MULTILINE) == [
            ("1", "Ada", "30"),
            ("2", "Bo", "3"),
        ]
        (tmp_path / "rankcast.toml").write_text(config + "[boards.sprint]\n")
        assert "sprint" in run(apply)
        assert httpx.get(f"{server.url}/v1/leaderboards/sprint/top", trust_env=False).json() == []
        run(backup)
        assert zipfile.is_zipfile(tmp_path / "rankcast.zip")
        pages = re.findall(r"<http://127.0.0.1:8000(.*?)>", PAGE)
        assert [httpx.get(server.url + path, trust_env=False).status_code for path in pages] == [200] * 3


def test_the_operating_page_lists_every_setting():
    page = (ROOT / "docs" / "operating.md").read_text()
    assert [name for name in Settings.__struct_fields__ if f"`{name.upper()}`" not in page] == []


@pytest.mark.parametrize("page", MARKDOWN, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], anchor
