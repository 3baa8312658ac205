"""The ledger's list of events, and each webhook's place in it."""

from collections.abc import Sequence
from contextlib import AbstractAsyncContextManager
from typing import Any

import msgspec

from boards.changes.rulings import subject_of
from boards.definitions.board import Board
from boards.definitions.periods import to_rfc3339
from boards.events.kinds import Event, EventType, NewEvent
from boards.events.webhooks import Webhook
from boards.records import Freeze
from storage.ledger.queries import Queries


class WebhookState(msgspec.Struct):
    """How a webhook is doing. Its address is left out, because one may hold a secret."""

    name: str
    events: list[EventType]
    backlog: int  # the events that it has not taken
    failures: int  # attempts in a row that failed; 0 once one succeeds
    last_error: str | None
    last_error_at: str | None


class Events(Queries):
    """All that writes must run inside a transaction."""

    async def add(self, events: Sequence[NewEvent]) -> None:
        await self._insert("add_events", events)

    async def add_unless_erased(self, events: Sequence[NewEvent]) -> None:
        """For events about two players that come from the rankings, which may still show one who was erased."""
        await self._execute("lock_events")
        named = {event.player_id for event in events} | {event.other_id for event in events}
        known = set(await self._column("players_with_history", list(named)))
        await self.add([event for event in events if event.player_id in known and event.other_id in known])

    def watching_lock(self) -> AbstractAsyncContextManager[bool]:
        """Whether this gateway is the one that watches for overtakes."""
        return self._session_lock("overtakes")

    async def check_connection(self) -> None:
        """Raises once the connection is lost, and any lock with it."""
        await self._execute("check_connection")

    async def erase(self, player_id: str) -> None:
        await self._execute("lock_events")
        await self._execute("erase_events", player_id)

    async def add_behind_last_switch(self, events: Sequence[NewEvent]) -> None:
        """For events about final tables, which wait until readers are given those."""
        if events:
            switch = await self._value("last_switch_id")
            await self.add([event._replace(switch=switch) for event in events])

    async def waiting(self) -> list[tuple[str, bool]]:
        """The boards with events that have no time to show yet, each with whether those wait for a switch."""
        return list(map(tuple, await self._rows("waiting_events")))

    async def release_held(self, board: Board) -> None:
        """Unless the board is frozen, lets its held results show one delay after they came, or after the thaw."""
        await self._execute("lock_events")
        subject = subject_of(Freeze(0, (board.key,), True))
        freezes: list[Freeze] = await self._records("freezes_of_board", subject)
        last = max(freezes, key=lambda freeze: freeze.revision, default=None)
        if last is None or not last.frozen:
            thawed_at = last.revision // 1000 if last else 0
            await self._execute("release_held_events", board.key, thawed_at, board.delay * 1000, subject, len(freezes))

    async def release_switched(self, board: str, switch: int, shows_at: int) -> None:
        """Sets a time for the board's events that waited for this switch or an earlier one."""
        await self._execute("lock_events")
        await self._execute("release_switched_events", board, switch, shows_at)

    async def drop_waiting(self, board: str) -> None:
        await self._execute("lock_events")
        await self._execute("drop_waiting_events", board)

    async def has_due(self, now_ms: int) -> bool:
        return bool(await self._value("has_due_events", now_ms))

    async def publish(self, now_ms: int) -> None:
        """Gives ids to the events whose time has come, in the order in which they were written."""
        await self._execute("lock_events")
        await self._execute("publish_events", now_ms)

    async def trim(self, before_ms: int) -> None:
        """Removes the events that were published before a time, unless a webhook has yet to take them."""
        await self._execute("lock_events")
        await self._execute("trim_events", before_ms * 1000)

    async def after(self, event_id: int, limit: int) -> list[Event]:
        return [_event(row) for row in await self._rows("list_events", event_id, limit)]


class Webhooks(Queries):
    async def replace(self, webhooks: Sequence[Webhook]) -> None:
        """A new webhook starts after the last event so far. One that keeps its name keeps its place."""
        await self._execute("lock_events")
        await self._execute("drop_other_webhooks", [webhook.name for webhook in webhooks])
        for webhook in webhooks:
            await self._execute("set_webhook", *webhook)

    async def stored(self) -> list[Webhook]:
        return [Webhook(name, url, tuple(types)) for name, url, types in await self._rows("list_webhooks")]

    def sending_lock(self) -> AbstractAsyncContextManager[bool]:
        """Whether this process is the one that sends."""
        return self._session_lock("webhooks")

    async def next_event(self, name: str) -> Event | None:
        rows = await self._rows("next_for_webhook", name)
        return _event(rows[0]) if rows else None

    async def note_taken(self, name: str, event: Event) -> None:
        await self._execute("webhook_took", name, int(event.id))

    async def note_failure(self, name: str, error: str, at: int) -> None:
        await self._execute("webhook_failed", name, error, at)

    async def states(self) -> list[WebhookState]:
        states = []
        for name, types, backlog, failures, error, error_at in await self._rows("webhook_states"):
            states.append(WebhookState(name, types, backlog, failures, error, error_at and to_rfc3339(error_at)))
        return states


def _event(row: Any) -> Event:
    return Event(str(row["id"]), row["type"], to_rfc3339(row["at"]), row["leaderboard"], msgspec.Raw(row["data"]))
