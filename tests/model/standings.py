"""What a list of results adds up to, and the order of a table: the rules with no regard for speed."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from decimal import Decimal

THE_START = datetime.min.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Result:
    player_id: str
    points: Decimal
    occurred_at: datetime
    season: str | None = None
    tie_breakers: dict = field(default_factory=dict)
    group: str | None = None
    team_id: str | None = None


@dataclass
class Standing:
    player_id: str
    score: Decimal
    tie_breakers: list
    reached: datetime
    group: str | None = None
    team_id: str | None = None


def merit(rules, score, tie_breakers):
    """Sorts the better first."""
    pairs = zip(tie_breakers, rules.columns, strict=True)
    breakers = (float("inf") if value is None else value if lower else -value for value, (_, lower, _) in pairs)
    return (score if rules.order == "lowest" else -score, *breakers)


def values(rules, result):
    return [result.tie_breakers.get(name, 0 if how == "sum" else None) for name, _, how in rules.columns]


def standing_of(rules, period, player_id, results, adjustments):
    """None for a player who is not ranked. An adjustment is (points, time)."""
    if not results and not (adjustments and rules.scoring == "sum"):
        return None
    score, tie_breakers, reached = (summed if rules.scoring == "sum" else chosen)(rules, results)
    reached = max(
        [reached, *(at for points, at in adjustments if (points < 0 if rules.order == "lowest" else points > 0))]
    )
    if rules.max_total is not None:
        reached = clamped(rules, period, reached)
    group, team_id = latest(results, "group"), latest(results, "team_id")
    return Standing(player_id, score + sum(points for points, _ in adjustments), tie_breakers, reached, group, team_id)


def summed(rules, results):
    tie_breakers = []
    for name, lower, how in rules.columns:
        given = [result for result in results if name in result.tie_breakers]
        column = [result.tie_breakers[name] for result in (last_of(given) if how == "latest" else given)]
        combine = {"sum": sum, "max": max, "min": min, "latest": min if lower else max}[how]
        tie_breakers.append(combine(column) if column or how == "sum" else None)
    moments = [result.occurred_at for result in results if result.points or any(values(rules, result))]
    return sum(result.points for result in results), tie_breakers, max(moments, default=THE_START)


def chosen(rules, results):
    if rules.scoring == "latest":
        results = last_of(results)
    best = min(results, key=lambda result: (merit(rules, result.points, values(rules, result)), result.occurred_at))
    return best.points, values(rules, best), best.occurred_at


def last_of(results):
    """Several, if they are simultaneous. The better then counts."""
    return [result for result in results if result.occurred_at == max(other.occurred_at for other in results)]


def latest(results, name):
    named = [(result.occurred_at, getattr(result, name)) for result in results if getattr(result, name)]
    return max(named)[1] if named else None


def span(rules, period):
    """A calendar period's first moment and the first after it, or None for another kind."""
    for suffix, pattern, days in [("-1", "%G-W%V-%u", 7), ("", "%Y-%m-%d", 1), ("", "%Y-%m", None)]:
        try:
            start = datetime.strptime(period + suffix, pattern).replace(tzinfo=rules.zone)
        except ValueError:
            continue
        end = start + timedelta(days=days) if days else (start + timedelta(days=31)).replace(day=1)
        return start.astimezone(UTC), end.astimezone(UTC)
    return None


def clamped(rules, period, reached):
    bounds = span(rules, period)
    if bounds is None or reached == THE_START:
        return reached
    return min(max(reached, bounds[0]), bounds[1] - timedelta(milliseconds=1))


def ranked(rules, standings):
    """[(rank, standing)], from first to last."""

    def level(standing):
        return merit(rules, standing.score, standing.tie_breakers)

    def order(standing):
        return level(standing), standing.reached if rules.ties == "earliest" else THE_START, standing.player_id.encode()

    table = []
    for place, standing in enumerate(sorted(standings, key=order), 1):
        rank = place
        if table and rules.ties != "earliest":
            above, previous = table[-1]
            if level(previous) == level(standing):
                rank = above
            elif rules.ties == "dense":
                rank = above + 1
        table.append((rank, standing))
    return table
