"""An ordinary user installs Rankcast outside the checkout, and runs the demo. This uses the package registries."""

import os
import pwd
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from rankcast.runtime.process import Account, is_alive, run_as
from tests.harness import eventually, free_port
from tests.harness.servers import short_folder
from tests.harness.serving import Serving
from tests.harness.stack import clean_environment

CHECKOUT = Path(__file__).parent.parent.parent
NOT_SOURCE = shutil.ignore_patterns(".git", ".venv", ".rankcast", ".hypothesis", ".*_cache", "__pycache__", "dist")


class User:
    """Whoever runs the tests, or `nobody` in place of root, with a new and empty home."""

    def __init__(self, home):
        nobody = pwd.getpwnam("nobody")
        self.account = Account(nobody.pw_uid, nobody.pw_gid) if os.geteuid() == 0 else None
        self.home, self.bin = home, home / "venv" / "bin"
        self.env = {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache"), "RANKCAST_CACHE_DIR": ""}
        self.env["PATH"] = os.defpath  # without a Redis or a PostgreSQL that the developer installed
        shutil.copytree(CHECKOUT, home / "source", ignore=NOT_SOURCE)
        if self.account:
            for path in (home, *home.rglob("*")):
                os.chown(path, *self.account, follow_symlinks=False)

    def run(self, *command):
        env = clean_environment() | self.env
        done = subprocess.run(command, cwd=self.home, env=env, capture_output=True, text=True, **run_as(self.account))
        assert done.returncode == 0, done.stdout + done.stderr

    def pip(self, *arguments):
        self.run(self.bin / "pip", *arguments)


@pytest.fixture(scope="module")
def user():
    with short_folder() as home:
        user = User(home)
        user.run("/usr/bin/python3" if user.account else sys.executable, "-m", "venv", "venv")
        yield user


def test_the_demo_runs_from_a_wheel(user):
    user.pip("wheel", "--no-deps", "./source")
    user.pip("install", "--no-compile", "-c", "source/.ci/constraints.txt", *user.home.glob("rankcast-*.whl"))
    watch_the_demo(user)


def test_the_demo_runs_from_a_git_url(user, program):
    git = [program("git"), "-C", "source", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Everything"]):
        user.run(*git, *step)
    user.pip("uninstall", "-y", "rankcast")
    user.pip("install", "--no-compile", "-c", "source/.ci/constraints.txt", f"git+file://{user.home}/source")
    watch_the_demo(user)


def test_the_readme_runs_the_demo_in_one_line(user):
    line = re.search(r"```sh\n(.*)\n", (CHECKOUT / "README.md").read_text())[1]
    preparation, _, last = line.rpartition(" && ")
    program, command = last.split()
    user.run("bash", "-c", f'cd source && PATH="{user.bin}:$PATH" && {preparation}')
    watch_the_demo(user, user.home / "source" / program, command)


def watch_the_demo(user, program=None, command="demo"):
    # Nothing listens there: the demo must keep to its own stores.
    env = user.env | {"RANKCAST_REDIS_URL": f"redis://127.0.0.1:{free_port()}"}
    demo = Serving(user.home, command, env=env, program=program or user.bin / "rankcast", account=user.account)
    with demo, httpx.Client(base_url=demo.url) as browser:
        for page in ("/", "/overlay", "/console"):
            html = browser.get(page).raise_for_status()
            assets = re.findall(r'(?:src|href)="([^"]+\.(?:js|css))"', html.text)
            assert assets
            for asset in assets:
                browser.get(html.url.join(asset)).raise_for_status()

        first = browser.get("/v1/leaderboards/arena/top?limit=200").json()
        assert len(first) > 50
        assert not all(row["name"].isascii() for row in first)
        eventually(lambda: browser.get("/v1/leaderboards/arena/top?limit=200").json() != first)
        assert "Ember Owls" in [row["name"] for row in browser.get("/v1/leaderboards/teams/top?limit=20").json()]

        key_file = Path(re.search(r"cat (\S+)", demo.output)[1])
        browser.get(
            "/v1/status", headers={"Authorization": f"Bearer {key_file.read_text().strip()}"}
        ).raise_for_status()
        family = demo.family()
        assert demo.stop() == 0
    assert not any(map(is_alive, family))
    assert not key_file.parent.exists()
