"""`rankcast import`"""

from dataclasses import dataclass

import click

from files.spool import Count
from rankcast.cli.comparison import Comparison
from rankcast.cli.remote import pass_client, printable
from rankcast.cli.result_file import CheckedFile, Steps, counted, pass_file
from rankcast.cli.uncounted import Uncounted
from rankcast.cli.upload import Upload
from rankcast.client import Client

NO_MATCHES = Count(0, 0)


@dataclass
class Outcome:
    """What an import found and did."""

    whole: Count
    uncounted: Uncounted
    new: Count = NO_MATCHES  # the matches that were reported
    differing_rows: int = 0  # which were left as they were counted
    corrected: int = 0
    uncorrected: int = 0
    blocked: int = 0  # matches whose ids belong to another period


@click.command("import")
@pass_client
@pass_file
@click.option("--replace", is_flag=True, help="As an operator, correct the matches that differ from what was counted.")
@click.option("--move", is_flag=True, help="Like --replace, and also move matches to the period that the file gives.")
def import_(client: Client, file: CheckedFile, steps: Steps, replace: bool, move: bool) -> None:
    """Report a CSV, JSON or spreadsheet file of results, and wait until they are ranked.

    Running it again changes nothing. Rows that differ from what was counted are listed, and the exit status is 1.
    """
    outcome = _import(client, file, steps, replace or move, move)
    if replace or move:
        click.echo(f"Corrected {counted(outcome.corrected, 'match')}.")
    size = f"{counted(outcome.whole.results, 'result')} in {counted(outcome.whole.matches, 'match')}"
    click.echo(printable(f"{size} on {file.reach}: {_news(outcome)}."))
    if outcome.uncounted.total:
        click.echo(printable(f"Not counted: {outcome.uncounted}."))
    failures = _failures(outcome)
    if failures:
        raise click.ClickException(" ".join(failures))


def _import(client: Client, file: CheckedFile, steps: Steps, replace: bool, move: bool) -> Outcome:
    spool, board = file.spool, file.target.board
    outcome = Outcome(spool.count(), Uncounted(steps.tell))
    comparison = Comparison(client, spool, board, move)
    upload = Upload(client, spool, file.target, outcome.uncounted)
    with steps.step("Comparing", outcome.whole.results) as progress:
        outcome.differing_rows = steps.tell_all(comparison.run(progress))
    outcome.blocked = steps.tell_all(comparison.blocked())
    if replace:
        wrong = spool.count("wrong")
        reason = printable(f"import --{'move' if move else 'replace'} {file.path.name}")
        with steps.step("Correcting", wrong.results) as progress:
            outcome.uncorrected = steps.tell_all(upload.replace(progress, reason, move))
        outcome.corrected = wrong.matches - outcome.uncorrected
        outcome.differing_rows = 0
    outcome.new = spool.count("new")
    with steps.step("Reporting", outcome.new.results) as progress:
        upload.report(progress)
    if outcome.new != outcome.whole:
        upload.settle()
    if not replace:
        steps.tell_all(comparison.surplus())
    return outcome


def _news(outcome: Outcome) -> str:
    """Say what changed, and no more than that."""
    repeats = outcome.uncounted.reasons["repeat"]
    if outcome.new == outcome.whole and not repeats:
        return "all new"
    news = []
    if outcome.new.results > repeats:
        news.append(f"new results in {outcome.new.matches:,} of them")
    if outcome.corrected:
        news.append(f"{counted(outcome.corrected, 'match')} corrected")
    if outcome.blocked:
        news.append(f"{counted(outcome.blocked, 'match')} not reported")
    return ", ".join(news) or "nothing new"


def _failures(outcome: Outcome) -> list[str]:
    failures = []
    if outcome.blocked:
        failures.append(
            f"Another period has the id of {counted(outcome.blocked, 'match')}. If these are new matches, give them "
            "ids of their own with --match-prefix. To correct the earlier ones, name their season with --season; "
            "to take them out of it, pass --move."
        )
    if outcome.uncounted.reasons["overflow"]:
        failures.append(f"The server set {counted(outcome.uncounted.reasons['overflow'], 'result')} aside.")
    if outcome.uncorrected:
        failures.append(f"{counted(outcome.uncorrected, 'match')} could not be corrected.")
    if outcome.differing_rows:
        rows = counted(outcome.differing_rows, "row")
        failures.append(f"What was counted stands for {rows}. To correct it, pass --replace.")
    return failures
