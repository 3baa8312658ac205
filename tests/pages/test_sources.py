"""What can be checked without a browser: old Chromium, the type declarations, and no outside resources."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.pages.scenes import STATIC

HERE = Path(__file__).parent
OLDEST_CHROMIUM = "71"


@pytest.fixture
def too_new(program, node_modules):
    def check(files):
        command = [program("node"), HERE / "too_new.cjs", OLDEST_CHROMIUM, *files]
        output = subprocess.check_output(command, env=os.environ | {"NODE_PATH": str(node_modules)})
        return [(Path(file).name, what) for file, what in json.loads(output)]

    return check


def test_the_overlay_uses_nothing_newer_than_chromium_71(too_new):
    page = (STATIC / "overlay.html").read_text()
    files = {STATIC / name for name in re.findall(r'(?:src|href)="\.\./static/([^"]+)"', page)}
    assert STATIC / "rankcast.js" in files
    assert not re.search(r"<style|<script(?! src=)|style=", page), "inline code would escape this check"
    assert too_new(files | set((STATIC / "overlay").iterdir())) == []


def test_the_compatibility_check_catches_each_kind_of_newer_feature(too_new, tmp_path):
    scripts = ["a?.b", "a ?? b", "class A { x = 1 }", "a.replaceAll(b, c)", "a.at(-1)", "a.replaceChildren()"]
    scripts += ["Object.fromEntries(a)", "Promise.any(a)", "structuredClone(a)", "new WeakRef(a)"]
    rules = ["gap: 1px", "inset: 0", "width: clamp(1px, 2vw, 3px)", "width: min(1px, 2vw)", "aspect-ratio: 1"]
    rules += ["height: 1dvh", "overflow: clip", "--x: color-mix(in srgb, red, blue)", "& b { top: 0 }"]
    sheets = [f"a {{ {rule} }}" for rule in rules] + [":is(a) {}", "@layer a {}", "@media (width > 1px) {}"]
    samples = {f"{n}.js": text for n, text in enumerate(scripts)} | {f"{n}.css": text for n, text in enumerate(sheets)}
    for name, text in samples.items():
        (tmp_path / name).write_text(text)
    caught = {name for name, _ in too_new(tmp_path.iterdir())}
    assert [text for name, text in samples.items() if name not in caught] == []


def test_the_type_declarations_accept_right_use_and_refuse_wrong_use(program, node_modules):
    options = ["--noEmit", "--strict", "--target", "es2020", "--module", "preserve", "--lib", "es2020"]
    command = [program("node"), node_modules / "typescript" / "bin" / "tsc", *options, HERE / "typed_use.ts"]
    compiled = subprocess.run(command, capture_output=True, text=True, cwd=HERE)
    assert compiled.returncode == 0, compiled.stdout + compiled.stderr


def test_no_page_loads_anything_from_outside_or_writes_html():
    sources = [file for file in STATIC.rglob("*") if file.suffix in (".html", ".css", ".js")]
    forbidden = re.compile(
        r'(src|href)="(https?:)?//|url\("?(https?:)?//|@import|from "http|innerHTML|outerHTML|insertAdjacentHTML'
    )
    assert sources
    assert [file.name for file in sources if forbidden.search(file.read_text())] == []
