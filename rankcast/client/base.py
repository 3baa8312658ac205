"""What the two clients share: the address, the key, TLS, and the list of methods."""

import functools
import os
import ssl
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, Self, TypeVar, overload

import httpx

from . import endpoints, views
from .calls import Call, encode
from .credentials import Credentials, KeySource

if TYPE_CHECKING:
    from .asynchronous import AsyncClient
    from .blocking import Client

P = ParamSpec("P")
T = TypeVar("T")

FilePath = str | os.PathLike[str]


class Method(Generic[P, T]):
    """Turns a function that describes a call into a method that sends it: blocking or awaited, as its client is."""

    def __init__(self, describe: Callable[P, Call[T]]) -> None:
        self._describe = describe
        self.__doc__ = describe.__doc__

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(self, client: "Client", owner: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, client: "AsyncClient", owner: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, client: "BaseClient | None", owner: type) -> object:
        if client is None:
            return self

        @functools.wraps(self._describe)
        def method(*args: P.args, **kwargs: P.kwargs) -> object:
            return client.send(self._describe(*args, **kwargs))

        return method


class BaseClient(ABC):
    """The settings and the methods of a client. A subclass does the I/O."""

    def __init__(
        self,
        url: str,
        key: KeySource = None,
        *,
        ca: FilePath | None = None,
        cert: FilePath | None = None,
        cert_key: FilePath | None = None,
        timeout: float = 30,
        retry_for: float = 60,
    ) -> None:
        """`key` is a report key, an admin key or a viewer token, or a function that returns a token.

        The function is asked before the first call, and again whenever the server has refused its token.

        `ca` is trusted in place of the system's authorities; `cert` and `cert_key` are for mutual TLS. One attempt may
        take `timeout` seconds, and attempts go on for `retry_for` seconds while the server is busy or out of reach.
        """
        try:
            self.url = httpx.URL(url.rstrip("/"))
        except httpx.InvalidURL as error:
            raise ValueError(f"The server's URL is malformed: {error}") from None
        if self.url.scheme not in ("http", "https") or not self.url.host:
            raise ValueError("The server's URL must start with http:// or https:// and name a host.")
        self._credentials = Credentials(key)
        self._tls = None
        if self.url.scheme == "https":
            self._tls = ssl.create_default_context(cafile=ca)
            if cert:
                self._tls.load_cert_chain(cert, cert_key)
        elif ca or cert:
            raise ValueError("A certificate was given, so the server's URL must start with https://.")
        self.retry_for = retry_for
        self._http_options: dict[str, Any] = {
            "base_url": self.url,
            "timeout": timeout,
            # Over plain HTTP, an empty context saves loading the authorities, and trusts none.
            "verify": self._tls or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        }
        self._socket_options: dict[str, Any] = {
            "uri": f"{self.url.copy_with(scheme='wss' if self._tls else 'ws')}/v1/ws",
            "ssl": self._tls,
            "compression": None,
            "open_timeout": timeout,
            "close_timeout": 1,
            "max_size": 16 * 2**20,  # A thousand rows with the largest profiles fit several times over.
        }

    @abstractmethod
    def send(self, call: Call[Any]) -> object: ...

    @staticmethod
    def _request(http: httpx.Client | httpx.AsyncClient, call: Call[Any], key: str | None) -> httpx.Request:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        headers.update(call.headers)
        if call.body is None:
            return http.build_request(call.method, call.path, headers=headers)
        headers["Content-Type"] = "application/json"
        return http.build_request(call.method, call.path, headers=headers, content=encode(call.body))

    top = Method(views.top)
    player = Method(views.player)
    cohort = Method(views.cohort)
    friends = Method(views.friends)
    standings = Method(views.standings)
    leaderboard = Method(views.leaderboard)
    splits = Method(views.splits)
    get = Method(views.at)

    report = Method(endpoints.report)
    compare = Method(endpoints.compare)
    set_profile = Method(endpoints.set_profile)
    boards = Method(endpoints.boards)
    board = Method(endpoints.board)
    periods = Method(endpoints.periods)
    put_board = Method(endpoints.put_board)
    patch_board = Method(endpoints.patch_board)
    apply_boards = Method(endpoints.apply_boards)
    delete_board = Method(endpoints.delete_board)
    delete_leaderboard = Method(endpoints.delete_leaderboard)
    page = Method(endpoints.page)
    search = Method(endpoints.search)
    history = Method(endpoints.history)
    replace_match = Method(endpoints.replace_match)
    void_match = Method(endpoints.void_match)
    restore_match = Method(endpoints.restore_match)
    adjust = Method(endpoints.adjust)
    undo_adjustment = Method(endpoints.undo_adjustment)
    ban = Method(endpoints.ban)
    unban = Method(endpoints.unban)
    erase = Method(endpoints.erase)
    approve = Method(endpoints.approve)
    reject = Method(endpoints.reject)
    freeze = Method(endpoints.freeze)
    reveal = Method(endpoints.reveal)
    unfreeze = Method(endpoints.unfreeze)
    close_period = Method(endpoints.close_period)
    reopen_period = Method(endpoints.reopen_period)
    match_history = Method(endpoints.match_history)
    player_history = Method(endpoints.player_history)
    export_player = Method(endpoints.export_player)
    recent_matches = Method(endpoints.recent_matches)
    adjustments = Method(endpoints.adjustments)
    bans = Method(endpoints.bans)
    reviews = Method(endpoints.reviews)
    rejected = Method(endpoints.rejected)
    changes = Method(endpoints.changes)
    status = Method(endpoints.status)
    events = Method(endpoints.events)
    webhooks = Method(endpoints.webhooks)
