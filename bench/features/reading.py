"""The views."""

from bench.features.competition import GROUP_SIZE, TEAM_SIZE, Competition, long_id
from bench.features.stopwatch import Stopwatch
from bench.load.checks import require
from bench.load.game import VIEWS

FRIENDS = 50
PAGE = 100


async def time_table(watch: Stopwatch, competition: Competition, prefix: str = "") -> None:
    """The views that a closed period has too."""

    async def rank(turn: int, split: bool = False) -> None:
        player = competition.someone(turn + 1)
        query = f"?country={competition.country(player)}" if split else ""
        view = await watch.call("GET", f"{VIEWS}/players/{long_id('player', player)}{query}")
        require(view["player_id"] == long_id("player", player) and view["above"] + view["below"], "a wrong view", view)

    async def page(offset: int, limit: int, query: str = "") -> None:
        rows = await watch.call("GET", f"{VIEWS}/top?offset={offset}&limit={limit}{query}")
        require([row["rank"] for row in rows] == list(range(offset + 1, offset + limit + 1)), "a wrong page", rows)

    async def friends(turn: int) -> None:
        count = FRIENDS * competition.scale
        ids = [long_id("player", competition.someone(turn * count + each)) for each in range(count)]
        rows = await watch.call("POST", f"{VIEWS}/friends", {"players": ids})
        require({row["player_id"] for row in rows} == set(ids), "the wrong friends", rows)

    deep, largest = competition.players * 3 // 4, f"&country={competition.country(0)}"
    await watch.median(prefix + "own rank", rank)
    await watch.median(prefix + "own rank in a split", lambda turn: rank(turn, split=True))
    await watch.median(prefix + "deep page of 100", lambda turn: page(deep + turn, PAGE))
    await watch.median(prefix + "deep page of a split", lambda turn: page(deep // 2 + turn, PAGE, largest))
    await watch.median(prefix + "top 100, or 1,000", lambda turn: page(turn, PAGE * competition.scale), grows=True)
    await watch.median(prefix + "50 friends, or 500", friends, grows=True)


async def time_lists(watch: Stopwatch, competition: Competition) -> None:
    async def team(turn: int) -> None:
        team_id = long_id("team", competition.someone(turn + 1) // TEAM_SIZE)
        view = await watch.call("GET", f"/v1/leaderboards/teams/players/{team_id}")
        require(view["player_id"] == team_id, "the wrong team", view)

    async def splits(_: int) -> None:
        groups = (await watch.call("GET", f"{VIEWS}/splits"))["group"]
        require(len(groups) >= competition.players // GROUP_SIZE, "groups are missing", groups)

    async def boards(_: int) -> None:
        listed = await watch.call("GET", "/v1/boards")
        require({board["board"] for board in listed} > set(competition.side_boards), "boards are missing", listed)

    await watch.median("a team's rank", team)
    await watch.median("list of splits, uncached", splits, grows=True, turns=1)
    await watch.median("list of boards", boards, grows=True)
