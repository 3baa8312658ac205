"""A frozen tournament in which some entrants have been revealed."""

from collections.abc import Mapping

from boards.tournaments.groups import Group
from boards.tournaments.lines import Line
from boards.tournaments.rules import TournamentRules
from boards.tournaments.scorecard import Scorecard
from boards.tournaments.table import Tournament


class PartlyRevealed(Tournament):
    """The revealed entrants bring new matches with them, which the others must not be seen to have missed.

    So the others keep the lines that they have in the tournament as it was frozen. `frozen_cards` has the revealed
    entrants' scorecards of that moment.
    """

    def __init__(
        self,
        rules: TournamentRules,
        cards: Mapping[str, Scorecard],
        labels: Mapping[str, str],
        frozen_cards: Mapping[str, Scorecard],
    ) -> None:
        super().__init__(rules, cards, labels)
        self._revealed = frozen_cards.keys()
        self._frozen = Tournament(rules, {**cards, **frozen_cards}, labels)
        lines = self._combined(list(self.lines.values()), list(self._frozen.lines.values()))
        self.lines = {line.player_id: line for line in lines}

    def lines_before(self, label: str | None, cutoff: int) -> list[Line]:
        later = {match.match_id for match in self.matches[cutoff:]}
        frozen_cutoff = sum(match.match_id not in later for match in self._frozen.matches)
        return self._combined(super().lines_before(label, cutoff), self._frozen.lines_before(label, frozen_cutoff))

    def group_of(self, player_id: str) -> Group:
        return super().group_of(player_id) if player_id in self._revealed else self._frozen.group_of(player_id)

    def _combined(self, live: list[Line], frozen: list[Line]) -> list[Line]:
        revealed = [line for line in live if line.player_id in self._revealed]
        return revealed + [line for line in frozen if line.player_id not in self._revealed]
