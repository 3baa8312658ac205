"""What becomes of provisional results in the ledger, and the limits on reports that come through Kafka."""

import pytest
from aiokafka import AIOKafkaProducer

from boards.tournaments.limits import MAX_MATCHES
from tests.harness import Stack, eventually
from tests.harness.waiting import run_async
from tests.model.api import await_ranked, await_status, change, encode, match, read, report, view
from tests.tournaments.calls import await_columns, make_board, play


@pytest.fixture(scope="module")
def stack():
    with Stack(log="kafka", env={"RANKCAST_PROVISIONAL_KEEP_SECONDS": 1}) as stack:
        yield stack


def live(stack, board, numbers, season=None, **fields):
    """Player a has as many points as each report's number."""
    results = {number: {"a": {"points": number, "team_id": "t"} | fields} for number in numbers}
    report(stack, *[match(board, "m1", results[number], provisional=number, season=season) for number in numbers])


def await_kept(stack, board, count):
    eventually(lambda: stack.sql("SELECT count(*) FROM results WHERE board = $1", board)[0][0] == count)


def refold(stack):
    change(stack, "PUT", "/v1/players/a/ban?wait=true")
    change(stack, "DELETE", "/v1/players/a/ban?wait=true")


def test_superseded_results_leave_the_ledger_unless_a_table_or_a_profile_rests_on_them(stack):
    board = make_board(stack, "busy", scoring="tournament", review_above=100)
    change(stack, "PUT", "/v1/boards/busy-teams", {"teams_of": board})
    live(stack, board, range(1, 10))
    live(stack, board, [10], name="Ada")
    live(stack, board, [11], group="A")
    live(stack, board, range(12, 20))
    change(stack, "POST", view(board, "freeze", wait="true"))
    live(stack, board, [*range(20, 30), 200])
    live(stack, board, [300], season="other", points=1)
    # The first lists the match. Then come the name, the group, the frozen table, and the last that was not held.
    await_kept(stack, board, len([1, 10, 11, 19, 29, 200, 300]))
    await_kept(stack, "busy-teams", len([19, 29, 200, 300]))
    refold(stack)
    await_columns(stack, board, "score name group", [("a", 19, "Ada", "A")])
    await_columns(stack, board, "score", [("a", 29)], stack.admin)
    assert [entry["match_id"] for entry in read(stack.admin, f"/v1/boards/{board}/matches")] == ["m1"]
    assert stack.cli("verify").returncode == 0

    live(stack, board, [25])  # a retry of one that has gone
    change(stack, "POST", view(board, "unfreeze", wait="true"))
    await_columns(stack, board, "score", [("a", 29)])
    await_columns(stack, "busy-teams", "score", [("t", 29)])
    assert stack.cli("verify").returncode == 0


def test_a_closed_table_keeps_the_provisional_result_that_it_was_closed_with(stack):
    board = make_board(stack, "abandoned", scoring="tournament")
    live(stack, board, range(1, 10))
    change(stack, "POST", view(board, "close"))
    await_status(stack, board, "final")
    live(stack, board, range(10, 20))
    await_kept(stack, board, len([1, 9, 19]))
    refold(stack)
    await_columns(stack, board, "score", [("a", 9)])


def test_a_board_that_stops_being_a_tournament_counts_only_its_final_results(stack):
    board = make_board(stack, "former", scoring="tournament")
    live(stack, board, [1, 2])
    play(stack, board, "m1", {"a": 5})
    play(stack, board, "m2", {"a": 7}, provisional=1)
    await_columns(stack, board, "score", [("a", 12)])
    change(stack, "PATCH", f"/v1/boards/{board}?rebuild=true", {"scoring": "sum"})
    await_columns(stack, board, "score played", [("a", 5, None)])


def test_a_record_of_the_public_topic_is_refused_past_a_limit(stack):
    board = make_board(stack, "full", scoring="tournament")
    report(stack, *[match(board, f"m{number}", {"a": 1}) for number in range(MAX_MATCHES)])
    await_ranked(stack)

    async def produce():
        async with AIOKafkaProducer(bootstrap_servers=stack["kafka"].address) as producer:
            for player in "ab":
                await producer.send_and_wait(f"{stack.name}.scores", encode(match(board, "more", {player: 1})))

    run_async(produce())
    eventually(lambda: any("250 matches" in entry["reason"] for entry in read(stack.admin, "/v1/rejected")))
    await_columns(stack, board, "played", [("a", MAX_MATCHES), ("b", 1)])
