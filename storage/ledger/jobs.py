"""Jobs, which are changes too large for one batch; and switches, which tell each lane what came of them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from boards.definitions.board import Board
from boards.records import Result, decode_record
from storage.ledger.queries import Queries
from storage.ledger.writing import Placed

# On a board: rank it again, or purge it if it is deleted. On a period: reopen or remove it. Or just refold some
# players.
JobKind = Literal["board", "reopen", "clear", "players"]
# A leaderboard has a `final` table of this revision, is `open` again, or was `cleared`. A board has tables of this
# `ranking`, or was `deleted`.
SwitchKind = Literal["final", "open", "cleared", "ranking", "deleted"]


class Job(NamedTuple):
    subject: str  # a board's key, or a period's family name
    kind: JobKind
    revision: int  # of the change that asked for it
    listed: bool = False  # whether the players to refold have been listed


class Switch(NamedTuple):
    kind: SwitchKind
    subject: str  # the key of a leaderboard or of a board
    number: int = 0


class StoredSwitch(NamedTuple):
    id: int
    switch: Switch
    positions: dict[int, int]  # which a lane must have settled first
    is_last: bool  # for its subject


class Jobs(Queries):
    """The ledger workers add jobs, and maintenance does the rest."""

    async def add(self, jobs: Iterable[Job]) -> None:
        by_subject = {job.subject: job for job in sorted(jobs, key=lambda job: (job.kind == "clear", job.revision))}
        await self._insert("add_jobs", [(job.subject, job.kind, job.revision) for job in by_subject.values()])

    async def unfinished(self) -> list[Job]:
        return list(map(Job._make, await self._rows("jobs")))

    async def list_board_players(self, board: str) -> None:
        await self._execute("list_board_players", board)

    async def list_table_players(self, subject: str, tables: list[str]) -> None:
        await self._execute("list_table_players", subject, tables)

    async def list_players(self, subject: str, players: Collection[str]) -> None:
        await self._execute("list_players", subject, list(players))

    async def mark_listed(self, job: Job) -> None:
        await self._execute("mark_job_listed", job.subject, job.revision)

    async def next_players(self, job: Job, limit: int) -> list[str]:
        return await self._column("job_players", job.subject, limit)

    async def drop_players(self, job: Job, last: str) -> None:
        """Takes the players up to this one off a job's list."""
        await self._execute("drop_job_players", job.subject, last)

    async def finish(self, job: Job) -> bool:
        """False if the job has been asked for anew meanwhile."""
        return bool(await self._value("finish_job", job.subject, job.revision))

    async def take_results(self, board: str, limit: int) -> list[Placed[Result | None]]:
        """Deletes some results of a board, and returns them; None stands for one that was erased."""
        rows = await self._rows("take_board_results", board, limit)
        return [Placed(partition, seq, record and decode_record(record)) for partition, seq, record in rows]

    async def purge(self, board: str) -> None:
        """Deletes what is left of a board's history once its results are gone."""
        await self._execute("purge_board", board)

    async def delete_outdated_totals(self, board: str, kept_prefix: str | None) -> None:
        await self._execute("delete_outdated_totals", board, kept_prefix)

    async def add_switches(self, switches: Sequence[Switch], positions: Mapping[int, int]) -> None:
        await self._insert("add_switches", switches, [positions[partition] for partition in sorted(positions)])

    async def switches_after(self, last: int, limit: int | None = None) -> list[StoredSwitch]:
        return [
            StoredSwitch(switch_id, Switch(kind, subject, number), dict(enumerate(positions)), is_last)
            for switch_id, kind, subject, number, positions, is_last in await self._rows("switches_after", last, limit)
        ]

    async def outcome_of(self, revision: int, boards: list[str] | None) -> int | None:
        """The last switch's id, once a change has no job left and these boards, or all, no closed period to rank."""
        last_switch: int | None = await self._value("outcome_of", revision, boards)
        return last_switch

    async def has_whole_totals(self, board: Board) -> bool:
        """False from a change to its ranking rules until its totals have been folded under them."""
        return board.ranking == board.first_ranking or bool(await self._value("is_ranked", board.key, board.ranking))
