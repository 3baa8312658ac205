"""The Unity package's layout, and the npm package as a project that has installed it sees it."""

import json
import re
import subprocess
import tomllib
from pathlib import Path

from tests.clients.toolchains import ROOT, RUNTIME, run

UNITY = RUNTIME.parent
NPM = ROOT / "clients" / "javascript"


def test_every_file_of_the_unity_package_has_a_meta_file_with_a_guid_of_its_own():
    # Unity skips names that start with a dot, and in a package from git it ignores a file without a .meta.
    paths = {path for path in UNITY.rglob("*") if not path.name.startswith(".")}
    metas = {path for path in paths if path.suffix == ".meta"}
    assert {Path(f"{path}.meta") for path in paths - metas} == metas
    guids = {re.search(r"^guid: ([0-9a-f]{32})$", meta.read_text(), re.MULTILINE)[1] for meta in metas}
    assert len(guids) == len(metas) > 0


def test_the_csharp_client_uses_no_reflection():
    reflection = re.compile(r"Reflection|Activator|\bdynamic\b|GetType\(|typeof\(|Serializ|Expressions\.|System\.Linq")
    sources = list(RUNTIME.glob("*.cs"))
    assert sources
    assert [source.name for source in sources if reflection.search(source.read_text())] == []


def test_both_packages_have_rankcasts_version_and_no_dependencies():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    for folder in (UNITY, NPM):
        manifest = json.loads((folder / "package.json").read_text())
        assert (manifest["version"], manifest.get("dependencies")) == (version, None)


def test_the_npm_package_exports_what_the_script_does_and_leaves_no_global(program, npm_project):
    def exported(kind, loading):
        script = f"{loading}; console.log(JSON.stringify([Object.keys(client).sort(), typeof Rankcast]))"
        return json.loads(run(program("node"), f"--input-type={kind}", "--eval", script, cwd=npm_project()))

    expected = exported("commonjs", f"const client = require({json.dumps(str(ROOT / 'static' / 'rankcast.js'))})")
    assert "connect" in expected[0] and expected[1] == "undefined"
    assert exported("module", "import * as client from 'rankcast'") == expected
    assert exported("commonjs", "const client = require('rankcast')") == expected


def test_the_npm_readmes_example_prints_the_top(program, npm_project, stack, season):
    match = {"match_id": season, "results": [{"player_id": season, "points": 1000}]}
    stack.reporter.post("/v1/scores?wait=true", json=match).raise_for_status()
    example = re.search(r"```js\n(.*?)```", (NPM / "README.md").read_text(), re.DOTALL)[1]
    command = [program("node"), "--input-type=module", "--eval", example.replace("http://127.0.0.1:8000", stack.url)]
    with subprocess.Popen(command, cwd=npm_project(), stdout=subprocess.PIPE, text=True) as node:
        try:
            assert any(season in line for line in node.stdout)
        finally:
            node.kill()
