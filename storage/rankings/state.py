"""A shard's state: one Redis hash that says how far the shard has come and what has changed."""

import secrets

import msgspec

from boards.changes.rulings import Rulings
from boards.definitions.leaderboards import board_of
from boards.records import INDEX_BITS

EPOCH = "epoch"  # missing until the shard is ready, and new whenever maintenance changes what its users have cached
CLOCK = "clock"  # counts commits
RECEIVED_AT = "received-at"  # when the oldest message of the last batch was due
PROFILES = "profiles"  # a token, new whenever a profile changes
CLOSINGS = "closings"  # a token, new whenever a period closes or reopens
VERSION = "version:"  # + leaderboard: a token, new whenever it changes. A counter would repeat after a failover.
RULES = "rules:"  # + board: the ranking rules that its standings were folded under
NOTED = "noted:"  # + leaderboard: present once a standing there has had notes
POSITION = "position:"  # + partition: the next offset to apply
SETTLED = "settled:"  # + partition: the offset before which every doubt has been settled
CURSOR = "cursor:"  # + partition: the last doubt that was settled, where it lies past that offset
FENCE = "fence:"  # + partition: a token, new at each commit, without which the next is refused
FREEZES = "freezes:"  # + partition: each frozen board, with how many players each of its leaderboards has revealed
FINGERPRINTS = "fingerprints"  # the number of the current set of fingerprints
FINGERPRINTS_SINCE = "fingerprints-since"
FINGERPRINTS_COUNT = "fingerprints-count"

State = dict[str, str]
Freezes = dict[str, dict[str, int]]


def token() -> str:
    return secrets.token_hex(6)


def clock_of(state: State) -> int:
    return int(state.get(CLOCK, 0))


def named(state: State, prefix: str) -> dict[str, str]:
    return {field.removeprefix(prefix): value for field, value in state.items() if field.startswith(prefix)}


def by_partition(states: list[State], prefix: str) -> dict[int, int]:
    return {int(partition): int(value) for state in states for partition, value in named(state, prefix).items()}


def stored_rules(states: list[State]) -> dict[str, str]:
    return {board: rules for state in states for board, rules in named(state, RULES).items()}


def encode_freezes(rulings: Rulings, settled: int) -> str:
    """A board stays frozen after an unfreeze until the doubts that bring it up to date are settled."""
    boards = {*rulings.frozen, *(board for board, seq in rulings.thawed.items() if seq >> INDEX_BITS >= settled)}
    freezes: Freezes = {board: {} for board in sorted(boards)}
    for name, players in rulings.revealed.items():
        freezes[board_of(name)][name] = len(players)
    return msgspec.json.encode(freezes).decode()


def freezes_of(states: list[State]) -> Freezes:
    """A board is frozen as soon as one partition has seen its marker."""
    merged: Freezes = {}
    for text in sorted({text for state in states for text in named(state, FREEZES).values()}):
        for board, revealed in msgspec.json.decode(text, type=Freezes).items():
            merged.setdefault(board, {}).update(revealed)
    return merged
