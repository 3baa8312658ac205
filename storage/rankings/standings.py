"""Standings and profiles on one shard: reading them into a tally, and writing what a tally changed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from xxhash import xxh3_64_intdigest

from boards.definitions.leaderboards import Leaderboard
from boards.records import decode_profile, encode
from boards.scoring.histogram import bucket_of
from boards.scoring.order import decode_extras, smallest_order
from boards.scoring.standings import Standing, is_ranked
from boards.scoring.tally import Tally, Wanted, changed_countries, changed_profiles, changed_standings
from storage.rankings.shard import Batch, Shard, joined
from storage.rankings.state import NOTED, PROFILES, RULES, VERSION, State, token

# Order keys sit in many small hashes, which Redis packs tightly, rather than in one large one.
KEY_BUCKET_BITS = 17
SEPARATOR = b"\0"  # between a key and a player in a member; no id has one

Entries = dict[str, dict[str, Any]]  # for the whole leaderboard ("") and each split: order keys by player


def key_bucket(player: str) -> bytes:
    """What follows a leaderboard's key in the name of the hash that has this player's order key."""
    return b"k%x" % (xxh3_64_intdigest(player.encode()) >> 64 - KEY_BUCKET_BITS)


def ask_tally(
    batch: Batch, shard: Shard, state: State, wanted: Wanted, profiles: list[str]
) -> Callable[[list[Any]], Tally]:
    """Adds the reads to a batch, and returns what turns the replies into a tally."""
    asked = []
    for leaderboard, players in wanted.items():
        key = shard.leaderboard_key(leaderboard.name)
        if not smallest_order(leaderboard).compact:
            keys = batch.add_each([("HGET", key + key_bucket(player), player) for player in players])
        else:
            keys = batch.add_all("ZMSCORE", key + b"r", players)
        asked.append((keys, batch.add_all("HMGET", key + b"n", players if NOTED + leaderboard.name in state else ())))
    asked_profiles = batch.add_all("HMGET", shard.profiles_key, profiles)

    def tally_of(replies: list[Any]) -> Tally:
        tally = Tally()
        for (leaderboard, players), (keys, notes) in zip(wanted.items(), asked, strict=True):
            order = smallest_order(leaderboard)
            standing = order.standing
            if order.compact:
                scores = joined(replies, keys)
                found = {player: standing(int(key)) for player, key in zip(players, scores, strict=True) if key}
            else:
                found = {player: standing(key) for player, key in zip(players, replies[keys], strict=True) if key}
            for player, data in zip(players, joined(replies, notes), strict=False):
                if data and player in found:
                    found[player].notes = decode_extras(data)
                elif data:
                    found[player] = Standing.unranked(leaderboard.board, decode_extras(data))
            tally.standings[leaderboard] = found
        stored = zip(profiles, joined(replies, asked_profiles), strict=True)
        tally.profiles = {player: decode_profile(data) for player, data in stored if data}
        return tally

    return tally_of


def write_tally(batch: Batch, shard: Shard, before: Tally, after: Tally) -> State:
    """Adds the writes that turn `before` into `after`, and returns the fields of the state that go with them.

    Both must hold the profile of every player on a board that is split by country, and every such standing of a
    player whose country changes.
    """
    fields: State = {}
    changed = dict(changed_standings(before, after))
    if players := changed_profiles(before, after):
        fields[PROFILES] = token()
        _write_hash(batch, shard.profiles_key, {player: after.profiles.get(player) for player in players})
        moved = changed_countries(before, after, players)
        for leaderboard, standings in after.standings.items():
            if "country" in leaderboard.board.split_by and (here := moved & standings.keys()):
                changed[leaderboard] = list(here.union(changed.get(leaderboard, ())))
    for leaderboard, players in changed.items():
        key = shard.leaderboard_key(leaderboard.name)
        was, now = entries_of(leaderboard, before, players), entries_of(leaderboard, after, players)
        _write_rankings(batch, key, leaderboard, was, now)
        if leaderboard.board.approximate_beyond:
            _write_histogram(batch, key, leaderboard, was, now)
        old, new = before.standings[leaderboard], after.standings[leaderboard]
        notes = {player: standing.notes for player in players if (standing := new.get(player)) and standing.notes}
        lost = [
            player for player in players if (standing := old.get(player)) and standing.notes and player not in notes
        ]
        _write_hash(batch, key + b"n", notes | dict.fromkeys(lost))
        if notes:
            fields[NOTED + leaderboard.name] = "1"
        fields[VERSION + leaderboard.name] = token()
        fields[RULES + leaderboard.board.name] = leaderboard.board.ranking_rules
    return fields


def entries_of(leaderboard: Leaderboard, tally: Tally, players: Collection[str]) -> Entries:
    board, standings, key_of = leaderboard.board, tally.standings[leaderboard], smallest_order(leaderboard).key
    keys = {
        player: key_of(standing)
        for player in players
        if (standing := standings.get(player)) and (standing.notes is None or is_ranked(standing))
    }
    entries: Entries = defaultdict(dict, {"": keys})
    for split in board.split_by:
        shares: Entries = defaultdict(dict)
        for player, label in tally.labels(leaderboard, split, keys).items():
            shares[label][player] = keys[player]
        entries |= {f"{split}={label}": share for label, share in shares.items()}
    return entries


def _write_rankings(batch: Batch, key: bytes, leaderboard: Leaderboard, was: Entries, now: Entries) -> None:
    """Members go in order, so that each finds the upper levels of the skip list in the processor's cache."""
    compact = smallest_order(leaderboard).compact
    leaving, coming = ({}, {}) if compact else (_members(was[""]), _members(now[""]))
    for split in was.keys() | now.keys():
        old, new, ranking = was[split], now[split], key + b"r" + split.encode()
        words: list[Any] = [b"0"] * (2 * len(new))
        if compact:
            batch.add_all("ZREM", ranking, list(old.keys() - new.keys()))
            words[1::2] = sorted(new, key=new.__getitem__)
            words[::2] = map(new.__getitem__, words[1::2])
        else:
            batch.add_all("ZREM", ranking, sorted(map(leaving.__getitem__, old)))
            words[1::2] = sorted(map(coming.__getitem__, new))
        batch.add_all("ZADD", ranking, words)
        if leaderboard.board.ties == "dense":
            for place in {*old.values(), *new.values()}:
                batch.add("INDEX", key + b"d" + split.encode(), place, ranking, place)
        if split and not (old and new):
            batch.add("INDEX", key + b"s", split, ranking, "")
    if not compact:
        _write_keys(batch, key, was[""], now[""])


def _members(keys: dict[str, bytes]) -> dict[str, bytes]:
    return {player: key + SEPARATOR + player.encode() for player, key in keys.items()}


def _write_keys(batch: Batch, key: bytes, old: dict[str, bytes], new: dict[str, bytes]) -> None:
    batch.add_each([("HSET", key + key_bucket(player), player, place) for player, place in new.items()])
    batch.add_each([("HDEL", key + key_bucket(player), player) for player in old.keys() - new.keys()])


def _write_histogram(batch: Batch, key: bytes, leaderboard: Leaderboard, was: Entries, now: Entries) -> None:
    order, bucket = smallest_order(leaderboard), partial(bucket_of, leaderboard.board)
    counts = Counter(map(bucket, order.scores(now[""].values())))
    counts.subtract(map(bucket, order.scores(was[""].values())))
    batch.add_each([("HINCRBY", key + b"h", each, change) for each, change in counts.items() if change])


def _write_hash(batch: Batch, key: bytes, values: dict[str, Any]) -> None:
    batch.add_all("HSET", key, [word for field, value in values.items() if value for word in (field, encode(value))])
    batch.add_all("HDEL", key, [field for field, value in values.items() if not value])
