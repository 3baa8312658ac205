"""The made-up competitions that `rankcast demo` plays on the boards in `boards.toml`."""

from importlib.resources import files


def boards_file() -> str:
    """The text of the demo's `rankcast.toml`."""
    return files(__name__).joinpath("boards.toml").read_text("utf-8")
