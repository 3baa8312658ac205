"""Small random tournaments. Amounts are few and small, so that ties of every depth are common."""

from itertools import product

TIE_BREAKERS = [
    "@head_to_head", "@head_to_head:kills", "@head_to_head:deaths", "@countback", "@best_match", "@last_match",
    "kills", "-deaths", "speed:max", "-lap:min", "form:latest",
]  # fmt: skip
STATS = {"kills": "kills", "deaths": "deaths", "speed": "speed:max", "lap": "lap:min", "form": "form:latest"}


def rule_combinations():
    """Every allowed combination of the rules that decide the score and the ranks."""
    combinations = []
    for counting, (order, extra), ties, split, table in product(
        [{}, {"count_best": 2}, {"discard": 1}],
        [
            ("highest", {}),
            ("highest", {"missed_points": 1}),
            ("highest", {"match_point": 3}),
            ("highest", {"match_point": 3, "missed_points": -1}),
            ("lowest", {"missed_points": 2}),
        ],
        ["earliest", "shared", "dense"],
        [{}, {"split_by": ["group"]}],
        [{}, {"points": {"placement": [2, 1], "kills": 1}}],
    ):
        base = {"windows": ["named"], "scoring": "tournament", "order": order, "ties": ties, "min_points": -5}
        combinations.append(base | counting | extra | split | table)
    return combinations


def with_tie_breakers(random, board):
    rules = random.sample(TIE_BREAKERS, random.randint(0, 4))
    ranked_by = {rule.lstrip("-").partition(":")[0] for rule in rules}
    return board | {"tie_breakers": rules, "stats": [rule for name, rule in STATS.items() if name not in ranked_by]}


def random_result(random, board, match_id, player_id, at):
    result = {"match_id": match_id, "player_id": player_id, "at": at}
    result["stats"] = {name: random.randint(0, 1) for name in STATS if random.random() < 0.4}
    if random.random() < 0.85:
        result["placement"] = random.randint(1, 3)
    if "points" not in board:
        result["points"] = random.choice([-1, 0, 1, 1, 2, 3])
    if player_id != "p0":
        result["group"] = "AB"[int(player_id[1:]) % 2]
    result["team_id"] = f"t{int(player_id[1:]) % 4}" if random.random() < 0.9 else "t0"
    return result


def random_results(random, board, prefix="m"):
    """In no order. Some matches are still on, and some had provisional results before their final ones."""
    players = [f"p{number}" for number in range(random.randint(2, 8))]
    results = []
    for number in range(random.randint(1, 6)):
        at = random.randint(1, 4)
        for provisional in random.choice([[None], [None], [None], [0, 2, None], [1, 3]]):
            for player_id in random.sample(players, random.randint(1, len(players))):
                result = random_result(random, board, f"{prefix}{number}", player_id, at + (random.random() < 0.1))
                results.append(result if provisional is None else result | {"provisional": provisional})
    random.shuffle(results)
    return results


def random_adjustments(random, entrants):
    return [
        {"player_id": random.choice(entrants), "at": random.randint(0, 5), "points": random.choice([-1, 1, 2])}
        for _ in range(random.choice([0, 0, 1, 3]))
    ]
