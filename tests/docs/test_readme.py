"""The README's test command installs the newest libraries, whatever they have come to warn of."""

import subprocess
import sys
from pathlib import Path

SETTINGS = Path(__file__).parents[2] / "pyproject.toml"
TESTS = """
import warnings

def library_call(category):
    warnings.warn("this will change", category, stacklevel=2)

def test_deprecation():
    library_call(DeprecationWarning)

def test_advice():
    library_call(UserWarning)

def test_leaked_file():
    open(__file__)

def test_forgotten_await():
    async def work(): ...
    work()
"""


def test_a_librarys_warning_fails_no_test_but_our_own_mistakes_do(tmp_path):
    (tmp_path / "test_warnings.py").write_text(TESTS)
    command = [sys.executable, "-m", "pytest", "-c", SETTINGS, "--rootdir=.", "-n0", "-rA", "test_warnings.py"]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    for outcome, test in [
        ("PASSED", "deprecation"),
        ("PASSED", "advice"),
        ("FAILED", "leaked_file"),
        ("FAILED", "forgotten_await"),
    ]:
        assert f"{outcome} test_warnings.py::test_{test}" in output, output
