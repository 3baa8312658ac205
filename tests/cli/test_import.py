import collections
import random
from decimal import Decimal

from rankcast.client import Match, Result
from tests.harness import eventually


def run(stack, path, season, *options, status=0, **more):
    done = stack.cli("import", path, "--season", season, *options, **more)
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def test_a_large_shuffled_file_adds_up_to_its_rows(stack, results, season, scores):
    generator = random.Random(1)
    rows = [(match, f"{player:04}", generator.randrange(100)) for match in range(4) for player in range(1500)]
    generator.shuffle(rows)
    path = results(
        *(f"{match},{player},{points},x" for match, player, points in rows), header="match_id,player_id,points,car"
    )
    done = run(stack, path, season, env={"RANKCAST_KEY": stack.report_key})
    totals = collections.Counter()
    for _, player, points in rows:
        totals[player] += points
    assert scores() == dict(totals)
    assert done.stdout == f"6,000 results in 4 matches on cup:{season}: all new.\n"
    assert done.stderr.count("ignoring the columns car") == 1


def test_rows_too_wide_for_one_request_are_sent_in_several(stack, results, season, scores):
    rows = (f"m,{season}-{n},1,https://example.org/{'a' * 1000}" for n in range(1200))
    run(stack, results(*rows, header="match_id,player_id,points,avatar"), season)
    assert len(scores()) == 1200


def test_a_bad_last_row_reports_nothing(stack, results, season, scores):
    path = results(*(f"m{n},ada,1" for n in range(6000)), "last,ada,\x1b[2J")
    done = run(stack, path, season, status=2)
    assert f'{path}, line 6002: points "?[2J" is not a number' in done.stderr
    assert scores() == {}


def test_rows_that_differ_are_listed_and_then_corrected_by_replace(stack, admin, results, season, scores):
    run(stack, results("m1,ada,10", "m1,bob,5", "m2,ada,1", "m2,bob,2"), season)
    path = results("m1,ada,10", "m2,ada,1", "m2,bob,2.0", "m3,cy,7", "m1,bob,50.5")

    listed = run(stack, path, season, status=1).stderr
    assert f'line 6: "bob" in match "{season}-m1"' in listed
    assert "points counted: 5)" in listed
    assert listed.count(", line ") == 1
    assert scores() == {"ada": 11, "bob": 7, "cy": 7}

    assert "admin" in run(stack, path, season, "--replace", status=1, env={"RANKCAST_KEY": stack.report_key}).stderr
    assert "Corrected 1 match." in run(stack, path, season, "--replace").stdout
    assert scores() == {"ada": 11, "bob": Decimal("52.5"), "cy": 7}

    assert "nothing new" in run(stack, path, season).stdout
    run(stack, path, season, "--replace")
    assert [change.reason for change in admin.match_history("cup", f"{season}-m1").changes] == [
        "import --replace results.csv"
    ]
    assert admin.match_history("cup", f"{season}-m2").changes == []


def test_replace_removes_the_results_that_the_file_no_longer_has(stack, results, season, scores):
    run(stack, results("m1,ada,1", "m1,ghost,2", "m2,ada,4", "m2,typo,8"), season)
    assert f'line 2: 2 results count in match "{season}-m1", and the file has 1' in (
        run(stack, results("m1,ada,1"), season).stderr
    )
    assert "Corrected 2 matches." in run(stack, results("m1,ada,1", "m2,ada,4", "m2,bob,8"), season, "--replace").stdout
    assert scores() == {"ada": 5, "bob": 8}


def test_a_voided_match_stays_void_until_it_is_replaced(stack, admin, results, season, scores):
    path = results("m1,ada,1", "m2,ada,2")
    run(stack, path, season)
    admin.void_match("cup", f"{season}-m1", wait=True)
    assert "void" in run(stack, path, season, status=1).stderr
    assert scores() == {"ada": 2}
    run(stack, path, season, "--replace")
    assert scores() == {"ada": 3}


def test_a_match_with_two_times_is_corrected_and_each_result_keeps_its_own(stack, admin, results, season, scores):
    header = "match_id,player_id,points,occurred_at"
    run(stack, results("m,ada,1,2026-01-01", "m,bob,1,2026-01-02", header=header), season)
    run(stack, results("m,ada,1,2026-01-01", "m,bob,2,2026-01-02", header=header), season, "--replace")
    run(stack, results("m,ada,3", "m,bob,2"), season, "--replace")
    entries = admin.match_history("cup", f"{season}-m").results
    days = {entry.player_id: entry.occurred_at.day for entry in entries if entry.status == "counted"}
    assert (days, scores()) == ({"ada": 1, "bob": 2}, {"ada": 3, "bob": 2})

    done = run(stack, results("m,ada,1,2026-01-01", "m,bob,9,2026-01-03", header=header), season, "--replace", status=1)
    assert "cannot be replaced: its rows must all have one occurred_at" in done.stderr
    assert scores() == {"ada": 3, "bob": 2}


def test_an_id_that_another_season_has_is_named_and_never_moved_unasked(stack, admin, results, season, scores):
    run(stack, results("round-1,ada,1"), season)
    finals = f"{season}-finals"
    path = results("round-1,ada,5", "round-1,bob,4", "round-2,cy,3")

    def finalists():
        return {row.player_id: row.score for row in admin.top(f"cup:{finals}")}

    for options in ([], ["--replace"]):
        done = run(stack, path, finals, *options, status=1)
        assert f'line 2: the match id "{season}-round-1" already belongs to cup:{season}\n' in done.stderr
        assert "--match-prefix" in done.stderr
        assert "--replace" not in done.stderr
        assert "nothing new" not in done.stdout
        assert (scores(), finalists()) == ({"ada": 1}, {"cy": 3})

    assert run(stack, path, finals, "--move").stdout.endswith(": 1 match corrected.\n")
    assert (scores(), finalists()) == ({}, {"ada": 5, "bob": 4, "cy": 3})


def test_an_id_of_another_month_is_not_replaced_by_this_months_match(stack, admin, results, season):
    def ladder(*arguments):
        return stack.cli("import", results(f"r1,{season},5"), "--board", "ladder", *arguments)

    assert ladder("--at", "2023-01-10").returncode == 0
    done = ladder("--at", "2023-02-10", "--replace")
    assert (done.returncode, "already belongs to ladder:2023-01" in done.stderr) == (1, True), done.stderr
    assert admin.player("ladder:2023-01", season).score == 5


def test_what_the_server_does_not_count_is_passed_on_and_is_no_failure(stack, admin, results, season):
    header = "match_id,player_id,points,occurred_at"
    stack.cli("import", results("m0,ada,1,2022-03-01", header=header), "--board", "checked", check=True)
    admin.close_period("checked:2022-03", wait=True)
    eventually(lambda: admin.leaderboard("checked:2022-03").status == "final")
    path = results("m1,ada,1,2022-03-02", "m2,ada,500,", "m2,bob,1,", header=header)
    done = stack.cli("import", path, "--board", "checked", env={"RANKCAST_KEY": stack.report_key}, check=True)
    assert f'line 2: "ada" in match "{season}-m1" is not counted: it falls in a closed period' in done.stderr
    assert f'line 3: "ada" in match "{season}-m2" is not counted: it is held for review' in done.stderr
    assert done.stdout.endswith("Not counted: 1 closed, 1 held.\n")
    assert "nothing new" in stack.cli("import", path, "--board", "checked", check=True).stdout
    assert "3 repeat" in stack.cli("replay", path, "--board", "checked", "--speed", "1000", check=True).stdout


def test_a_report_key_can_import_behind_a_delay_twice_without_a_conflict(stack, admin, results, season):
    path = results("m2,zed,1", "m1,abe,1")
    for news in ("all new", "nothing new"):
        assert news in run(stack, path, season, "--board", "delayed", env={"RANKCAST_KEY": stack.report_key}).stdout
    assert [row.player_id for row in admin.top(f"delayed:{season}")] == ["zed", "abe"]
    admin.compare(Match("any", [Result("a", 1)]))  # This returns once the ledger has caught up.
    assert [rejection for rejection in admin.rejected(limit=1000) if rejection.board == "delayed"] == []


def test_a_closed_season_takes_a_repeat_but_nothing_new(stack, admin, results, season, scores):
    run(stack, results("m1,ada,1"), season)
    admin.close_period(f"cup:{season}", wait=True)
    eventually(lambda: admin.leaderboard(f"cup:{season}").status == "final")
    run(stack, results("m1,ada,1"), season)
    assert "closed" in run(stack, results("m2,ada,1"), season, status=1).stderr
    assert scores() == {"ada": 1}


def test_an_import_says_so_if_its_results_are_not_ranked(stack, results, season, scores):
    path = results("m1,ada,1")
    stack["apply"].pause()
    try:
        for _ in ("the run that reports", "a run that finds them stored"):
            assert "not being ranked" in run(stack, path, season, "--retry-for", "0", status=1).stderr
    finally:
        stack["apply"].resume()
    run(stack, path, season)
    assert scores() == {"ada": 1}


def test_a_result_that_would_pass_max_total_is_listed(stack, results, season):
    done = run(stack, results(f"m1,{season},80", f"m2,{season},80"), "2025-01", "--board", "ladder", status=1)
    assert f'line 3: "{season}" in match "{season}-m2"' in done.stderr
    assert "max_total" in done.stderr


def test_a_report_key_can_import_to_a_private_board_twice(stack, admin, results, season):
    for _ in range(2):
        run(stack, results("m,ada,1"), season, "--board", "secret", env={"RANKCAST_KEY": stack.report_key})
    assert admin.player(f"secret:{season}", "ada").score == 1


def test_wrong_usage_exits_2_with_the_cause(stack, results):
    path = results("m,ada,1")
    for options, cause in [
        (["--board", "nope"], "The server lists: cup, teams"),
        (["--board", "teams"], "use that board"),
        (["--board", "ladder", "--season", "spring"], "2026-10"),
        (["--encoding", "hex"], "is unknown"),
        (["--url", "localhost"], "http://"),
    ]:
        done = stack.cli("import", path, *options)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_without_times_an_earlier_match_in_the_file_reached_its_score_first(stack, admin, results, season):
    players = [f"p{n:03}" for n in reversed(range(300))]
    rows = [f"m{player},{player},1" for player in players]
    run(stack, results(*rows[:200]), season)
    for news in ("new results in 100 of them", "nothing new"):
        assert news in run(stack, results(*rows), season).stdout
    admin.report(Match(f"{season}-live", [Result("a", 1)], season=season), wait=True)
    assert [row.player_id for row in admin.top(f"cup:{season}", 1000)] == [*players, "a"]
    assert [rejection for rejection in admin.rejected(limit=1000) if season in (rejection.match_id or "")] == []


def test_import_names_every_leaderboard_that_it_reaches(stack, results, season):
    path = results("m1,ada,1,2024-01-01", "m2,ada,1,2024-02-01", header="match_id,player_id,points,occurred_at")
    said = stack.cli("import", path, "--board", "arcade", check=True).stdout
    assert said == "2 results in 2 matches on arcade:all-time, arcade:2024-W01 and arcade:2024-W05: all new.\n"
    path = results("m1,ada,1,reds", header="match_id,player_id,points,team_id")
    assert f"on cup:{season} and teams:{season}:" in run(stack, path, season).stdout


def test_a_wide_sheet_is_imported_and_replayed_by_the_same_options(stack, admin, tmp_path, season, scores):
    path = tmp_path / "wide.csv"
    path.write_text("Team,Heat,Final\nzed,3,\nabe,,3\nTotal,3,3\n")
    options = ["--column", "player_id=Team", "--matches", "Heat:Final", "--at", "2024-05-06 07:00"]
    run(stack, path, season, *options, "--match-prefix", f"{season}-")
    assert list(scores().items()) == [("zed", 3), ("abe", 3)]
    assert "nothing new" in run(stack, path, season, *options, "--match-prefix", f"{season}-").stdout
    assert (
        admin.match_history("cup", f"{season}-Heat").results[0].occurred_at.isoformat() == "2024-05-06T07:00:00+00:00"
    )
    stack.cli("replay", path, "--season", season, *options, "--match-prefix", f"{season}-again-", check=True)
    assert scores() == {"zed": 6, "abe": 6}


def test_a_files_results_are_the_final_ones_of_a_match_that_was_reported_live(stack, admin, results, season):
    live = [Result("a", stats={"kills": 1}), Result("b", stats={"kills": 4})]
    admin.report(Match(f"{season}-m", live, "series", season, provisional=1), wait=True)
    path = results("m,a,1,2", header="match_id,player_id,placement,kills")
    assert "all new" in run(stack, path, season, "--board", "series").stdout
    assert [(row.player_id, row.score) for row in admin.top(f"series:{season}")] == [("a", 7)]


def test_a_file_without_times_is_meant_for_the_current_scheduled_season(stack, admin, results, season):
    earlier = admin.leaderboard("ranked", ago=1).leaderboard
    admin.reopen_period(earlier, wait=True)
    run(stack, results(f"round-1,{season},1"), earlier.partition(":")[2], "--board", "ranked")
    command = ("import", results(f"round-1,{season},5"), "--board", "ranked")
    assert f"already belongs to {earlier}" in stack.cli(*command, "--replace").stderr
    stack.cli(*command, "--move", check=True)
    assert (admin.player(earlier, season), admin.player("ranked", season).score) == (None, 5)
    assert "nothing new" in stack.cli(*command, check=True).stdout
    eventually(lambda: stack.cli("export", "ranked", check=True).stdout.endswith(",bronze,1\n"))
