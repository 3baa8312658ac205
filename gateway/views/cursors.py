"""The `after` of a page's link: the last entry of the page before, in a form that suits any store and layout."""

from contextlib import suppress
from typing import Annotated

import msgspec
from msgspec import Meta

from boards.amounts import LARGEST
from boards.definitions.periods import THE_END, THE_START
from boards.errors import Refusal
from boards.scoring.standings import Standing
from boards.text import MAX_ID_BYTES, TEAM, is_text

Total = Annotated[int, Meta(ge=-LARGEST, le=LARGEST)]


class Cursor(msgspec.Struct, frozen=True, array_like=True, forbid_unknown_fields=True):
    score: Total
    reached: Annotated[int, Meta(ge=THE_START, le=THE_END)]
    breakers: tuple[Total | None, ...]
    player: Annotated[bytes, Meta(max_length=len(TEAM) + MAX_ID_BYTES)]

    @property
    def standing(self) -> Standing:
        return Standing(self.score, self.reached, self.breakers)


def cursor_text(standing: Standing, player: bytes) -> str:
    return msgspec.msgpack.encode(Cursor(standing.score, standing.reached, standing.breakers, player)).hex()


def parse_cursor(text: str) -> Cursor:
    with suppress(ValueError, msgspec.DecodeError):
        cursor = msgspec.msgpack.decode(bytes.fromhex(text), type=Cursor)
        if is_text(cursor.player.decode().removeprefix(TEAM)):
            return cursor
    raise Refusal("invalid_request", "after must be as the Link header gave it")
