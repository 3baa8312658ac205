"""What a call can raise."""


class RankcastError(Exception):
    """The base of the client's errors."""


class Refused(RankcastError):
    """The server answered with an error. `status` is the HTTP status, or None on a subscription."""

    def __init__(self, code: str, message: str, status: int | None = None) -> None:
        super().__init__(code, message, status)
        self.code = code
        self.message = message
        self.status = status

    def __str__(self) -> str:
        return self.message


class Unreachable(RankcastError):
    """No answer came. The call may have taken effect; a report is safe to send again."""
