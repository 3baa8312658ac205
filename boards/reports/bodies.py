"""What callers send. The same types validate requests and describe them in the OpenAPI document."""

from codecs import BOM_UTF8
from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import UNSET, Meta, Raw, UnsetType

from boards.amounts import LARGEST
from boards.errors import Refusal

T = TypeVar("T")

MAX_REQUEST_BYTES = 1 << 20
MAX_RESULTS = 10_000
MAX_REVEALED = 1000

Id = str | int
Points = Annotated[int | Decimal, Meta(extra_json_schema={"anyOf": [{"type": "number"}, {"type": "string"}]})]
Time = Annotated[datetime, Meta(tz=True)]


class Input(msgspec.Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class MatchResult(Input, kw_only=True, gc=False):
    """One player's points in a match. The profile fields that are given update the player's profile."""

    player_id: Id
    points: Points | None = None  # required, unless the board has a points table
    tie_breakers: dict[str, int] | None = None
    stats: dict[str, int] | None = None
    placement: Annotated[int, Meta(ge=1, le=LARGEST)] | None = None
    details: Raw | UnsetType = UNSET
    name: str | None = None
    avatar: str | None = None
    country: str | None = None
    metadata: Raw | UnsetType = UNSET
    group: Id | None = None
    team_id: Id | None = None
    team_name: str | None = None
    team_avatar: str | None = None


Results = Annotated[list[MatchResult], Meta(min_length=1)]


class Match(Input, kw_only=True):
    match_id: Id
    results: Results
    board: str | None = None
    season: Id | None = None
    occurred_at: Time | None = None
    provisional: Annotated[int, Meta(ge=0, le=LARGEST)] | None = None


class ProfileUpdate(Input, kw_only=True):
    """A field that is left out stays as it is; null clears it."""

    name: str | UnsetType | None = UNSET
    avatar: str | UnsetType | None = UNSET
    country: str | UnsetType | None = UNSET
    metadata: Raw | UnsetType = UNSET


class Reasoned(Input, kw_only=True):
    reason: str | None = None


class Replacement(Reasoned, kw_only=True):
    """Without `results`, restores a voided match."""

    results: Results | None = None
    season: Id | None = None
    occurred_at: Time | None = None
    match_id: Id | None = None  # these two may repeat the path, so that a report's body serves as it is
    board: str | None = None


class NewAdjustment(Reasoned, kw_only=True):
    adjustment_id: Id
    player_id: Id
    points: Points
    season: Id | None = None
    occurred_at: Time | None = None


class RevealCount(Reasoned, kw_only=True):
    """Either `count`, the total to have revealed, or `step`, how many more."""

    count: Annotated[int, Meta(ge=1, le=MAX_REVEALED)] | None = None
    step: Annotated[int, Meta(ge=1, le=MAX_REVEALED)] | None = None


Report = Match | list[Match]
to_json = msgspec.json.Encoder(decimal_format="number").encode
_decoder = cache(msgspec.json.Decoder)


def parse(body: bytes, shape: type[T]) -> T:
    decoder: msgspec.json.Decoder[T] = _decoder(shape)  # type: ignore[arg-type]
    try:
        return decoder.decode(body.removeprefix(BOM_UTF8))  # Windows tools save JSON with one
    except msgspec.ValidationError as error:
        raise Refusal("invalid_field", str(error)[-300:].replace("`$.", "`").replace("`$[", "`[")) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Refusal("invalid_json", f"send one JSON value in UTF-8: {error}") from None
    except RecursionError:
        raise Refusal("too_large", "the JSON is nested too deeply") from None


def parse_report(body: bytes) -> list[Match]:
    shape: Any = Report
    report: Report = parse(body, shape)
    matches = report if isinstance(report, list) else [report]
    if sum(len(match.results) for match in matches) > MAX_RESULTS:
        raise Refusal("too_large", f"results: a request takes up to {MAX_RESULTS:,}; send several requests")
    return matches
