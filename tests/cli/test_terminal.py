"""What the commands show on a real terminal."""

import os
import pty
import select
import signal
import subprocess
from contextlib import contextmanager
from functools import partial

from rankcast.client import Match, Result
from rankcast.runtime.process import rankcast_command
from tests.harness import eventually


@contextmanager
def terminal(stack, *arguments):
    """Gives the process, and a function that returns all that it has written so far."""
    screen, tty = pty.openpty()
    written = bytearray()

    def shown():
        while select.select([screen], [], [], 0)[0]:
            written.extend(os.read(screen, 65536))
        return written.decode(errors="replace")

    env = stack.env | {"TERM": "xterm", "COLUMNS": "100", "LINES": "40"}
    # Tests that a shell runs in the background ignore SIGINT, and a child would inherit that.
    heed_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    command = rankcast_command(*arguments)
    with subprocess.Popen(command, env=env, stdin=tty, stdout=tty, stderr=tty, preexec_fn=heed_ctrl_c) as process:
        try:
            yield process, shown
        finally:
            process.kill()
            os.close(tty)
            os.close(screen)


def test_watch_follows_results_keeps_names_as_text_and_ends_on_ctrl_c(stack, admin, season):
    name = "[red]x[/blue] :smile:\u202e"
    with terminal(stack, "watch", f"cup:{season}") as (process, shown):
        eventually(lambda: "No results yet." in shown())
        admin.report(Match(season, [Result(season, "1234.5", name=name)], season=season))
        eventually(lambda: "1,234.5" in shown())
        assert "[red]x[/blue] :smile:\ufffd" in shown()
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 0
        assert "\x1b[?25h" in shown(), "the cursor is shown again"


def test_watch_follows_a_player_who_is_overtaken(stack, admin, season):
    with terminal(stack, "watch", f"cup:{season}", "--player", "ada") as (_, shown):
        eventually(lambda: "ada has no standing yet." in shown())
        admin.report(Match(f"{season}-1", [Result("ada", 1)], season=season))
        eventually(lambda: "1 of 1" in shown())
        admin.report(Match(f"{season}-2", [Result("bob", 2)], season=season))
        eventually(lambda: "2 of 2" in shown())


def test_watch_exits_2_for_an_unknown_board_and_prints_no_escape_from_it(stack):
    done = stack.cli("watch", "\x1b[2J:2026-10")
    assert done.returncode == 2
    assert "does not exist" in done.stderr
    assert "\x1b" not in done.stdout + done.stderr


def test_import_shows_its_progress(stack, results, season):
    with terminal(stack, "import", results("m,ada,1", "m,bob,2"), "--season", season) as (process, shown):
        eventually(lambda: "all new" in shown())
        assert process.wait(10) == 0
        assert "Reporting" in shown()
        assert "/2" in shown()
