"""A request and the way to read its answer, without I/O, so that both clients can send it."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Any, Generic, TypeVar, cast
from urllib.parse import quote, urlencode

import httpx
import msgspec

from .errors import RankcastError, Refused

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

encode = msgspec.json.Encoder(decimal_format="number").encode


@dataclass(frozen=True)
class Call(Generic[T_co]):
    """A request, and the function that turns its response into a value."""

    method: str
    path: str
    read: Callable[[httpx.Response], T_co]
    body: object = None
    headers: Mapping[str, str] = field(default_factory=dict)

    is_paged: bool = False  # whether it reads a list whose pages are all to be fetched and joined


class Error(msgspec.Struct):
    """The body of a refusal."""

    code: str
    message: str


class _Failure(msgspec.Struct):
    error: Error


def path_of(template: str, *ids: object, **query: object) -> str:
    """Fills each `{}` with an id as one path segment, and adds the parameters that are not None."""
    segments = (quote(str(id_), safe=":") for id_ in ids)
    # A segment of bare dots would be read as a step up the path.
    path = template.format(*(part if part.strip(".") else part.replace(".", "%2E") for part in segments))
    values = {name: str(value).lower() if isinstance(value, bool) else value for name, value in given(**query).items()}
    parameters = urlencode(values, doseq=True, quote_via=quote)
    return f"{path}?{parameters}" if parameters else path


def given(**fields: object) -> dict[str, object]:
    """The fields that are not None."""
    return {name: value for name, value in fields.items() if value is not None}


def _exact_number(text: str) -> Decimal | float:
    """Read a JSON number digit for digit. Metadata may hold one whose exponent is beyond even a Decimal."""
    try:
        return Decimal(text)
    except InvalidOperation:
        return float(text)


@functools.cache
def _decoder(shape: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(shape, float_hook=_exact_number)


def decode(content: bytes | str | msgspec.Raw, shape: Any) -> Any:
    try:
        return _decoder(shape).decode(content)
    except msgspec.DecodeError as error:
        raise RankcastError(f"The answer is not one of Rankcast's ({error}). Check the server's URL.") from None


def refusal(response: httpx.Response) -> Refused:
    """The error for a response that is not a success, whether Rankcast or a proxy sent it."""
    try:
        error = decode(response.content, _Failure).error
    except RankcastError:
        error = Error("http_error", f"The server answered {response.status_code} {response.reason_phrase}.")
    return Refused(error.code, error.message, response.status_code)


def successful(response: httpx.Response) -> httpx.Response:
    """Return the response, or raise the server's refusal."""
    if not response.is_success:
        raise refusal(response)
    return response


def body_as(shape: type[T]) -> Callable[[httpx.Response], T]:
    """Make a reader that decodes a successful response into `shape`."""

    def read(response: httpx.Response) -> T:
        return cast(T, decode(successful(response).content, shape))

    return read


def next_path(path: str, response: httpx.Response) -> str | None:
    """The path of the page that follows the one read from `path`, if there is one."""
    link = response.links.get("next")
    if link is None:
        return None
    # Only the query is taken: behind a proxy, the server does not know the address that reaches it.
    return f"{path.partition('?')[0]}?{link['url'].partition('?')[2]}"
