"""The command group. A command's module is imported only when it runs, so that start-up stays short."""

import pkgutil
from typing import Any

import click

from boards.errors import ConfigError, Unavailable
from gateway.listen import CannotListen

COMMANDS = {
    "demo": "rankcast.cli.demo:demo",
    "serve": "rankcast.cli.serve:serve",
    "gateway": "rankcast.cli.roles:gateway",
    "worker": "rankcast.cli.roles:worker",
    "import": "rankcast.cli.import_:import_",
    "boards": "rankcast.cli.boards:boards",
    "export": "rankcast.cli.export:export",
    "watch": "rankcast.cli.watch:watch",
    "replay": "rankcast.cli.replay:replay",
    "token": "rankcast.cli.token:token",
    "key": "rankcast.cli.key:key",
    "verify": "rankcast.cli.maintenance:verify",
    "rebuild": "rankcast.cli.maintenance:rebuild",
    "backup": "rankcast.cli.backup:backup",
    "restore": "rankcast.cli.backup:restore",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return pkgutil.resolve_name(COMMANDS[cmd_name]) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (ConfigError, Unavailable, CannotListen) as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2 if isinstance(error, ConfigError) else 1)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="rankcast")
def main() -> None:
    """Live leaderboards: exact ranks, pushed to every screen."""
