"""`rankcast watch`"""

from contextlib import closing, suppress
from typing import Unpack

import click
from rich import box
from rich.console import Console, Group
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from rankcast.cli.remote import pass_client, printable, split_options
from rankcast.client import Client, PlayerView, Row, Update, views

STATUS_STYLES = {"live": "green", "frozen": "cyan", "final": "blue", "updating": "yellow", "reconnecting": "red"}

Shown = list[Row] | PlayerView | None


@click.command()
@pass_client
@click.argument("leaderboard")
@click.option("--player", help="Follow this player and their neighbours.")
@click.option("--limit", type=click.IntRange(1, 1000), default=10, help="About how many rows to show.")
@split_options
def watch(client: Client, leaderboard: str, player: str | None, limit: int, **split: Unpack[views.Split]) -> None:
    """Show a live table in the terminal, until Ctrl-C."""
    view: views.View[Shown] = views.top(leaderboard, limit, **split)
    if player is not None:
        view = views.player(leaderboard, player, min(limit // 2, 50), **split)
    console = Console()
    live = Live(console=console, auto_refresh=False)
    ranks: dict[str, int] = {}
    with suppress(KeyboardInterrupt), live, closing(client.subscribe(view)) as updates:
        for update in updates:
            screen = _screen(update, player, ranks)
            ranks = {row.player_id: row.rank for row in _rows(update.data)}
            if console.is_interactive:
                live.update(screen, refresh=True)
            else:
                console.print(screen)


def _rows(data: Shown) -> list[Row]:
    return [*data.above, data, *data.below] if isinstance(data, PlayerView) else data or []


def _screen(update: Update[Shown], player: str | None, ranks: dict[str, int]) -> Group:
    """Everything is a `Text`, in which rich reads no markup."""
    status = (printable(update.status), STATUS_STYLES.get(update.status, ""))
    heading = Text.assemble((printable(update.leaderboard), "bold"), "  ", status)
    rows = _rows(update.data)
    if not rows:
        return Group(
            heading, Text("No results yet." if player is None else f"{printable(player)} has no standing yet.")
        )
    if isinstance(update.data, PlayerView):
        about = "" if update.data.exact else "about "
        heading.append(f"  {about}{update.data.rank:,} of {update.data.players:,}, top {update.data.top_percent:f}%")
    table = Table(
        Column("Rank", justify="right", no_wrap=True),
        Column(no_wrap=True),
        Column("Name", overflow="ellipsis"),
        Column("Score", justify="right", no_wrap=True),
        box=box.SIMPLE_HEAD,
    )
    decimals = max(len(f"{row.score:f}".partition(".")[2]) for row in rows)
    for row in rows:
        table.add_row(
            Text(f"{row.rank:,}"),
            _movement(ranks.get(row.player_id, row.rank) - row.rank),
            Text(printable(row.name), no_wrap=True),
            Text(f"{row.score:,.{decimals}f}"),
            style="reverse" if row.player_id == player else None,
        )
    return Group(heading, table)


def _movement(places: int) -> Text:
    return Text(f"{places:+}" if places else "", "green" if places > 0 else "red")
