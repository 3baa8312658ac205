"""Working out a closed leaderboard's final table, to write it or to compare it with the one that is stored."""

from collections import defaultdict
from collections.abc import AsyncIterator
from dataclasses import dataclass

from boards.definitions.board import Board, StoredBoards
from boards.definitions.leaderboards import Leaderboard
from boards.records import encode
from boards.scoring.order import byte_order, ranks_of
from boards.scoring.refold import refold_as_shown
from boards.scoring.standings import is_ranked
from boards.scoring.tally import Tally, label_of
from storage.ledger.finals import FinalRevision, FinalRow, Finals, Total
from storage.ledger.reading import PLAYERS_PAGE, Ledger, RulingsFollower
from workers.maintenance.tournament_tables import tournament_rows


@dataclass
class Withheld:
    """The players whose totals may hold something that a freeze hides, and their standings as the audience has them."""

    players: set[str]
    shown: Tally

    @classmethod
    async def read(cls, ledger: Ledger, boards: StoredBoards, follower: RulingsFollower) -> "Withheld":
        players, shown = await ledger.withheld(), Tally()
        for start in range(0, len(players), PLAYERS_PAGE):
            for player, history in (await ledger.histories(players[start : start + PLAYERS_PAGE])).items():
                refold_as_shown(boards, follower.of(player), player, history, shown)
        return cls(set(players), shown)

    def totals(self, leaderboard: Leaderboard) -> list[Total]:
        standings = {player: one for player, one in self.shown.standings[leaderboard].items() if is_ranked(one)}
        countries, key_of = self.shown.labels(leaderboard, "country", standings), byte_order(leaderboard).key
        totals = []
        for player, standing in standings.items():
            extras = encode(standing.extras) if standing.extras else None
            labels = label_of(standing, "group"), label_of(standing, "team_id"), label_of(standing, "cohort")
            totals.append(Total(key_of(standing), player, extras, *labels, countries.get(player)))
        return sorted(totals)


class FinalTable:
    """It reads the ledger's totals in order, a page at a time, so it needs a transaction and little memory."""

    def __init__(
        self, finals: Finals, leaderboard: Leaderboard, last: FinalRevision | None, withheld: Withheld | None
    ) -> None:
        self._finals = finals
        self._leaderboard = leaderboard
        self.last = last
        self._withheld = withheld

    async def is_stored(self) -> bool:
        """Whether the last revision is exactly this table."""
        key, last = self._leaderboard.key, self.last
        if last is None or last.ranking != self._leaderboard.board.ranking:
            return False
        sizes = {}
        async for page in self._pages():
            for split, rows in page.items():
                sizes[split] = rows[-1].position + 1
                if rows != await self._finals.rows(key, last.revision, split, rows[0].position, sizes[split]):
                    return False
        return last.ranked == sizes.get("", 0) and sizes == await self._finals.sizes(key, last.revision)

    async def write(self) -> tuple[int, int]:
        """Stores it as the next revision, and returns that and its number of players."""
        revision, sizes = self.last.revision + 1 if self.last else 1, dict[str, int]()
        async for page in self._pages():
            await self._finals.add_rows(
                self._leaderboard.key, revision, [row for rows in page.values() for row in rows]
            )
            sizes |= {split: rows[-1].position + 1 for split, rows in page.items()}
        await self._finals.add_revision(self._leaderboard, revision, sizes)
        return revision, sizes.get("", 0)

    async def _pages(self) -> AsyncIterator[dict[str, list[FinalRow]]]:
        """The next rows of each split."""
        board, last_rows = self._leaderboard.board, dict[str, FinalRow]()
        if board.is_tournament:
            everyone = [total async for totals in self._totals() for total in totals]
            yield tournament_rows(board, await self._with_final_countries(everyone))
            return
        async for totals in self._totals():
            page = {}
            for split, share in _by_split(board, await self._with_final_countries(totals)).items():
                page[split] = _ranked(board, split, share, last_rows.get(split))
                last_rows[split] = page[split][-1]
            yield page

    async def _totals(self) -> AsyncIterator[list[Total]]:
        shown = self._withheld.totals(self._leaderboard) if self._withheld else []
        async for totals in self._finals.totals_in_order(self._leaderboard):
            if self._withheld:
                due = [total for total in shown if total[:2] <= totals[-1][:2]]
                shown = shown[len(due) :]
                totals = sorted(due + [total for total in totals if total.player_id not in self._withheld.players])
            yield totals
        yield shown

    async def _with_final_countries(self, totals: list[Total]) -> list[Total]:
        """Once a table is final, its players keep the country that they had."""
        board, last = self._leaderboard.board, self.last
        if not (totals and "country" in board.split_by and last and last.is_served and last.ranking == board.ranking):
            return totals
        kept = await self._finals.countries(self._leaderboard.key, last.revision, [total.player_id for total in totals])
        return [total._replace(country=kept.get(total.player_id, total.country)) for total in totals]


def _by_split(board: Board, totals: list[Total]) -> dict[str, list[Total]]:
    shares: dict[str, list[Total]] = {"": totals} if totals else {}
    for kind in board.divisions:
        column, by_label = Total._fields.index(kind), defaultdict(list)
        for total in totals:
            by_label[total[column]].append(total)
        shares |= {f"{kind}={label!s}": share for label, share in by_label.items() if label}
    return shares


def _ranked(board: Board, split: str, totals: list[Total], before: FinalRow | None) -> list[FinalRow]:
    """Ranks the totals that follow a row. That row is ranked with them, since they may be level with it."""
    keys, start, rank, ahead = [total.key for total in totals], 0, 1, 0
    if before:
        keys, start, rank, ahead = [before.key, *keys], before.position, before.rank, before.ahead or 0
    ranks = ranks_of(board.ties, keys, start, rank)
    shared_ranks = ranks_of("shared", keys, start, ahead + 1) if board.ties == "dense" else None
    rows = []
    for index, total in enumerate(totals, 1 if before else 0):
        players_ahead = shared_ranks[index] - 1 if shared_ranks else None
        rows.append(
            FinalRow(split, start + index, ranks[index], players_ahead, total.player_id, total.key, total.extras)
        )
    return rows
