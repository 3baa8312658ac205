"""`rankcast import`"""

import click

from rankcast.cli.remote import pass_client, printable
from rankcast.cli.result_file import CheckedFile, Steps, counted, pass_file
from rankcast.cli.upload import Upload
from rankcast.client import Client


@click.command("import")
@pass_client
@pass_file
@click.option("--replace", is_flag=True, help="Correct the matches that differ from what was counted (admin key).")
def import_(client: Client, file: CheckedFile, steps: Steps, replace: bool) -> None:
    """Report a CSV, JSON or spreadsheet file of results, and wait until they are ranked.

    Running it again changes nothing. Rows that differ from what was counted are listed, and the exit status is 1.
    """
    spool = file.spool
    upload = Upload(client, spool, file.target)
    whole = spool.count()
    with steps.step("Comparing", whole.results) as progress:
        differing = steps.tell_all(upload.compare(progress))
    if replace:
        wrong = spool.count("wrong")
        with steps.step("Correcting", wrong.results) as progress:
            failed = steps.tell_all(upload.replace(progress, printable(f"import --replace {file.path.name}")))
        click.echo(f"Corrected {counted(wrong.matches - failed, 'match')}.")
    new = spool.count("unseen")
    with steps.step("Reporting", new.results) as progress:
        upload.report(progress)
    if new != whole:
        upload.settle()
    if not replace:
        steps.tell_all(upload.surplus())
    left_out = 0 if file.target.board.max_total is None else steps.tell_all(upload.set_aside())
    summary = f"{counted(whole.results, 'result')} in {counted(whole.matches, 'match')} on {file.reach}"
    news = "all new" if new == whole else f"new results in {new.matches:,} of them" if new.matches else "nothing new"
    click.echo(printable(f"{summary}: {news}."))
    if left_out:
        raise click.ClickException(f"The server set {counted(left_out, 'result')} aside.")
    if replace and failed:
        raise click.ClickException(f"{counted(failed, 'match')} could not be corrected.")
    if differing and not replace:
        raise click.ClickException(
            f"What was counted stands for {counted(differing, 'row')}. To correct it, pass --replace."
        )
