"""The errors that a caller or an operator can be given."""


class Refusal(Exception):
    """An error for the caller. The message names the cause and the fix."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message


class Unavailable(Refusal):
    """A store cannot do this now. Trying again is safe."""

    def __init__(self, message: str) -> None:
        super().__init__("unavailable", message)


class ConfigError(Exception):
    """The configuration is wrong, or disagrees with the stored data. Only an operator can put it right."""
