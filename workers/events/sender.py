"""Sending one webhook its events."""

import asyncio
import logging
from typing import NoReturn

import httpx

from boards.definitions.periods import now_ms
from boards.errors import ConfigError
from boards.events.kinds import Event
from boards.events.webhooks import Webhook
from boards.reports.bodies import to_json
from storage.ledger.events import Webhooks
from storage.ledger.postgres import Postgres
from workers.events.signing import Signer
from workers.retry import Retry

IDLE_INTERVAL_S = 0.25
ATTEMPT_TIMEOUT_S = 15.0
FIRST_WAIT_S = 1.0
LONGEST_WAIT_S = 60.0
MAX_ANSWER_BYTES = 64 * 1024  # reading a short answer to its end keeps the connection; a long one is cut off
MAX_ERROR_CHARACTERS = 300

logger = logging.getLogger(__name__)


class Sender:
    """Sends one webhook its events in order, each until it gets a 2xx."""

    def __init__(self, postgres: Postgres, webhook: Webhook, secret: str) -> None:
        self.webhook = webhook
        self._postgres = postgres
        self._secret = secret
        self._wait_s = FIRST_WAIT_S

    async def run(self) -> NoReturn:
        async with httpx.AsyncClient(timeout=None, follow_redirects=False) as http:
            await Retry(f"webhook {self.webhook.name}").for_ever(lambda: self._send_next(http))

    async def _send_next(self, http: httpx.AsyncClient) -> None:
        name = self.webhook.name
        # Read anew for each attempt, since an erasure may have removed the event meanwhile.
        async with self._postgres.connection() as connection:
            event = await Webhooks(connection).next_event(name)
        if event is None:
            await asyncio.sleep(IDLE_INTERVAL_S)
            return
        error = await self._attempt(http, event)
        async with self._postgres.connection() as connection:
            if error is None:
                await Webhooks(connection).note_taken(name, event)
                self._wait_s = FIRST_WAIT_S
                return
            await Webhooks(connection).note_failure(name, error, now_ms())
        logger.warning("webhook %s has not taken event %s: %s. Next try in %g s", name, event.id, error, self._wait_s)
        await asyncio.sleep(self._wait_s)
        self._wait_s = min(2 * self._wait_s, LONGEST_WAIT_S)

    async def _attempt(self, http: httpx.AsyncClient, event: Event) -> str | None:
        """Returns what went wrong, if anything did."""
        try:
            async with asyncio.timeout(ATTEMPT_TIMEOUT_S):
                response = await self._post(http, event)
        except TimeoutError:
            return f"the receiver did not answer within {ATTEMPT_TIMEOUT_S:g} seconds"
        except ConfigError as error:
            return str(error)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            return f"the request failed with {error!r}"[:MAX_ERROR_CHARACTERS]
        if response.is_redirect:
            return f"the receiver answered {response.status_code}, and redirects are not followed; give the final url"
        return None if response.is_success else f"the receiver answered {response.status_code}"

    async def _post(self, http: httpx.AsyncClient, event: Event) -> httpx.Response:
        body = to_json(event)
        headers = {"content-type": "application/json", "user-agent": "Rankcast"}
        headers |= Signer(self._secret).headers(event.id, body)
        async with http.stream("POST", self.webhook.url, content=body, headers=headers) as response:
            async for _ in response.aiter_raw():
                if response.num_bytes_downloaded > MAX_ANSWER_BYTES:
                    break
        return response
