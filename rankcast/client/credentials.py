"""The key that a client sends, which may be a token that has to be renewed."""

from collections.abc import Awaitable, Callable

# A key or a token; or a function that fetches a token, and which only an AsyncClient may have to await.
KeySource = str | Callable[[], str] | Callable[[], Awaitable[str]] | None


class Credentials:
    """Keeps the current key. A client calls `fetch` whenever `is_due`, and gives the outcome to `store`."""

    def __init__(self, source: KeySource) -> None:
        self._fetch = source if callable(source) else None
        self.key: str | None = None
        self.is_due = self.can_renew
        if not callable(source):
            self.store(source)

    @property
    def can_renew(self) -> bool:
        return self._fetch is not None

    def fetch(self) -> str | Awaitable[str]:
        assert self._fetch is not None
        return self._fetch()

    def store(self, key: object) -> None:
        if key is not None and not isinstance(key, str):
            raise TypeError("The key must be text, or a function that returns text. Only AsyncClient awaits one.")
        key = key.strip() if key else None
        if key and not (key.isascii() and key.isprintable()):
            raise ValueError("The key must be printable ASCII.")
        self.key = key
        self.is_due = False

    def refused(self, key: str | None) -> None:
        """Note that the server refused this key. Another call may have renewed it meanwhile."""
        if self.can_renew and key == self.key:
            self.is_due = True
