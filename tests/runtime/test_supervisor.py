"""The supervisor, with small scripts for children."""

import re
import subprocess
import sys

import psutil
import pytest

from boards.errors import ConfigError
from rankcast.runtime.process import Child, is_alive
from rankcast.runtime.supervisor import Supervisor
from tests.harness import eventually


def script(folder, name, text, **options):
    """A child that is ready once it has made a file of its own name."""
    return Child(name, ["sh", "-c", text], cwd=folder, ready=lambda pid: (folder / name).exists(), **options)


def test_a_child_that_keeps_dying_is_started_again_ever_more_slowly(tmp_path, caplog):
    with Supervisor() as supervisor:
        supervisor.start([script(tmp_path, "a", "echo >> runs; [ $(wc -l < runs) = 4 ] && touch a && exec sleep 60")])
    assert re.findall(r"again in (\S+) s", caplog.text) == ["0.1", "0.2", "0.4"]


def test_status_2_is_fatal_only_on_a_first_run(tmp_path):
    with pytest.raises(ConfigError, match="a refused"), Supervisor() as supervisor:
        supervisor.start([script(tmp_path, "a", "exit 2")])

    later = "echo >> runs; n=$(wc -l < runs); [ $n -lt 3 ] && exit $n; touch b; exec sleep 60"
    with Supervisor() as supervisor:
        supervisor.start([script(tmp_path, "b", later)])
    assert (tmp_path / "runs").read_text().count("\n") == 3


def test_later_groups_stop_first(tmp_path):
    with Supervisor() as supervisor:
        for name, delay in (("store", 0), ("role", 0.2)):
            text = f"trap 'sleep {delay}; echo {name} >> order; exit' TERM; touch {name}; while :; do sleep 0.05; done"
            supervisor.start([script(tmp_path, name, text)])
    assert (tmp_path / "order").read_text().split() == ["role", "store"]


def test_a_child_that_ignores_the_signal_is_killed_with_its_own_children(tmp_path):
    with Supervisor() as supervisor:
        supervisor.start([script(tmp_path, "a", "trap '' TERM; sleep 60 & echo $! > pid; touch a; wait", grace_s=0.2)])
        grandchild = psutil.Process(int((tmp_path / "pid").read_text()))
    assert not is_alive(grandchild)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, the next supervisor ends what was left")
def test_children_end_when_their_supervisor_is_killed():
    code = "from rankcast.runtime.supervisor import *; supervise([Child('a', ['sh', '-c', 'echo $$; exec sleep 60'])])"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as supervisor:
        child = psutil.Process(int(supervisor.stdout.readline()))
        supervisor.kill()
    eventually(lambda: not is_alive(child))
