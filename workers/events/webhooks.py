"""Sending events to webhooks. Each has a task of its own, so a receiver that is slow or down delays only itself."""

import asyncio
from typing import NoReturn

from boards.events.webhooks import Webhook
from storage.ledger.events import Webhooks
from storage.ledger.postgres import Postgres
from workers.retry import Retry

CHECK_INTERVAL_S = 1.0  # for the lock, and for changes to the webhooks


async def send_webhooks(postgres: Postgres, secret: str) -> NoReturn:
    """Runs a sender for each stored webhook, in whichever process has the lock."""

    async def while_unchanged() -> None:
        async with postgres.connection() as connection:
            store = Webhooks(connection)
            webhooks = await store.stored()
            if webhooks:
                async with store.sending_lock() as held:
                    if held:
                        await _send_until_changed(store, postgres, webhooks, secret)

    await Retry("sending webhooks").for_ever(while_unchanged, CHECK_INTERVAL_S)


async def _send_until_changed(store: Webhooks, postgres: Postgres, webhooks: list[Webhook], secret: str) -> None:
    """Asking on the connection that has the lock also shows when the lock is lost."""
    from workers.events.sender import Sender  # httpx would add a sixth to the start of every role

    tasks = [asyncio.create_task(Sender(postgres, webhook, secret).run()) for webhook in webhooks]
    try:
        while await store.stored() == webhooks:
            failed, _ = await asyncio.wait(tasks, timeout=CHECK_INTERVAL_S, return_when=asyncio.FIRST_EXCEPTION)
            for task in failed:
                task.result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
