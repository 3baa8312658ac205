"""Random results under every combination of rules, reported to a stack and to the model alike."""

from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import product
from random import Random

from tests.harness import Stack, eventually
from tests.model import Model, Rules, configuration
from tests.model.api import Screen, await_ranked, change, report, view
from tests.model.checks import assert_table, assert_views

# Ids that are prefixes of each other, that sort differently as text and as bytes, and that a path must escape.
PLAYERS = ["a", "a b", "ab", "B", "10", "9", "é", "z/%", "\uff5e", "\U0001f3c6", "~"]
TEAMS = ["red", "blue", "a", "green/2"]
COUNTRIES = ["FR", "JP", "BR"]
TIE_BREAKERS = {
    "plain": (),
    "summed": ("wins", "-deaths"),
    "merged": ("-lap:latest", "kills:max", "-place:min", "form:latest"),
}
WINDOWS = [
    ("monthly",),
    ("weekly", "all-time"),
    ("daily", "monthly"),
    ("named", "weekly"),
    ("all-time",),
    ("monthly", "weekly", "daily", "all-time", "named"),
]
ZONES = ["UTC", "America/Los_Angeles", "Asia/Kathmandu", "Pacific/Kiritimati", "Europe/Paris"]
SPLITS = [(), ("country",), ("group",), ("country", "group", "team_id")]
SEASONS = {"monthly": "2024-12", "weekly": "2025-W01", "daily": "2025-01-01", "named": "cup", "all-time": "all-time"}
# Midnights at the turn of a year, of an ISO week, and of a day on which clocks change.
MIDNIGHTS = [(2025, 1, 1), (2024, 12, 30), (2024, 3, 31), (2024, 11, 4)]
BOARDS_PER_SCREEN = 16


def every_combination(ties=("earliest", "shared", "dense")):
    """All the rules that decide an order are crossed in full. Calendars, decimals, splits and teams are drawn."""
    boards = []
    for scoring, order, tie, breakers, bounded in product(
        ("sum", "best", "latest"), ("highest", "lowest"), ties, TIE_BREAKERS, (False, True)
    ):
        name = f"{scoring}-{order}-{tie}-{breakers}{'-bounded' * bounded}"
        random = Random(name)
        compact = bounded and breakers == "plain"
        boards.append(
            Rules(
                name,
                windows=random.choice(WINDOWS[:3] if compact else WINDOWS),
                timezone=random.choice(ZONES),
                scoring=scoring,
                order=order,
                decimals=random.choice([0, 2] if compact else [0, 1, 6]),
                tie_breakers=TIE_BREAKERS[breakers],
                ties=tie,
                split_by=random.choice(SPLITS),
                max_total=1000 if bounded else None,
                teams=random.random() < 0.4,
            )
        )
    return boards


def random_result(rules, player_id, random):
    """Few distinct values, so that most tables have ties."""
    points = Decimal(random.choice([-1, 0, 0, 1, 1, 2, 11])).scaleb(-rules.decimals)
    optional = {
        "tie_breakers": {name: random.randint(-1, 1) for name, _, _ in rules.columns if random.random() < 0.5},
        "group": random.choice("AB"),
        "country": random.choice(COUNTRIES),
        "name": f"Name {random.randrange(100)}",
        "metadata": {"level": random.randrange(100)},
    }
    result = {"player_id": player_id, "points": points} | {k: v for k, v in optional.items() if random.random() < 0.5}
    if random.random() < 0.7:
        result["team_id"] = random.choice(TEAMS)
        if random.random() < 0.2:
            result["team_name"] = f"Team {random.randrange(100)}"
    return result


def random_reports(rules, random):
    """Whole matches, parts of them, and repeats, of which some differ."""
    midnight = datetime(*random.choice(MIDNIGHTS), tzinfo=rules.zone).astimezone(UTC)
    reports = []
    for number in range(12):
        moment = midnight + timedelta(milliseconds=random.choice([-3_600_000, -2, -1, -1, 0, 0, 1, 23 * 3_600_000]))
        results = [random_result(rules, player, random) for player in random.sample(PLAYERS, random.randint(1, 6))]
        whole = {"board": rules.name, "match_id": f"m{number}", "occurred_at": moment, "results": results}
        if random.random() < 0.25:
            whole["season"] = SEASONS[rules.windows[0]]
        reports += [whole] * random.randint(1, 2)
        if random.random() < 0.3:
            reports.append(whole | {"results": [results[0] | {"points": 5, "name": "Repeat"}]})
    return reports


class Trial:
    def __init__(self, stack, boards, screens):
        self.stack, self.model, self.screens = stack, Model(boards), screens

    def await_board(self, rules):
        def agrees():
            random = Random(rules.name)
            for board in rules.boards:
                periods = self.model.periods(board)
                for period in periods:
                    assert_table(self.stack.http, self.model, board, period)
                assert_views(self.stack.http, self.model, board, random.choice(periods), random)
            screen, paths = self.screens[rules.name]
            screen.assert_fresh(paths)

        eventually(agrees, timeout=5)


def watched_views(rules, reports):
    period = rules.periods(reports[0]["occurred_at"], reports[0].get("season"))[0]
    name = f"{rules.name}:{period}"
    paths = [view(name, "top", limit=4, offset=1), view(name, "players", "é", around=2), view(name)]
    paths.append(
        view(name, "top", country="FR") if "country" in rules.split_by else view(name, "friends", player=PLAYERS)
    )
    return paths + [view(f"{rules.team_board}:{period}", "top")] * rules.teams


@contextmanager
def trial(boards, seed, **options):
    """A stack that has been sent every board's reports, shuffled together, with screens that watched it happen."""
    random = Random(seed)
    reports = {rules.name: random_reports(rules, random) for rules in boards}
    with Stack(configuration(boards), **options) as stack, ExitStack() as opened:
        screens = {}
        for start in range(0, len(boards), BOARDS_PER_SCREEN):
            share = {each.name: watched_views(each, reports[each.name]) for each in boards[start:][:BOARDS_PER_SCREEN]}
            screen = opened.enter_context(Screen(stack, *(path for paths in share.values() for path in paths)))
            screens |= {name: (screen, paths) for name, paths in share.items()}
        done = Trial(stack, boards, screens)
        waiting = [each for share in reports.values() for each in share]
        random.shuffle(waiting)
        while waiting:
            size = random.randint(1, 150)
            batch, waiting = waiting[:size], waiting[size:]
            report(stack, *batch)
            for each in batch:
                done.model.report(each)
            player_id, moved = random.choice(PLAYERS[:5]), {"country": random.choice(COUNTRIES)}
            change(stack, "PUT", f"/v1/players/{player_id}", moved)
            done.model.set_profile(player_id, moved)
        await_ranked(stack)
        yield done
