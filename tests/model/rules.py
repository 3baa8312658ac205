"""A board's rules as the model reads them, and as the TOML that gives the server the same ones."""

import json
from dataclasses import dataclass, fields
from zoneinfo import ZoneInfo


@dataclass(frozen=True)
class Rules:
    name: str
    windows: tuple = ("named",)
    timezone: str = "UTC"
    scoring: str = "sum"
    order: str = "highest"
    decimals: int = 0
    tie_breakers: tuple = ()
    ties: str = "earliest"
    split_by: tuple = ()
    min_points: int = -1000
    max_total: int | None = None
    review_above: int | None = None
    delay: int = 0
    teams: bool = False
    """Whether a second board, `team_board`, ranks this one's teams."""

    @property
    def team_board(self):
        return f"{self.name}-teams"

    @property
    def zone(self):
        return ZoneInfo(self.timezone)

    @property
    def boards(self):
        return [self.name, self.team_board] if self.teams else [self.name]

    @property
    def columns(self):
        """Each tie-breaker as (the name that a report uses, whether lower is first, how it adds up)."""
        parts = [breaker.partition(":") for breaker in self.tie_breakers]
        return [(name.lstrip("-"), name.startswith("-"), how or "sum") for name, _, how in parts]

    def period(self, window, moment):
        local = moment.astimezone(self.zone)
        formats = {"monthly": "%Y-%m", "weekly": "%G-W%V", "daily": "%Y-%m-%d", "all-time": "all-time", "named": "main"}
        return local.strftime(formats[window])

    def periods(self, moment, season=None):
        """The period of each window, for a result of that moment and season."""
        periods = [self.period(window, moment) for window in self.windows]
        return [season, *periods[1:]] if season else periods

    def definition(self):
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {key: value for key, value in values.items() if value is not None and key not in ("name", "teams")}

    def toml(self):
        lines = [f"[boards.{self.name}]", *(f"{key} = {json.dumps(value)}" for key, value in self.definition().items())]
        if self.teams:
            lines += [f"[boards.{self.team_board}]", f'teams_of = "{self.name}"']
        return "\n".join(lines) + "\n"


def configuration(boards):
    return "\n".join(rules.toml() for rules in boards)
