"""`python -m bench [SCENARIO]`, from the repository's root."""

import sys

import click

from bench.scenarios.against import against
from bench.scenarios.boards import boards
from bench.scenarios.callers import callers
from bench.scenarios.ceiling import ceiling
from bench.scenarios.chart import chart
from bench.scenarios.compare import compare
from bench.scenarios.crowd import crowd
from bench.scenarios.features import features
from bench.scenarios.league import league
from bench.scenarios.ledger import ledger
from bench.scenarios.memory import memory
from bench.scenarios.peak import peak
from bench.scenarios.players import players
from bench.scenarios.scale import scale
from bench.scenarios.tournament import tournament

main = click.Group(
    commands=[
        compare,
        crowd,
        ledger,
        scale,
        memory,
        peak,
        ceiling,
        features,
        boards,
        tournament,
        league,
        players,
        callers,
        against,
        chart,
    ],
    help="Rankcast's benchmarks. Each starts its own servers on loopback. Without a command, runs `compare`.",
)

if __name__ == "__main__":
    arguments = sys.argv[1:]
    named = arguments and (arguments[0] == "--help" or not arguments[0].startswith("-"))
    main(arguments if named else ["compare", *arguments], prog_name="python -m bench")
