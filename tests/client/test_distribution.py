"""The client as a distribution of its own."""

import importlib.metadata
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

import rankcast.client

PROGRAM = """
import sys
from contextlib import closing
from decimal import Decimal
from typing import assert_type

from rankcast_client import AsyncClient, Client, Match, PlayerView, Receipt, Result, Row, views

async def typed(client: AsyncClient) -> None:
    assert_type(await client.report({}), Receipt)
    async for update in client.subscribe(views.player("cup", "a")):
        assert_type(update.data, PlayerView | None)
    await client.top(1)  # type: ignore[arg-type]

url, key, season = sys.argv[1:]
with Client(url, key) as client, closing(client.subscribe(views.top(f"cup:{season}"))) as updates:
    client.report(Match(season, [Result("a", Decimal("1.5"))], "cup", season), wait=True)
    print(assert_type(next(updates).data, list[Row])[0].score)
"""


def required_by(requirements):
    for requirement in map(Requirement, requirements or ()):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            distribution = importlib.metadata.distribution(requirement.name)
            assert distribution.version in requirement.specifier
            yield distribution
            yield from required_by(distribution.requires)


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """An environment with the client's wheel and what that requires, linked from this one, and nothing else."""
    folder = tmp_path_factory.mktemp("alone")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder]
    subprocess.run(build, cwd=Path(rankcast.client.__file__).parent, check=True, capture_output=True)
    venv.create(folder / "env")
    [packages] = folder.glob("env/lib/*/site-packages")
    [wheel] = folder.glob("rankcast_client-*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(packages)
    [client] = importlib.metadata.distributions(path=[str(packages)])
    assert {Requirement(each).name for each in client.requires} == {"httpx", "msgspec", "websockets"}
    assert client.version == importlib.metadata.version("rankcast")
    for distribution in required_by(client.requires):
        for name in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(distribution.locate_file(name))
    return folder / "env" / "bin" / "python"


def test_it_reports_and_subscribes_without_the_servers_packages(python, stack, season):
    assert subprocess.run([python, "-I", "-c", "import boards"], capture_output=True).returncode == 1
    done = subprocess.run(
        [python, "-I", "-c", PROGRAM, stack.url, stack.report_key, season], capture_output=True, text=True
    )
    assert done.stdout == "1.5\n", done.stderr


def test_a_type_checker_sees_each_methods_arguments_and_answer(python, tmp_path):
    command = [sys.executable, "-m", "mypy", "--strict", "--python-executable", python, "-c", PROGRAM]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_manuals_program_runs(python, stack):
    manual = (Path(__file__).parents[2] / "docs" / "client.md").read_text("utf-8")
    program = manual.partition("```python\n")[2].partition("```")[0]
    done = subprocess.run([python, "-I", "-c", program], env=stack.env, capture_output=True, text=True)
    assert done.stdout == "1\nlive [('Ada', Decimal('30'))]\n", done.stderr
