"""The released code stores a history, and today's code goes on from there. The tests of one log run in order."""

import pytest

from tests.harness import eventually
from tests.upgrade.history import ROUNDS, Round, result
from tests.upgrade.installation import Installation

pytestmark = pytest.mark.timeout(400)
in_each_round = pytest.mark.parametrize("name", ROUNDS)


@pytest.fixture(scope="module", params=["stream", "kafka"])
def upgraded(request, released, tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("upgrade"), request.param)
    try:
        installation.fill(released)
        if installation.kafka:
            installation.produce(Round(None, "unread").match("rating", "waiting", 1, result("quin", 7), season="topic"))
        installation.without_its_file = installation.serve_without_file()
        with installation.serving():
            yield installation
    finally:
        installation.remove_topics()


def differences(released, today, where=""):
    """Where today's answer does not say what the released one said. It may have more fields."""
    if isinstance(released, dict) and isinstance(today, dict):
        for key, value in released.items():
            yield from differences(value, today.get(key, "(absent)"), f"{where} {key}")
    elif isinstance(released, list) and isinstance(today, list) and len(released) == len(today):
        for index, value in enumerate(released):
            yield from differences(value, today[index], f"{where} {index}")
    elif released != today:
        yield f"{where}: was {released!r}, is {today!r}"


def await_same(released, read):
    def same():
        found = list(differences(released, read()))
        assert not found, "\n".join(found)

    eventually(same, 40, interval=0.3)


def await_table(client, leaderboard, expected):
    """`expected` has each player's id, less its round, and score, from the top."""

    def same():
        answer = client.get(f"/v1/leaderboards/{leaderboard}/top?limit=100")
        assert answer.status_code == 200, answer.text
        assert [(row["player_id"].partition("_")[0], row["score"]) for row in answer.json()] == expected

    eventually(same, 40, interval=0.1)


SPRING = [("approved", 200), ("bo", 10), ("amy", 10), ("gus", 8), ("fay", 7), ("dee", 6), ("eve", 6)]
SPRING += [("pardoned", 5), ("cy", 3.5)]


def test_every_table_is_what_the_released_code_showed(upgraded):
    await_same(upgraded.released_views, upgraded.views)


def test_every_audit_list_is_what_the_released_code_showed(upgraded):
    assert {answer["code"] for answer in upgraded.released_audit.values()} == {200}
    await_same(upgraded.released_audit, upgraded.audit)


@in_each_round
def test_old_records_keep_their_meaning(upgraded, name):
    """A tie-breaker that was left out is 0, and a bonus does not move the time reached."""
    await_table(upgraded.audience, f"cup:spring_{name}", SPRING)
    cy = upgraded.audience.get(f"/v1/leaderboards/cup:spring_{name}/players/cy_{name}").json()
    assert cy["tie_breakers"] == [1, 0, 0, 0]


def test_what_was_hidden_stays_hidden_and_old_keys_and_tokens_work(upgraded):
    await_table(upgraded.audience, "later", [])
    assert upgraded.audience.get("/v1/leaderboards/club/top").status_code == 401
    with upgraded.client(upgraded.admin_key) as admin, upgraded.client(upgraded.token) as member:
        await_table(admin, "later", [("oz", 5), ("oz", 5)])
        await_table(member, "club", [("pia", 6), ("pia", 6)])


def test_a_first_start_without_the_file_asks_for_it(upgraded):
    """The released code stored no boards, so the default board would hide every result."""
    assert upgraded.without_its_file.returncode == 2
    assert "--config" in upgraded.without_its_file.stderr


def test_verify_agrees(upgraded):
    verdict = upgraded.serve.beside("verify")
    assert verdict.returncode == 0, verdict.stdout + verdict.stderr


@in_each_round
def test_a_repeat_is_known_at_once_for_the_team_too(upgraded, name):
    played, teams = Round(upgraded.admin, name), f"/v1/leaderboards/teams:spring_{name}/top"
    before = upgraded.audience.get(teams).json()
    with upgraded.ledger_worker_paused():
        answer = played.call("POST", "scores?wait=true", played.opening())
        assert [result["reason"] for result in answer["not_counted"]] == ["repeat"] * 3
        assert upgraded.audience.get(teams).json() == before


@in_each_round
def test_a_repeat_counts_once_and_an_erased_player_stays_erased(upgraded, name):
    played = Round(upgraded.admin, name)
    played.call("POST", "scores", played.opening())
    played.cup("cheats", 8, result("erased", 70))
    played.bonus()
    played.cup("new", 11, result("zed", 1))
    await_table(upgraded.audience, f"cup:spring_{name}", [*SPRING, ("zed", 1)])


@in_each_round
def test_the_held_result_can_be_approved(upgraded, name):
    played = Round(upgraded.admin, name)
    played.call("POST", f"reviews/{played.review_of('held')}/approve")
    await_table(upgraded.audience, f"cup:spring_{name}", [("held", 500), *SPRING, ("zed", 1)])
    await_table(upgraded.audience, f"teams:spring_{name}", [("green", 700), ("blue", 169.5), ("red", 21)])


@in_each_round
def test_the_freeze_can_be_lifted(upgraded, name):
    await_table(upgraded.audience, f"show_{name}", [("amy", 30), ("bo", 20), ("cy", 15)])
    Round(upgraded.admin, name).call("POST", f"leaderboards/show_{name}/unfreeze")
    await_table(upgraded.audience, f"show_{name}", [("bo", 60), ("amy", 30), ("cy", 15)])


@in_each_round
def test_the_closed_period_can_be_reopened_and_counts_what_came_late(upgraded, name):
    played = Round(upgraded.admin, name)
    await_table(upgraded.audience, played.closed_month(), [("jo", 30), ("ida", 20)])
    played.call("POST", f"leaderboards/{played.closed_month()}/reopen")
    await_table(upgraded.audience, played.closed_month(), [("ida", 35), ("jo", 30)])


@in_each_round
def test_a_correction_reaches_the_closed_period(upgraded, name):
    Round(upgraded.admin, name).call("PUT", f"players/jo_{name}/ban")
    await_table(upgraded.audience, f"cup:autumn_{name}", [("ida", 3)])


def test_only_a_report_that_waited_in_the_public_topic_is_new(upgraded):
    await_table(upgraded.audience, "rating:topic_unread", [("quin", 7)] if upgraded.kafka else [])


def test_a_rebuild_from_the_old_records_changes_no_table(upgraded):
    verdict = upgraded.serve.beside("verify")
    assert verdict.returncode == 0, verdict.stdout + verdict.stderr
    before = eventually(upgraded.settled_views, 40, interval=0.2)
    rebuilt = upgraded.serve.beside("rebuild")
    assert rebuilt.returncode == 0, rebuilt.stderr
    await_same(before, upgraded.views)


def test_the_data_folder_has_the_files_of_its_format(upgraded):
    assert (upgraded.data / "format").read_text() == "2\n"
    stores = {"postgres", "redis"} if upgraded.kafka else {"postgres", "redis", "stream"}
    files = {".gitignore", "format", "identity", "lock", "addresses.json", "processes.json"}
    files |= {"admin.key", "metrics.key", "report.key", "token.secret"}
    assert {path.name for path in upgraded.data.iterdir()} == files | stores | {f"{store}.log" for store in stores}
