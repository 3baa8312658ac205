"""Standings and profiles on one shard: reading them into a tally, and writing what a tally changed."""

from collections import Counter, defaultdict
from collections.abc import Collection
from functools import partial
from typing import Any

from xxhash import xxh3_64_intdigest

from boards.definitions.leaderboards import Leaderboard
from boards.records import encode
from boards.scoring.histogram import bucket_of
from boards.scoring.order import Order, smallest_order
from boards.scoring.profiles import decode_profile
from boards.scoring.standings import Standing, decode_extras
from boards.scoring.tally import Tally, Wanted, changed_countries, changed_profiles, changed_standings
from storage.rankings.shard import MAX_WORDS, Batch, Shard, joined

# Order keys sit in many small hashes, which Redis packs tightly, rather than in one large one.
KEY_BUCKET_BITS = 17
SEPARATOR = b"\0"  # between a key and a player in a member; no id has one
SMALL_TABLE = 1024  # up to this size, a table that is split by country lists its players in the shard's places

OrderKeys = dict[str, Any]  # by player
Splits = dict[str, OrderKeys]  # for the whole leaderboard, "", and for each split, such as "country=FR"


class StoredTally(Tally):
    """A tally as it was read from a shard."""

    def __init__(self) -> None:
        super().__init__()
        self.sizes: dict[Leaderboard, int] = {}  # of the tables that were read. A retired one is left out.
        self.has_country_splits = False  # whether any table of the shard does


class TallyRead:
    """Adds the reads of some standings and profiles to a batch, and makes a tally of the replies."""

    def __init__(self, batch: Batch, shard: Shard, wanted: Wanted, profiles: list[str]) -> None:
        self._asked: list[tuple[Leaderboard, Order, list[str], int]] = []
        for leaderboard, everyone in wanted.items():
            order, key = smallest_order(leaderboard), shard.table_key(leaderboard.table)
            for start in range(0, len(everyone), MAX_WORDS):
                players = everyone[start : start + MAX_WORDS]
                buckets = () if order.compact else [key_bucket(player.encode()) for player in players]
                where = batch.add("STANDINGS", key, leaderboard.table, len(players), *players, *buckets)
                self._asked.append((leaderboard, order, players, where))
        self._players = profiles
        self._profiles = batch.add_all("HMGET", shard.profiles_key, profiles)
        self._country_splits = batch.add("EXISTS", shard.places_key, shard.large_key)

    def tally(self, replies: list[Any]) -> StoredTally:
        tally = StoredTally()
        for leaderboard, order, players, where in self._asked:
            if replies[where]:
                tally.sizes[leaderboard], keys, extras = replies[where]
                tally.standings[leaderboard].update(_standings(leaderboard, order, players, keys, extras))
        stored = zip(self._players, joined(replies, self._profiles), strict=True)
        tally.profiles = {player: decode_profile(data) for player, data in stored if data}
        tally.has_country_splits = bool(replies[self._country_splits])
        return tally


def _standings(
    leaderboard: Leaderboard, order: Order, players: list[str], keys: list[Any], extras: list[Any] | None
) -> dict[str, Standing]:
    standing = order.standing
    if order.compact:
        found = {player: standing(int(key)) for player, key in zip(players, keys, strict=True) if key}
    else:
        found = {player: standing(key) for player, key in zip(players, keys, strict=True) if key}
    for player, data in zip(players, extras or (), strict=False):
        if data and player in found:
            found[player].extras = decode_extras(data)
        elif data:
            found[player] = Standing.unranked(leaderboard.board, decode_extras(data))
    return found


def key_bucket(player: bytes) -> bytes:
    """What follows a table's key in the name of the hash that has this player's order key."""
    return b"k%x" % (xxh3_64_intdigest(player) >> 64 - KEY_BUCKET_BITS)


def member_of(key: bytes | int, player: str) -> bytes:
    """What stands for a player in a ranking's sorted set."""
    return key + SEPARATOR + player.encode() if isinstance(key, bytes) else player.encode()


def place_of(player: bytes, table: str) -> bytes:
    return player + SEPARATOR + table.encode()


def splits_of(leaderboard: Leaderboard, tally: Tally, players: Collection[str]) -> Splits:
    """The order keys of those of these players who are ranked, in each ranking that they belong to."""
    standings, key_of = tally.standings[leaderboard], smallest_order(leaderboard).key
    keys = {}
    for player in players:
        standing = standings.get(player)
        if standing and (standing.extras is None or standing.extras.ranked):
            keys[player] = key_of(standing)
    splits: Splits = defaultdict(dict, {"": keys})
    for split in leaderboard.board.divisions:
        by_label: Splits = defaultdict(dict)
        for player, label in tally.labels(leaderboard, split, keys).items():
            by_label[label][player] = keys[player]
        splits |= {f"{split}={label}": share for label, share in by_label.items()}
    return splits


class TallyWrite:
    """Adds to a batch the writes that turn one tally into another.

    Both must hold the profile of every player on a board that is split by country, and every such standing of a
    player whose country changes.
    """

    def __init__(self, batch: Batch, shard: Shard, before: StoredTally, after: Tally, now_ms: int) -> None:
        self._batch, self._shard, self._before, self._after, self._now_ms = batch, shard, before, after, now_ms
        self.profiles = changed_profiles(before, after)  # the players whose profiles it changes
        self.leaderboards = dict(changed_standings(before, after))  # and those whose entries it changes
        self.opens_period = False
        if self.profiles:
            self._write_hash(shard.profiles_key, {player: after.profiles.get(player) for player in self.profiles})
            self._add_movers()
        for leaderboard, players in self.leaderboards.items():
            self._write_table(leaderboard, players)

    def _add_movers(self) -> None:
        moved = changed_countries(self._before, self._after, self.profiles)
        for leaderboard, standings in self._after.standings.items() if moved else ():
            here = moved & standings.keys() if "country" in leaderboard.board.split_by else None
            if here:
                self.leaderboards[leaderboard] = list(here.union(self.leaderboards.get(leaderboard, ())))

    def _write_table(self, leaderboard: Leaderboard, players: list[str]) -> None:
        board, key = leaderboard.board, self._shard.table_key(leaderboard.table)
        was, now = splits_of(leaderboard, self._before, players), splits_of(leaderboard, self._after, players)
        size = self._before.sizes.get(leaderboard, 0)
        if not size:
            self._register(leaderboard)
        self._write_rankings(key, leaderboard, was, now)
        self._write_extras(key, leaderboard, players)
        if board.approximate_beyond:
            self._write_histogram(key, leaderboard, was[""], now[""])
        if "country" in board.split_by:
            self._write_places(leaderboard.table, size, was[""], now[""])

    def _register(self, leaderboard: Leaderboard) -> None:
        board, began_at = leaderboard.board.key, leaderboard.began_at(self._now_ms)
        self.opens_period = True
        self._batch.add("REGISTER", self._shard.tables_key(board), leaderboard.table, 1)
        self._batch.add("ZADD", self._shard.periods_key(board), "NX", str(began_at), leaderboard.period)

    def _write_rankings(self, key: bytes, leaderboard: Leaderboard, was: Splits, now: Splits) -> None:
        """Members go in order, so that each finds the upper levels of the skip list in the processor's cache."""
        batch, compact = self._batch, smallest_order(leaderboard).compact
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
                for order_key in {*old.values(), *new.values()}:
                    batch.add("INDEX", key + b"d" + split.encode(), order_key, ranking, order_key)
            if split and not (old and new):
                batch.add("INDEX", key + b"s", split, ranking, "")
        if not compact:
            self._write_order_keys(key, was[""], now[""])

    def _write_order_keys(self, key: bytes, old: OrderKeys, new: OrderKeys) -> None:
        gone = old.keys() - new.keys()
        self._batch.add_each([("HSET", key + key_bucket(player.encode()), player, new[player]) for player in new])
        self._batch.add_each([("HDEL", key + key_bucket(player.encode()), player) for player in gone])

    def _write_extras(self, key: bytes, leaderboard: Leaderboard, players: list[str]) -> None:
        before, after = self._before.standings[leaderboard], self._after.standings[leaderboard]
        changed = {}
        for player in players:
            old, new = before.get(player), after.get(player)
            extras = new and new.extras
            if extras != (old and old.extras):
                changed[player] = extras
        if changed:
            self._write_hash(key + b"n", changed)

    def _write_histogram(self, key: bytes, leaderboard: Leaderboard, old: OrderKeys, new: OrderKeys) -> None:
        order, bucket = smallest_order(leaderboard), partial(bucket_of, leaderboard.board)
        counts = Counter(map(bucket, order.scores(new.values())))
        counts.subtract(map(bucket, order.scores(old.values())))
        self._batch.add_each([("HINCRBY", key + b"h", number, change) for number, change in counts.items() if change])

    def _write_places(self, table: str, size: int, old: OrderKeys, new: OrderKeys) -> None:
        entering, leaving = new.keys() - old.keys(), old.keys() - new.keys()
        self._batch.add_all("ZREM", self._shard.places_key, [place_of(player.encode(), table) for player in leaving])
        if size + len(entering) <= SMALL_TABLE:
            words = [word for player in entering for word in (b"0", place_of(player.encode(), table))]
            self._batch.add_all("ZADD", self._shard.places_key, words)
        elif entering:
            self._batch.add("SADD", self._shard.large_key, table)

    def _write_hash(self, key: bytes, values: dict[str, Any]) -> None:
        words = [word for field, value in values.items() if value for word in (field, encode(value))]
        self._batch.add_all("HSET", key, words)
        self._batch.add_all("HDEL", key, [field for field, value in values.items() if not value])


def _members(keys: OrderKeys) -> dict[str, bytes]:
    """`member_of` for many players with byte keys."""
    return {player: key + SEPARATOR + player.encode() for player, key in keys.items()}
