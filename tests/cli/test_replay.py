import subprocess
import time

from rankcast.runtime.process import rankcast_command


def test_each_match_is_ranked_whole_before_the_next_is_due(stack, results, season, scores):
    path = results("m1,ada,1", "m2,ada,10", "m1,bob,2")
    command = rankcast_command("replay", path, "--season", season, "--max-gap", "600")
    with subprocess.Popen(command, env=stack.env, stdout=subprocess.PIPE, text=True) as replay:
        try:
            assert replay.stdout.readline() == f"1/2 {season}-m1: 2 results\n"
            assert scores() == {"ada": 1, "bob": 2}
        finally:
            replay.kill()


def test_speed_divides_the_real_gaps_and_now_moves_the_results_to_today(stack, admin, results, season):
    rows = [f"m{n},{season},{n},2020-01-01T00:0{n}:00Z" for n in range(3)]
    path = results(*rows, header="match_id,player_id,points,occurred_at")
    started = time.monotonic()
    stack.cli("replay", path, "--board", "ladder", "--max-gap", "600", "--speed", "100", "--now", check=True)
    assert time.monotonic() - started >= 1.2
    assert admin.player("ladder", season).score == 3
    assert admin.top("ladder:2020-01") == []
