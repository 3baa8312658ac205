"""A closed tournament's final table, which is ranked whole and not by its order keys."""

from boards.definitions.board import Board
from boards.scoring.standings import decode_extras
from boards.tournaments.field import Field
from storage.ledger.finals import FinalRow, Total


def tournament_rows(board: Board, totals: list[Total]) -> dict[str, list[FinalRow]]:
    """The rows of each split that has any."""
    stored = {total.player_id: total.extras or b"" for total in totals}
    countries = {total.player_id: total.country for total in totals if total.country}
    field = Field(board, {player_id: decode_extras(extras) for player_id, extras in stored.items()}, countries)
    splits: dict[str, list[FinalRow]] = {}
    for split in ("", *field.splits):
        table = field.table(split)
        first_at: dict[int, int] = {}  # the position at which each rank begins
        for position, player_id in enumerate(table.players):
            row = table.row(player_id)
            ahead = first_at.setdefault(row.rank, position) if board.ties == "dense" else None
            final = FinalRow(split, position, row.rank, ahead, player_id, field.key_of(row), stored[player_id])
            splits.setdefault(split, []).append(final)
    return splits
