"""`rankcast serve`."""

import json
import os
import shlex
from pathlib import Path
from typing import Any

import click

from boards.amounts import to_text
from boards.definitions.board import Boards
from gateway.listen import Listen
from rankcast.cli.options import config_option, data_dir_option, listen_options
from rankcast.runtime.config_file import load_boards
from rankcast.runtime.local import KEY_FILES, data_folder
from rankcast.runtime.service import running_service


@click.command()
@config_option
@data_dir_option
@listen_options
def serve(config: Path | None, data_dir: Path | None, **flags: Any) -> None:
    """Run every role, with an embedded server for each store that has no URL."""
    folder, listen = data_folder(config, data_dir), Listen(**flags)
    boards = load_boards(config)
    with running_service(config, folder, listen) as supervisor:
        click.echo(introduction(boards, folder, listen))
        supervisor.run()


def introduction(boards: Boards, folder: Path, listen: Listen) -> str:
    url = listen.url()
    lines = [f"Rankcast is ready at {url}/ with its console at {url}/console", "", f"  {'Data':<14}{folder}"]
    for variable, name in KEY_FILES.items():
        label = variable.removeprefix("RANKCAST_").replace("_", " ").capitalize()
        lines.append(f"  {label:<14}{f'from {variable}' if os.environ.get(variable) else folder / name}")
    return "\n".join([*lines, "", "Report a result:", "", f"  {example_report(boards, folder, listen)}", ""])


def example_report(boards: Boards, folder: Path, listen: Listen) -> str:
    """A command that these boards accept. The shell fills in the key, so that it is never printed."""
    board = next(board for board in boards.values() if not board.teams_of)
    lowest, highest = board.point_range
    points = to_text(max(lowest, min(30 * 10**board.decimals, highest, board.review_limit)), board.decimals)
    result = f'{{"player_id": "p_42", "name": "Ada", "points": {points}}}'
    body = f'{{"board": {json.dumps(board.name)}, "match_id": "example", "results": [{result}]}}'
    key = f"$(cat {shlex.quote(str(folder / KEY_FILES['RANKCAST_REPORT_KEY']))})"
    if os.environ.get("RANKCAST_REPORT_KEY"):
        key = "${RANKCAST_REPORT_KEY%%,*}"
    words = ["curl", shlex.quote(f"{listen.url(listen.report_port)}/v1/scores?wait=true")]
    if listen.tls_cert:
        words.append("--insecure")  # the certificate is for the public name, and this address is local
    if listen.client_ca:
        words.append("--cert CLIENT.pem --key CLIENT.key")
    return " ".join(
        [*words, f'-H "Authorization: Bearer {key}"', "-H 'Content-Type: application/json'", f"-d '{body}'"]
    )
