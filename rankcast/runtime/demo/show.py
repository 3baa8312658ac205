"""Plays the demo's competitions side by side."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from rankcast.client import RankcastError

log = logging.getLogger(__name__)

PAUSE_AFTER_ERROR_S = 1.0


class Competition(Protocol):
    """Reports made-up matches to a running service."""

    def open(self) -> None:
        """Report enough at once that a visitor's first look finds a full table."""

    def play_match(self) -> Iterator[float]:
        """Report one more match. Each value is a pause, in seconds, for the caller to make."""


@contextmanager
def playing(competitions: Sequence[Competition]) -> Iterator[None]:
    """Open the competitions, and keep them going in the background until the context ends."""
    over = threading.Event()
    for competition in competitions:
        competition.open()
    for competition in competitions:
        threading.Thread(target=_play, args=(competition, over), daemon=True).start()
    try:
        yield
    finally:
        over.set()


def _play(competition: Competition, over: threading.Event) -> None:
    while not over.is_set():
        try:
            for pause_s in competition.play_match():
                if over.wait(pause_s):
                    return
        except RankcastError as error:
            log.warning("A made-up match was not taken: %s", error)
            over.wait(PAUSE_AFTER_ERROR_S)
