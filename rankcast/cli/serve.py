"""`rankcast serve`."""

import json
import os
import shlex
from decimal import Decimal
from pathlib import Path
from typing import Any

import click
import httpx
import msgspec

from gateway.listen import Listen
from rankcast.cli.options import config_option, data_dir_option, listen_options
from rankcast.runtime.config_file import load_boards
from rankcast.runtime.local import KEY_FILES, data_folder, local_environment
from rankcast.runtime.service import gateway_client, running_service

BOARDS_NAMED = 8
EXAMPLE_POINTS = Decimal(30)


class ServedBoard(msgspec.Struct):
    """As much of an entry of GET /v1/boards as it takes to make up a result for it."""

    board: str
    min_points: Decimal
    max_points: Decimal
    max_total: Decimal | None = None
    review_above: Decimal | None = None
    teams_of: str | None = None
    points: dict[str, Any] | None = None


@click.command()
@config_option
@data_dir_option
@listen_options
def serve(config: Path | None, data_dir: Path | None, **flags: Any) -> None:
    """Run every role, with an embedded server for each store that has no URL."""
    folder, listen = data_folder(config, data_dir), Listen(**flags)
    load_boards(config)  # so that a wrong file is refused before anything is made
    with running_service(config, folder, listen) as supervisor:
        click.echo(introduction(served_boards(folder, listen), folder, listen))
        supervisor.run()


def served_boards(folder: Path, listen: Listen) -> list[ServedBoard]:
    """The first page of the gateway's boards, which may have been made or changed since the file was written."""
    key = local_environment(folder)["RANKCAST_REPORT_KEY"].split(",")[0].strip()
    with gateway_client(listen) as gateway:
        try:
            answer = gateway.get(
                "/v1/boards", headers={"Authorization": f"Bearer {key}"}, timeout=10
            ).raise_for_status()
        except httpx.HTTPError:  # a store that has just gone down is no reason to stop serving
            return []
    return msgspec.json.decode(answer.content, type=list[ServedBoard])


def introduction(boards: list[ServedBoard], folder: Path, listen: Listen) -> str:
    url = listen.url()
    facts = {"Boards": _names(boards) or f"see {url}/v1/boards", "Data": str(folder)}
    for variable, name in KEY_FILES.items():
        label = variable.removeprefix("RANKCAST_").replace("_", " ").capitalize()
        facts[label] = f"from {variable}" if os.environ.get(variable) else str(folder / name)

    lines = [f"Rankcast is ready at {url}/ with its console at {url}/console", ""]
    lines += [f"  {label:<14}{fact}" for label, fact in facts.items()]
    reporting = [board for board in boards if not board.teams_of]
    if reporting:
        lines += ["", "Report a result:", "", f"  {example_report(reporting[0], folder, listen)}"]
    return "\n".join([*lines, ""])


def _names(boards: list[ServedBoard]) -> str:
    names = ", ".join(board.board for board in boards[:BOARDS_NAMED])
    return f"{names} and more" if len(boards) > BOARDS_NAMED else names


def _example_outcome(board: ServedBoard) -> str:
    """The field that says how the player did, with a value that counts at once."""
    if board.points:
        return '"placement": 1'
    ceilings = [limit for limit in (board.max_points, board.max_total, board.review_above) if limit is not None]
    return f'"points": {max(board.min_points, min(EXAMPLE_POINTS, *ceilings)):f}'


def example_report(board: ServedBoard, folder: Path, listen: Listen) -> str:
    """A command that this board accepts. The shell fills in the key, so that it is never printed."""
    result = f'{{"player_id": "p_42", "name": "Ada", {_example_outcome(board)}}}'
    body = f'{{"board": {json.dumps(board.board)}, "match_id": "example", "results": [{result}]}}'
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
