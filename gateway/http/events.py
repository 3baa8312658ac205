"""The list of events, and how the webhooks are doing."""

from gateway.http.call import Call
from gateway.http.responses import Response, json_response
from gateway.views.paths import whole_number
from storage.ledger.events import Events, Webhooks

MAX_EVENT_ID = 10**18


async def list_events(call: Call) -> Response:
    after = whole_number("after", call.request.query_params.get("after") or "0", 0, MAX_EVENT_ID)
    limit = call.paging().limit
    async with call.gateway.postgres.connection() as connection:
        return json_response(await Events(connection).after(after, limit))


async def list_webhooks(call: Call) -> Response:
    async with call.gateway.postgres.connection() as connection:
        return json_response(await Webhooks(connection).states())
