"""A few callers who each wait for one answer before they ask again, beside the usual build."""

import asyncio
import statistics
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

import msgspec

from bench.command import baseline_option, has_baseline, log_option, scenario, size
from bench.load.checks import PlayerView, require
from bench.load.http import OnAnswer, Pool, request
from bench.load.players import MATCH_SIZE, Players
from bench.load.readers import check_player, player_path
from bench.report import Line, Report, progress
from bench.services import baseline as usual
from bench.services.rankcast import GENERAL, Rankcast, rankcast
from bench.services.service import Service

_decode_player = msgspec.json.Decoder(PlayerView).decode


class Call(NamedTuple):
    """A request, and the check of its answer."""

    data: bytes
    check: OnAnswer


def report_match(service: Service, query: str = "", status: int = 202) -> Call:
    key = service.stack.report_key if isinstance(service, Rankcast) else ""
    body = service.players.play(service.players.pick(MATCH_SIZE))

    def check(answered: int, answer: bytes) -> None:
        require(answered == status, f"a report got {answered}", answer)

    return Call(request("POST", f"/v1/scores{query}", body, key), check)


def report_and_wait(service: Service) -> Call:
    return report_match(service, "?wait=true", 200)


def get_own_rank(service: Service) -> Call:
    (player,) = service.players.pick(1)

    def check(status: int, answer: bytes) -> None:
        require(status == 200, "a GET of a rank failed", answer)
        check_player(_decode_player(answer), player, service.players, service.atomic)

    return Call(request("GET", player_path(player)), check)


class Measure(NamedTuple):
    label: str
    make_call: Callable[[Service], Call]
    connections: int
    goal: float | None  # times the baseline; None for what the baseline cannot do


MEASURES = [
    Measure("Reports, matches of ten", report_match, 4, 1),
    Measure("Reports, matches of ten", report_match, 32, 2),
    Measure("GETs of own rank", get_own_rank, 4, 2),
    Measure("GETs of own rank", get_own_rank, 32, 5),
    Measure("Reports with wait=true", report_and_wait, 4, None),
    Measure("Reports with wait=true", report_and_wait, 32, None),
]


@scenario
@baseline_option
@log_option("stream")
@size("--rounds", 3, "How often each measure is taken.")
@size("--players", 100_000, "Players on the board.", least=2000)
@size("--seconds", 4.0, "How long each measure lasts.")
async def callers(report: Report, baseline: Path, log: str, rounds: int, players: int, seconds: float) -> None:
    """Requests a second from 4 and from 32 connections that each wait for their answer."""
    lines = []
    with ExitStack() as running:
        ours = running.enter_context(rankcast(Players(), log, GENERAL))
        await ours.load(players)
        theirs = None
        if has_baseline(report, baseline):
            theirs = running.enter_context(usual.baseline(Players(), log, baseline))
            await theirs.load(players)
        for measure in MEASURES:
            progress(f"{measure.label}, from {measure.connections} connections")
            our_rates, their_rates = [], []
            for _ in range(rounds):  # in turns, since a shared machine's speed drifts
                our_rates.append(await _rate(ours, measure, seconds))
                if theirs and measure.goal:
                    their_rates.append(await _rate(theirs, measure, seconds))
            lines.append(_line(measure, our_rates, their_rates))
        await ours.require_nothing_lost()
    report.table("Requests a second, from connections that each wait for their answer", lines)
    report.note("Rates and ratios are the medians of the rounds. The board is monthly, with no max_total.")
    report.note("Rankcast's ledger is running. The baseline has none, and its embedded log is not written to disk.")


async def _rate(service: Service, measure: Measure, seconds: float) -> float:
    """Answers a second. Afterwards the service is left to catch up, so that it does not disturb the next measure."""
    answered = 0
    started = time.monotonic()

    def ask() -> None:
        call = measure.make_call(service)

        def on_answer(status: int, answer: bytes) -> None:
            nonlocal answered
            call.check(status, answer)
            if time.monotonic() < started + seconds:
                answered += 1
                ask()

        pool.send(call.data, on_answer)

    with closing(Pool(service.port, measure.connections)) as pool:
        for _ in range(measure.connections):
            ask()
        await asyncio.sleep(seconds)
        await pool.drained()
    await service.game.settle()
    await service.recorded()
    return answered / seconds


def _line(measure: Measure, ours: list[float], theirs: list[float]) -> Line:
    line: Line = {"measure": measure.label, "connections": measure.connections, "rankcast": statistics.median(ours)}
    if not theirs or not measure.goal:
        return line
    ratios = [our_rate / their_rate for our_rate, their_rate in zip(ours, theirs, strict=True)]
    return {
        **line,
        "baseline": statistics.median(theirs),
        "times the baseline": statistics.median(ratios),
        "worst round": min(ratios),
        "goal": measure.goal,
        "holds": "yes" if statistics.median(ratios) >= measure.goal else "NO",
    }
