"""A tournament scored the slow and obvious way, from results as they are reported. It shares no code with Rankcast.

`board` is a board's table of rankcast.toml. A result is a dict with match_id, player_id, at, and optionally points,
placement, stats, provisional, group and team_id. An adjustment is a dict with player_id, at and points.
"""

import math
from decimal import Decimal


def amount(value):
    return Decimal(str(value))


def stat_rules(board):
    """{name: (1 if higher is better else -1, how it is merged)}, the tie-breakers first."""
    plain = [rule for rule in board.get("tie_breakers", []) if not rule.startswith("@")]
    rules = {}
    for rule in [*plain, *board.get("stats", []), *board.get("points", {})]:
        name, _, how = rule.lstrip("-").partition(":")
        if name != "placement":
            rules.setdefault(name, (-1 if rule.startswith("-") else 1, how or "sum"))
    return rules


def merged(board, name, results):
    better, how = stat_rules(board)[name]
    given = [result for result in results if result.get("stats", {}).get(name) is not None]
    values = [result["stats"][name] for result in given]
    if how == "sum":
        return sum(values)
    if not given:
        return None
    if how == "latest":
        return max(given, key=lambda result: (result["at"], better * result["stats"][name]))["stats"][name]
    return max(values) if how == "max" else min(values)


def points_of(board, placement, results):
    """What one player's result is worth, or the results of one team's members in a match."""
    table = board.get("points")
    if not table:
        return sum(amount(result["points"]) for result in results)
    points = amount(dict(enumerate(table.get("placement", []), 1)).get(placement, 0))
    for name in table.keys() - {"placement"}:
        points += amount(table[name]) * sum(result.get("stats", {}).get(name, 0) for result in results)
    return points


def shown(results):
    """Leaves out the provisional results that a higher number, or any final result of the match, has replaced."""
    kept = []
    for result in results:
        match = [other for other in results if other["match_id"] == result["match_id"]]
        numbers = [other.get("provisional") for other in match]
        own = [other.get("provisional") for other in match if other["player_id"] == result["player_id"]]
        if result.get("provisional") is None or (None not in numbers and result["provisional"] == max(own)):
            kept.append(result)
    return kept


class Naive:
    def __init__(self, board, results, adjustments=(), teams=False):
        self.board, self.adjustments = board, adjustments
        self.better = -1 if board.get("order") == "lowest" else 1
        self.missed = amount(board["missed_points"]) if "missed_points" in board else None
        self.groups = {}
        if "group" in board.get("split_by", []) and not teams:
            labelled = [(result["at"], result["group"], result["player_id"]) for result in results if "group" in result]
            self.groups = {player: group for _, group, player in sorted(labelled)}
        entrant = "team_id" if teams else "player_id"
        results = shown([result for result in results if entrant in result])
        by_time = sorted(results, key=lambda result: (result["at"], result["match_id"]))
        self.matches = list(dict.fromkeys(result["match_id"] for result in by_time))
        self.starts = {result["match_id"]: result["at"] for result in reversed(by_time)}
        self.live = {result["match_id"] for result in results if result.get("provisional") is not None}
        self.results = {}
        for player, match in {(result[entrant], result["match_id"]) for result in results}:
            parts = [result for result in results if (result[entrant], result["match_id"]) == (player, match)]
            placement = min((part["placement"] for part in parts if part.get("placement")), default=None)
            self.results[player, match] = {
                "at": max(part["at"] for part in parts),
                "placement": placement,
                "points": points_of(board, placement, parts),
                "stats": {name: merged(board, name, parts) for name in stat_rules(board)},
            }
        self.players = {player for player, _ in self.results} | {change["player_id"] for change in adjustments}

    def of_group(self, group, matches):
        played = {match for player, match in self.results if self.groups.get(player) == group}
        return [match for match in matches if match in played]

    def played(self, player, matches):
        return [self.results[player, match] for match in matches if (player, match) in self.results]

    def points(self, player, matches):
        """By match of the player's group: the points, or None."""
        own = self.of_group(self.groups.get(player), matches)
        return {match: self.results.get((player, match), {"points": self.missed})["points"] for match in own}

    def counted(self, player, matches):
        """By match, from best to worst."""
        points = self.points(player, matches)
        room = self.board.get("count_best", len(points))
        if "discard" in self.board:
            room = max(len(points) - self.board["discard"], 1)
        latest_first = [match for match in reversed(points) if points[match] is not None]
        best_first = sorted(latest_first, key=lambda match: -self.better * points[match])
        return {match: points[match] for match in best_first[:room]}

    def score(self, player, matches, until=math.inf):
        changes = [change for change in self.adjustments if change["player_id"] == player and change["at"] <= until]
        return sum(self.counted(player, matches).values()) + sum(amount(change["points"]) for change in changes)

    def champions(self, group, matches):
        finished = [match for match in matches if match not in self.live]
        for index, match in enumerate(finished if "match_point" in self.board else []):
            winners = {
                player
                for player in self.players
                if self.groups.get(player) == group
                and self.results.get((player, match), {}).get("placement") == 1
                and self.score(player, finished[:index], self.starts[match]) >= amount(self.board["match_point"])
            }
            if winners:
                return winners
        return set()

    def merit(self, rule, player, level, matches):
        """A list in which higher is better."""
        played = self.played(player, matches)
        if rule == "@countback":
            places = range(1, 1 + max(result["placement"] or 0 for result in self.results.values()))
            return [sum(result["placement"] == place for result in played) for place in places] if self.results else []
        if rule == "@best_match":
            return [self.better * points for points in self.counted(player, matches).values()]
        if rule == "@last_match":
            points = [self.better * (points or 0) for points in reversed(self.points(player, matches).values())]
            return points + [self.better * (self.missed or 0)] * (len(matches) - len(points))
        if rule.startswith("@head_to_head"):
            shared = [match for match in matches if sum((other, match) in self.results for other in level) > 1]
            met, name = self.played(player, shared), rule.partition(":")[2]
            if not name:
                return [self.better * sum(result["points"] for result in met)]
            return [stat_rules(self.board)[name][0] * sum(result["stats"][name] or 0 for result in met)]
        name = rule.lstrip("-").partition(":")[0]
        value = merged(self.board, name, played)
        return [] if value is None else [stat_rules(self.board)[name][0] * value]

    def keys(self, players, matches):
        """By player, a list in which higher is better."""
        crowned = {group: self.champions(group, matches) for group in {self.groups.get(player) for player in players}}
        keys = {
            player: [player in crowned[self.groups.get(player)], self.better * self.score(player, matches)]
            for player in players
        }
        rules = self.board.get("tie_breakers", [])
        for index, rule in enumerate(rules):
            if not (index and rule.startswith("@head_to_head") and rules[index - 1].startswith("@head_to_head")):
                levels = {player: [other for other in players if keys[other] == keys[player]] for player in players}
            for player in players:
                keys[player] = [*keys[player], self.merit(rule, player, levels[player], matches)]
        if self.board.get("ties", "earliest") == "earliest":
            names = [rule.lstrip("-").partition(":")[0] for rule in rules if not rule.startswith("@")]
            for player in players:
                times = [
                    result["at"]
                    for result in self.played(player, matches)
                    if result["points"] or any(result["stats"][name] for name in names)
                ]
                for change in self.adjustments:
                    if change["player_id"] == player and self.better * change["points"] > 0:
                        times.append(change["at"])
                keys[player] += [-max(times, default=-math.inf), -sorted(players).index(player)]
        return keys

    def ranks(self, players, matches, among):
        keys = {player: key for player, key in self.keys(players, matches).items() if among is None or player in among}
        ranks = {}
        for player, key in keys.items():
            above = [other for other in keys.values() if other > key]
            distinct = [other for index, other in enumerate(above) if other not in above[:index]]
            ranks[player] = 1 + len(distinct if self.board.get("ties") == "dense" else above)
        return ranks

    def table(self, group=None, among=None, last=0):
        """The rows from first to last, each with its part in the last matches and its rank after each."""
        players = [player for player in self.players if group is None or self.groups.get(player) == group]
        matches = self.matches if group is None else self.of_group(group, self.matches)
        after = {}
        for index, match in enumerate(matches[:-1], 1):
            entered = [player for player in players if self.played(player, matches[:index])]
            after[match] = self.ranks(entered, matches[:index], among)
        ranks = self.ranks(players, matches, among)
        previous = after[matches[-2]] if len(matches) > 1 else {}
        after |= dict.fromkeys(matches[-1:], ranks)
        rows = []
        for player in sorted(ranks, key=lambda player: (ranks[player], player)):
            champions = self.champions(self.groups.get(player), matches)
            finished = self.score(player, [match for match in matches if match not in self.live])
            cells = [
                {
                    "match_id": match,
                    "points": self.points(player, matches).get(match),
                    "placement": self.results.get((player, match), {}).get("placement"),
                    "counted": match in self.counted(player, matches),
                    "provisional": match in self.live,
                    "rank": after[match].get(player),
                }
                for match in matches[max(len(matches) - last, 0) :]
            ]
            played = self.played(player, matches)
            row = {
                "rank": ranks[player],
                "player_id": player,
                "score": self.score(player, matches),
                "stats": {name: merged(self.board, name, played) for name in stat_rules(self.board)},
                "played": len(played),
                "previous_rank": previous.get(player),
                "match_point": not champions and finished >= amount(self.board.get("match_point", "Infinity")),
                "champion": player in champions,
                "matches": cells,
            }
            rows.append(row)
        return rows
