"""Recording a batch's results. The ledger is the final judge of what is a repeat."""

from functools import partial

from boards.changes.drafts import strike
from boards.changes.repeats import difference
from boards.definitions.board import StoredBoards
from boards.records import Result
from boards.reports.admit import for_teams
from boards.scoring.refold import meant_for
from boards.text import TEAM
from storage.ledger.outbox import Outbox
from storage.ledger.reading import Identity, identity_of, numbered
from storage.ledger.writing import LedgerWriter, NewResult, Placed
from workers.ledger.findings import Findings


class ResultRecorder:
    """Repeats are looked for first, and only in matches that are known, so that the rest can go in by COPY."""

    def __init__(self, boards: StoredBoards, writer: LedgerWriter, findings: Findings) -> None:
        self._boards = boards
        self._writer = writer
        self._findings = findings
        self._firsts: dict[Identity, Result | None] = {}  # what came first under each identity; None if it was erased

    async def record(self, results: list[Placed[Result]]) -> list[Placed[Result]]:
        """Returns those that are not repeats."""
        identities = [identity_of(placed.record) for placed in results]
        known_matches = await self._look_up(results, identities)
        is_first = [self._claim(identity, placed.record) for identity, placed in zip(identities, results, strict=True)]
        new, repeats, listed = [], [], set[tuple[str, str, int]]()
        for placed, identity, first in zip(results, identities, is_first, strict=True):
            result = placed.record
            if not first or (result.scorer and self._is_for_another_team(result)):
                repeats.append((placed, self._firsts[identity] if not first else None))
                continue
            periods = None
            if (result.board, result.match_id, result.revision) not in listed:
                listed.add((result.board, result.match_id, result.revision))
                if not result.scorer and (result.revision or (result.board, result.match_id) not in known_matches):
                    periods = [leaderboard.period for leaderboard in meant_for(self._boards, result)]
            new.append(NewResult(placed, identity, periods))
        await self._writer.add_results(new)
        for placed, earlier in repeats:
            await self._note_repeat(placed, earlier)
        return [result.placed for result in new]

    async def _look_up(self, results: list[Placed[Result]], identities: list[Identity]) -> set[tuple[str, str]]:
        """Reads what the ledger has under these identities, and for teams under their scorers'.

        Returns the known matches.
        """
        scorers = [self._scorer_of(placed.record) for placed in results if placed.record.scorer]
        wanted = identities + scorers
        known = await self._writer.known_matches({identity[:2] for identity in wanted})
        suspects = list({identity for identity in wanted if identity[:2] in known}) if known else []
        for index, first in (await self._writer.first_results(suspects)).items():
            self._firsts[suspects[index]] = first
        return known

    def _claim(self, identity: Identity, result: Result) -> bool:
        return self._firsts.setdefault(identity, result) is result

    def _scorer_of(self, team_result: Result) -> Identity:
        """The identity of the player's result that a team's stands for."""
        board = self._boards.get(team_result.board)
        return (
            board.source if board else "",
            team_result.match_id,
            numbered(team_result.scorer or b"", team_result),
            team_result.revision,
        )

    def _is_for_another_team(self, team_result: Result) -> bool:
        first = self._firsts.get(self._scorer_of(team_result))
        return first is not None and TEAM + (first.team_id or "") != team_result.player_id

    async def _note_repeat(self, placed: Placed[Result], first: Result | None) -> None:
        repeat, board = placed.record, self._boards.get(placed.record.board)
        elsewhere = set(meant_for(self._boards, repeat)).difference(meant_for(self._boards, first) if first else ())
        self._findings.repeat(placed.partition, placed.seq, repeat.player_id, elsewhere)
        if board is None or repeat.scorer:
            return
        differs = first and difference(board, first, repeat)
        if differs:
            self._findings.reject(
                placed.partition, f"a repeat that differs: {differs}; the first report stands", repeat
            )
        if repeat.team_id and not repeat.revision and (first is None or first.team_id != repeat.team_id):
            await self._strike_other_team(for_teams(board, repeat), repeat.received_at)

    async def _strike_other_team(self, team_results: list[Result], received_at: int) -> None:
        """The team's partition may have been recorded ahead of the player's, so a verdict is sent after the repeat."""
        found = await self._writer.first_results(list(map(identity_of, team_results)))
        # If the player was erased, only the team's own earlier result shows that it is the same team.
        if team_results and all(first.received_at == received_at for first in found.values() if first):
            await Outbox(self._writer.connection).post_own(partial(strike, team_results))
