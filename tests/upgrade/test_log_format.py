"""The bytes of log records. The ledger keeps records for ever, so no line here may change or go."""

from pathlib import Path
from typing import get_args

import msgspec
import pytest

from boards import records

AT = 1_791_201_600_000
DIGEST_OF_AMY = bytes.fromhex("aa8bc24ab05f2d1ddc6ec59483999414")
PLAIN_RESULT = "dc001000a3637570a26d31a3616d796901cf000001a10bef6200cf000001a10bef6205c0c0c0c0c0c200c0"
TEAM_RESULT = (
    "dc001000a57465616d73a26d31a3726564fd00cf000001a10bef6200cf000001a10bef620581a56e616d6564a6737072696e6794a3416d79"
    "a24652a5612e706e67a77b226e223a317d81a5706c61636502a141a3726564c309c410aa8bc24ab05f2d1ddc6ec59483999414"
)
NO_EXTRAS = [None, None, None, None, None, False, 0, None]

# Each has its type, its bytes, and the values of its fields in order. Later versions may add fields after those.
VERSION_1 = [
    (records.ResultV1, PLAIN_RESULT, ["cup", "m1", "amy", 105, 1, AT, AT + 5, *NO_EXTRAS]),
    (
        records.ResultV1,
        TEAM_RESULT,
        [
            *("teams", "m1", "red", -3, 0, AT, AT + 5, {"named": "spring"}),
            records.Profile(name="Amy", country="FR", avatar="a.png", metadata='{"n":1}'),
            *({"place": 2}, "A", "red", True, 9, DIGEST_OF_AMY),
        ],
    ),
    (records.ProfileChange, "9301a3616d7994a3e6b3a2c0a0c0", ["amy", records.Profile(name="波", avatar="")]),
    (records.Rejected, "9402ab706172746974696f6e2030a86e6f74204a534f4ea17b", ["partition 0", "not JSON", "{"]),
    (
        records.AdjustmentV1,
        "9a0307a3637570a26131a3616d79ec01cf000001a10bef620081a56e616d6564a6737072696e67c3",
        [7, "cup", "a1", "amy", -20, 1, AT, {"named": "spring"}, True],
    ),
    (records.Verdict, "970407a3637570a26d31a3616d79c0c3", [7, "cup", "m1", "amy", None, True]),
    (records.Erasure, "930507a3616d79", [7, "amy"]),
    (records.Ban, "940607a3616d79c3", [7, "amy", True]),
    (records.Void, "94070792a3637570a57465616d73a26d31", [7, ("cup", "teams"), "m1"]),
    (records.Closing, "94080791aa6375703a737072696e67c3", [7, ("cup:spring",), True]),
    (records.Freeze, "94090792a3637570a57465616d73c3", [7, ("cup", "teams"), True]),
    (records.Reveal, "940a07aa6375703a737072696e6792a3616d79a2626f", [7, "cup:spring", ("amy", "bo")]),
    (
        records.Audit,
        "970b07cf000001a10bef6200a4766f6964a3637570a26d31a47479706f",
        [7, AT, "void", "cup", "m1", "typo"],
    ),
]

# Their bytes are in pinned/log-2-records.txt. Every field is named and set, so that two cannot change places unnoticed.
VERSION_2 = [
    records.Result(
        board="teams", match_id="m1", player_id="red", points=-3, decimals=1, occurred_at=AT, received_at=AT + 5,
        seasons={"named": "spring"}, profile=records.Profile(name="Red", country="FR", avatar="a.png", metadata="{}"),
        stats={"kills": 2}, group="A", team_id="t", held=True, revision=9, scorer=DIGEST_OF_AMY,
        scope=records.Scope(board="cup", until=AT + 9), receipt=77, placement=4, details='{"n":1}', provisional=6,
    ),
    records.ProfileChange(player_id="amy", profile=records.Profile(name="波"), publishes=AT),
    records.Adjustment(
        revision=7, board="cup", adjustment_id="a1", player_id="amy", points=-20, decimals=1, occurred_at=AT,
        seasons={"scheduled": "s1"}, undone=True,
    ),
    records.Verdict(
        revision=7, board="cup", match_id="m1", player_id="red", scorer=DIGEST_OF_AMY, counts=False,
        strikes_repeat=True, provisional=6,
    ),
    records.Erasure(revision=7, player_id="amy"),
    records.Placement(board="league", period="s1", player_id="amy", tier="gold", cohort=3),
    records.Ban(revision=7, player_id="amy", banned=True),
    records.Void(revision=7, boards=("cup",), match_id="m1", replaced=True),
    records.Closing(revision=7, leaderboards=("cup:spring",), closed=True),
    records.Freeze(revision=7, boards=("cup",), frozen=True),
    records.Reveal(revision=7, leaderboard="teams:spring", player_ids=("red",), source="cup"),
    records.Clearing(revision=7, leaderboard="cup:spring"),
    records.Redefinition(revision=7, board="cup"),
    records.Refold(player_id="amy"),
    records.Rejected(source="partition 0", reason="not JSON", excerpt="{"),
    records.Audit(
        revision=7, at=AT, action="adjust", board="cup", target="amy", reason="typo", match_id="m1",
        adjustment_id="a1", points="2.5", by="jury", line=1,
    ),
    records.Definition(revision=7, board='{"name":"cup"}'),
    records.NamedKey(revision=7, name="jury", role="operator", boards=("cup",), digest=bytes(range(32))),
]  # fmt: skip


def decode(hexadecimal):
    return records.decode_record(bytes.fromhex(hexadecimal))


@pytest.mark.parametrize(("kind", "stored", "values"), VERSION_1, ids=[kind.__name__ for kind, _, _ in VERSION_1])
def test_a_record_of_version_1_decodes(kind, stored, values):
    record = decode(stored)
    assert type(record) is kind
    assert list(msgspec.structs.astuple(record))[: len(values)] == values


def test_a_message_of_version_1_decodes():
    message = records.decode_message(bytes.fromhex("9301cf000001a10bef620092930507a3616d79940607a3616d79c3"))
    assert message.sent_at == AT
    assert message.records == [decode("930507a3616d79"), decode("940607a3616d79c3")]


def test_records_are_written_as_pinned(assert_pinned):
    assert {type(record) for record in VERSION_2} | {records.ResultV1, records.AdjustmentV1} == set(
        get_args(records.Record)
    )
    lines = [f"{type(record).__name__} {records.encode(record).hex()}" for record in VERSION_2]
    assert_pinned(f"log-{records.FORMAT}-records.txt", lines)


def test_each_record_of_version_2_decodes():
    lines = (Path(__file__).parent / "pinned" / "log-2-records.txt").read_text().splitlines()
    assert [decode(line.split()[1]) for line in lines] == VERSION_2


def test_the_hashes_that_identify_a_result_and_place_a_player_never_change():
    assert records.digest("amy") == DIGEST_OF_AMY
    assert records.fingerprint("cup", "m1", "amy", None) == 7385495217243616985
    assert records.fingerprint("teams", "m1", "red", DIGEST_OF_AMY) == 5535716506997591887
    assert records.fingerprint("cup", "m1", "amy", None, provisional=6) == -8249463072316257147
    assert [records.home_partition(player, 12) for player in ("amy", "bo", "波")] == [8, 11, 10]
