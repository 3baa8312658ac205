"""The made-up competitions that `rankcast demo` plays on the boards in `boards.toml`."""

from datetime import UTC, datetime
from importlib.resources import files
from string import Template


def boards_file() -> str:
    """The text of the demo's `rankcast.toml`, whose league starts now."""
    template = Template(files(__name__).joinpath("boards.toml").read_text("utf-8"))
    return template.substitute(now=f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S}")
