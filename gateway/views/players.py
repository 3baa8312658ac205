"""A player's own view: their profile, and their row on each of several leaderboards."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import parse_qsl, quote

import msgspec
from msgspec import UNSET, Raw, UnsetType

from boards.changes.drafts import ranked_id
from boards.errors import Refusal, Unavailable
from boards.reports.bodies import to_json
from boards.scoring.profiles import NO_PROFILE, PlayerProfile, decode_profile
from boards.text import is_text, quoted
from gateway.access import Caller
from gateway.views.bodies import JsonObject, Row, Status
from gateway.views.pages import Found, SeenView, read_pages
from gateway.views.paths import MAX_AGO, MAX_CACHED_CHARACTERS, Paths, View, decoded, going_back, whole_number
from gateway.views.reader import Reader
from gateway.views.tracker import Tracker
from storage.ledger.bans import Bans
from storage.ledger.postgres import Postgres

PREFIX = "/v1/players/"
MAX_LEADERBOARDS = 20
STATUSES: tuple[Status, ...] = ("updating", "frozen", "live", "final")  # the view has the first that any table has


class PlayerStandings(msgspec.Struct, kw_only=True, gc=False):
    player_id: str
    name: str
    country: str | UnsetType = UNSET
    avatar: str | UnsetType = UNSET
    metadata: JsonObject = UNSET
    standings: dict[str, Row | None]


class PlayerQuery(NamedTuple):
    """A player's view as one caller may see it."""

    player_id: str
    views: Mapping[str, SeenView]  # by leaderboard, as the caller named it

    @property
    def profile_id(self) -> str:
        """Whose profile heads the view: a team's, if every leaderboard is of teams."""
        ids = {seen.view.players[0] for seen in self.views.values()}
        return ids.pop() if len(ids) == 1 else self.player_id


class PlayerPath(NamedTuple):
    """What the URL of a player's view says."""

    player_id: str
    views: Mapping[str, View]
    token: str | None

    def seen_by(self, caller: Caller) -> PlayerQuery:
        """Refuses the whole if the caller may not read one of the leaderboards."""
        seen = {name: SeenView(view, view.visibility_for(caller)) for name, view in self.views.items()}
        return PlayerQuery(self.player_id, seen)


class PlayerReading(NamedTuple):
    """A player's view as it was read."""

    body: bytes
    leaderboards: str  # their full names, joined by commas
    status: Status
    stands_nowhere: bool  # so a ban would change none of its rows, and yet hide its profile


def parse_player_path(paths: Paths, target: str) -> PlayerPath:
    """Takes a path with its query, still percent-encoded."""
    path, _, query = target.partition("?")
    encoded_id = path.removeprefix(PREFIX)
    if "/" in encoded_id:
        raise Refusal("not_found", f"{quoted(path)} is not a view, such as {PREFIX}ada?leaderboard=global")
    player_id = decoded(encoded_id)
    if not is_text(player_id):
        raise Refusal("invalid_request", "a player's id is 1 to 128 bytes of UTF-8 without control characters")
    names, token, ago = _cached_query(query) if len(query) <= MAX_CACHED_CHARACTERS else _parse_query(query)
    views = {}
    for name, encoded_name in names.items():
        selector = going_back(paths.selector(encoded_name), ago) if ago else paths.selector(encoded_name)
        views[name] = View("row", selector, players=(ranked_id(selector.board, player_id),))
    return PlayerPath(player_id, views, token)


def _parse_query(query: str) -> tuple[dict[str, str], str | None, int]:
    """The leaderboards, each with its name as a path would have it, the token, and `ago`."""
    try:
        fields = parse_qsl(query, errors="strict", max_num_fields=10 * MAX_LEADERBOARDS)
    except ValueError:
        problem = f"the query must be percent-encoded UTF-8, with up to {MAX_LEADERBOARDS} leaderboards"
        raise Refusal("invalid_request", problem) from None
    names = {value: quote(value) for name, value in fields if name == "leaderboard"}
    if len(names) > MAX_LEADERBOARDS:
        raise Refusal("invalid_request", f"leaderboard: give up to {MAX_LEADERBOARDS}")
    values = dict(fields)
    return names, values.get("token"), whole_number("ago", values.get("ago", "0"), 0, MAX_AGO)


_cached_query = lru_cache(maxsize=1024)(_parse_query)


class PlayerReader:
    """Reads players' views. The rows of all leaderboards in one lane take one call to Redis."""

    def __init__(self, reader: Reader, live: Tracker, postgres: Postgres) -> None:
        self._reader = reader
        self._live = live
        self._postgres = postgres

    async def read(self, queries: Sequence[PlayerQuery]) -> list[PlayerReading | Refusal]:
        """A leaderboard that cannot be read is the outcome of the queries that name it."""
        found = await read_pages(self._reader, [seen for query in queries for seen in query.views.values()])
        tables = [_tables_of(query, found) for query in queries]
        stored: dict[str, bytes | None] = {}
        unranked = set()
        for query, own in zip(queries, tables, strict=True):
            if not isinstance(own, Refusal):
                stored |= self._profiles_beside_rows(own.values())
                if not any(table.page for table in own.values()):
                    unranked.add(query.profile_id)
        stored |= await self._read_profiles({query.profile_id for query in queries}.difference(stored))
        banned = await self._banned([player for player in unranked if stored[player]])
        readings: list[PlayerReading | Refusal] = []
        for query, own in zip(queries, tables, strict=True):
            if isinstance(own, Refusal):
                readings.append(own)
            else:
                readings.append(_reading(query, own, stored[query.profile_id], banned))
        return readings

    def _profiles_beside_rows(self, tables: Collection[Found]) -> dict[str, bytes | None]:
        """The profile that came with a row of the live lane, which spares a call for it."""
        for table in tables:
            is_from_lane = table.target.store != "totals" and not table.leaderboard.board.is_tournament
            if table.page and is_from_lane and table.target.tracker is self._live:
                columns = table.page.columns
                return {columns.ids[0].decode(): columns.profiles[0] if columns.profiles else None}
        return {}

    async def _read_profiles(self, players: Collection[str]) -> dict[str, bytes | None]:
        if not players:
            return {}
        rankings = self._live.mirror.rankings
        if self._live.problem or rankings is None:
            raise Unavailable(str(self._live.problem))
        profiles = await rankings.profiles([player.encode() for player in players])
        return {player.decode(): profile for player, profile in profiles.items()}

    async def _banned(self, players: list[str]) -> set[str] | None:
        """Those of these players who are banned, or None while the ledger cannot tell."""
        if not players:
            return set()
        try:
            async with self._postgres.connection() as connection:
                return await Bans(connection).among(players)
        except Unavailable:
            return None


def _tables_of(query: PlayerQuery, found: Mapping[SeenView, Found | Refusal]) -> dict[str, Found] | Refusal:
    tables = {}
    for name, seen in query.views.items():
        outcome = found[seen]
        if isinstance(outcome, Refusal):
            return outcome
        tables[name] = outcome
    return tables


def _reading(
    query: PlayerQuery, tables: Mapping[str, Found], stored_profile: bytes | None, banned: set[str] | None
) -> PlayerReading:
    """A row shows that its player is not banned. Without one, a profile is shown only if the ledger says so."""
    standings = {name: table.rows[0] if table.page else None for name, table in tables.items()}
    statuses = {table.target.status for table in tables.values()} or {"live"}
    stands_nowhere = stored_profile is not None and not any(standings.values())
    profile: PlayerProfile = decode_profile(stored_profile) if stored_profile else NO_PROFILE
    if stands_nowhere and (banned is None or query.profile_id in banned):
        profile = NO_PROFILE
        if banned is None:
            statuses.add("updating")
    body = PlayerStandings(
        player_id=query.player_id,
        name=profile.name or query.player_id,
        country=profile.country or UNSET,
        avatar=profile.avatar or UNSET,
        metadata=Raw(profile.metadata) if profile.metadata else UNSET,
        standings=standings,
    )
    names = ",".join([table.leaderboard.name for table in tables.values()])
    return PlayerReading(to_json(body), names, min(statuses, key=STATUSES.index), stands_nowhere)
