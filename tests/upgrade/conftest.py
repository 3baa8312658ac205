"""The released code, taken from the repository's history, and the pinned formats."""

import io
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

RELEASE = "ae4793f"
PINNED = Path(__file__).parent / "pinned"
CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def released(program, tmp_path_factory):
    """The variables that make this environment's Python run the released code."""
    archive = subprocess.run([program("git"), "archive", RELEASE], cwd=CHECKOUT, capture_output=True)
    if archive.returncode != 0:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"this checkout lacks the released commit {RELEASE}: {archive.stderr.decode().strip()}")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")

    env = {"PYTHONPATH": str(folder)}
    where = [sys.executable, "-P", "-c", "import rankcast; print(rankcast.__file__)"]
    assert subprocess.check_output(where, env=env, text=True).startswith(str(folder))
    return env


@pytest.fixture
def assert_pinned(tmp_path):
    """`assert_pinned(name, lines)` compares the lines with a file in `pinned/`, and leaves them in `tmp_path`."""

    def compare(name, lines):
        found = "".join(f"{line}\n" for line in lines)
        (tmp_path / name).write_text(found)
        assert (PINNED / name).exists(), f"this version is not pinned yet; see {tmp_path / name}"
        assert found == (PINNED / name).read_text()

    return compare
