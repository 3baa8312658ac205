"""`rankcast.toml` seeds the stored boards, which are the truth."""

from tests.harness import eventually
from tests.model.api import await_ranked, await_scores, await_status, change, match, read, report, scores, send, view

CUP = '[boards.cup]\nwindows = ["named"]\n'
SIDE = '[boards.side]\nwindows = ["named"]\n'


def restart_with(stack, config):
    stack.config.write_text(config)
    stack["ledger"].stop()
    stack["ledger"].start()
    await_ranked(stack)


def test_rebuild_and_verify_go_by_the_stored_boards_where_there_is_no_file(start_stack, tmp_path):
    stack = start_stack(CUP)
    report(stack, match("cup", "1", {"ada": 5}))
    del stack.env["RANKCAST_CONFIG"]
    for command in ("rebuild", "verify"):
        done = stack.cli(command, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
    report(stack, match("cup", "2", {"ada": 1}))
    await_scores(stack, "cup", [("ada", 6)])


def test_a_board_that_leaves_the_file_is_hidden_and_comes_back_whole_and_right(start_stack):
    stack = start_stack(CUP + SIDE)
    played = {"ada": 3, "cheat": 9, "gone": 5}
    report(stack, match("side", "open", played), match("side", "closed", played, season="past"))
    change(stack, "POST", view("side:past", "close", wait="true"))

    restart_with(stack, CUP)
    eventually(lambda: stack.http.get(view("side", "top")).status_code == 404)
    assert send(stack, "POST", "/v1/scores", match("side", "refused", played)).status_code == 404
    assert [each["board"] for each in read(stack.http, "/v1/boards")] == ["cup"]
    change(stack, "PUT", "/v1/players/cheat/ban")
    change(stack, "DELETE", "/v1/players/gone?wait=true")
    assert stack.cli("rebuild").returncode == 0

    restart_with(stack, CUP + SIDE)
    await_status(stack, "side:past", "final")
    assert scores(stack, "side") == scores(stack, "side:past") == [("ada", 3)]


def test_a_restart_takes_only_what_changed_in_the_file(start_stack):
    stack = start_stack(CUP)
    change(stack, "PATCH", "/v1/boards/cup", {"season": "summer"})
    change(stack, "PUT", "/v1/boards/made", {})
    restart_with(stack, CUP + 'title = "The Cup"')
    eventually(lambda: read(stack.http, "/v1/boards/cup")["title"] == "The Cup")
    assert read(stack.http, "/v1/boards/cup")["season"] == "summer"
    assert [each["board"] for each in read(stack.http, "/v1/boards")] == ["cup", "made"]


def test_a_rolling_restart_does_not_flip_between_two_files_and_roles_with_the_old_one_follow(start_stack):
    stack = start_stack(CUP)
    (newer := stack.folder / "newer.toml").write_text(CUP + SIDE)
    stack.add("ledger", env={"RANKCAST_CONFIG": str(newer)}).start()
    eventually(lambda: send(stack, "POST", "/v1/scores", match("side", "m", {"ada": 1})).is_success)
    for role in ("ledger", "apply", "gateway"):
        stack[role].stop()
        stack[role].start()
    stack.wait_ready()
    await_ranked(stack)
    assert scores(stack, "side") == [("ada", 1)]
