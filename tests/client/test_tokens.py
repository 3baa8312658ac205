import asyncio
import time
from contextlib import closing

import pytest

from gateway.access import sign_token
from rankcast.client import AsyncClient, Refused, views


def tokens(stack, *lifetimes):
    """A key function that gives a token of each lifetime in turn, and the list of those that are left."""
    left = list(lifetimes)
    return lambda: sign_token(stack.token_secret, ["secret"], False, time.time() + left.pop(0)), left


def test_a_token_is_fetched_once_and_again_when_it_is_refused(stack, connect):
    fetch, left = tokens(stack, -600, 600, 600)
    client = connect(stack.url, fetch)
    assert client.top("secret") == client.top("secret") == []
    assert left == [600]


def test_a_call_whose_second_token_is_refused_too_raises(stack, connect):
    fetch, left = tokens(stack, -600, -600, 600)
    with pytest.raises(Refused) as refused:
        connect(stack.url, fetch).top("secret")
    assert (refused.value.status, left) == (401, [600])


def test_a_subscription_outlives_its_token(stack, connect):
    fetch, left = tokens(stack, -600, 3, 600)
    with closing(connect(stack.url, fetch).subscribe(views.top("secret"))) as updates:
        assert [next(updates).status for _ in range(3)] == ["live", "reconnecting", "live"]
    assert left == []


def test_a_subscription_gives_up_on_tokens_that_are_always_refused(stack, connect):
    with pytest.raises(Refused) as refused:
        next(connect(stack.url, lambda: "wrong", retry_for=0.2).subscribe(views.top("secret")))
    assert refused.value.code == "unauthorized"


async def test_calls_at_the_same_time_share_one_awaited_token(stack):
    fetch, left = tokens(stack, -600, 600, 600)

    async def fetch_later():
        await asyncio.sleep(0)
        return fetch()

    async with AsyncClient(stack.url, fetch_later) as client:
        assert await asyncio.gather(*(client.top("secret") for _ in range(5))) == [[]] * 5
    assert left == [600]
