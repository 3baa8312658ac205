"""The long run: `python -m tests.faults --minutes 60 --log kafka`."""

import secrets
import time
from random import Random

import click

from tests.faults.catalogue import BY_LOG, BY_REDIS, faults_for
from tests.faults.trial import trial_on


@click.command(context_settings={"show_default": True})
@click.option("--minutes", type=click.FloatRange(0), default=30)
@click.option("--log", type=click.Choice(list(BY_LOG)), default="kafka")
@click.option("--redis", type=click.Choice(list(BY_REDIS)), default="single")
@click.option("--rate", type=click.IntRange(1), default=200, help="Matches a second, at most.")
@click.option("--seed", type=int, default=lambda: secrets.randbelow(10**6), help="Repeats the order of the faults.")
@click.option("--only", default="", help="Only the faults whose names contain this.")
def main(minutes, log, redis, rate, seed, only):
    """Break one installation over and over, under load. Stops at the first disagreement, with every log."""
    faults = [fault for fault in faults_for(log, redis) if only in fault.__name__]
    if not faults:
        raise click.BadParameter("no fault has that in its name", param_hint="--only")
    click.echo(f"Seed {seed}")
    random, survived = Random(seed), 0
    with trial_on(log, redis, seed, rate) as trial:
        end = time.monotonic() + 60 * minutes
        while (began := time.monotonic()) < end:
            fault = random.choice(faults)
            click.echo(f"{fault.__name__.replace('_', ' ')}: ", nl=False)
            trial.run(fault)
            survived += 1
            click.echo(f"all agree after {time.monotonic() - began:.1f} s")
        click.echo(f"{survived} faults survived. Taken: {dict(trial.load.taken)}. Retried: {dict(trial.load.retried)}.")


main()
