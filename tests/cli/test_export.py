import csv
import io
import json
from decimal import Decimal

import msgspec
import pytest

from rankcast.client import Match, MatchScore, Result


def test_every_page_is_written_in_order_in_both_formats(stack, admin, season):
    points = {f"p{n:04}": Decimal(n % 700) / 10 for n in range(2000)}
    admin.report(Match(season, [Result(*each) for each in points.items()], season=season), wait=True)
    ranked = sorted(points.items(), key=lambda each: (-each[1], each[0]))
    expected = [(rank, *each) for rank, each in enumerate(ranked, 1)]
    as_csv = csv.DictReader(io.StringIO(stack.cli("export", f"cup:{season}", check=True).stdout))
    as_json = json.loads(
        stack.cli("export", f"cup:{season}", "--format", "json", check=True).stdout, parse_float=Decimal
    )
    for rows in (as_csv, as_json):
        assert [(int(row["rank"]), row["player_id"], Decimal(row["score"])) for row in rows] == expected


def test_a_split_is_written_as_the_server_writes_it_with_formulas_disarmed(stack, admin, season):
    results = [
        Result(
            f"{season}-a", "2.5", {"faults": 3}, name="=1+1", country="FR", group="A", metadata={"kd": Decimal("1.10")}
        ),
        Result(f"{season}-b", 1, name='Zoë, "Z"', group="A"),
        Result(f"{season}-c", 9, group="B"),
    ]
    admin.report(Match(season, results, season=season), wait=True)
    written = stack.cli("export", f"cup:{season}", "--group", "A", text=False, check=True, env={"LC_ALL": "C"}).stdout
    assert written.decode().splitlines() == [
        "rank,player_id,name,score,faults,country,group,team_id,avatar,metadata",
        f'1,{season}-a,\'=1+1,2.5,3,FR,A,,,"{{""kd"":1.10}}"',
        f'2,{season}-b,"Zoë, ""Z""",1,0,,A,,,',
    ]
    assert written.decode() == stack.http.get(f"/v1/leaderboards/cup:{season}/top.csv?group=A").content.decode(
        "utf-8-sig"
    )


def test_an_empty_leaderboard_is_an_empty_table_and_a_wrong_one_is_no_table(stack, season):
    assert json.loads(stack.cli("export", f"cup:{season}", "--format", "json", check=True).stdout) == []
    assert stack.cli("export", f"cup:{season}", check=True).stdout.count("\n") == 1
    for arguments in (["nope:2026-10"], ["ladder", "--group", "A"]):
        done = stack.cli("export", *arguments)
        assert (done.returncode, done.stdout) == (2, ""), done.stderr


def test_metadata_whose_numbers_fit_no_type_is_written_as_it_was_sent(stack, admin, season):
    metadata = '{"n":1e-99999999999999999999,"m":1e-999999,"k":1.10}'
    result = f'{{"player_id":"{season}","points":1,"metadata":{metadata}}}'
    admin.report(msgspec.Raw(f'{{"match_id":"{season}","season":"{season}","results":[{result}]}}'), wait=True)
    (row,) = csv.DictReader(io.StringIO(stack.cli("export", f"cup:{season}", check=True).stdout))
    assert row["metadata"] == metadata
    assert metadata in stack.cli("export", f"cup:{season}", "--format", "json", check=True).stdout
    assert admin.top(f"cup:{season}")[0].metadata == {"n": 0, "m": Decimal("1e-999999"), "k": Decimal("1.10")}


@pytest.mark.parametrize("format_", ["csv", "json"])
def test_what_export_writes_import_reads_as_one_match(stack, admin, season, tmp_path, format_):
    results = [
        Result(f"-{season}", "2.5", {"faults": -3}, name="'=1", country="FR", group="@A", metadata={"k": [1]}),
        Result(f"{season}-b", 1, name='Zoë, "Z"', team_id="reds", avatar="z.png"),
    ]
    admin.report(Match(season, results, season=season), wait=True)
    before = admin.top(f"cup:{season}")
    path = tmp_path / f"table.{format_}"
    path.write_bytes(stack.cli("export", f"cup:{season}", "--format", format_, text=False, check=True).stdout)
    done = stack.cli("import", path, "--match", f"{season}-carried", "--season", f"{season}-finals")
    assert (done.returncode, done.stderr) == (0, "")
    assert admin.top(f"cup:{season}-finals") == before


def test_a_tournament_keeps_a_files_order_and_is_written_with_its_matches(stack, admin, results, season):
    path = results("g9,a,1st,2", "g9,b,DNF,1", "g10,b,1,", header="match_id,player_id,placement,kills")
    for news in ("all new", "nothing new"):
        assert news in stack.cli("import", path, "--board", "series", "--season", season, check=True).stdout
    written = stack.cli("export", f"series:{season}", "--matches", "5", check=True).stdout
    assert written.splitlines() == [
        "rank,player_id,name,score,country,group,team_id,avatar,metadata,"
        f"kills,details,played,previous_rank,provisional,discarded,{season}-g9,{season}-g10",
        "1,a,a,7,,,,,,2,,1,1,,,7,",
        f"2,b,b,5,,,,,,1,,2,2,,{season}-g9,1,5",
    ]
    assert written == stack.http.get(f"/v1/leaderboards/series:{season}/top.csv?matches=5").text.replace("\r", "")
    last = admin.player(f"series:{season}", "b", matches=2, ranks=True).matches[-1]
    assert last == MatchScore(f"{season}-g10", 5, 1, True, rank=2)
