import asyncio
import inspect

import pytest

from rankcast.client import AsyncClient, Client
from tests.harness import Stack

CONFIG = """
[boards.global]

[boards.cup]
windows = ["named"]
decimals = 2
max_points = 10_000_000_000_000_000
tie_breakers = ["wins"]
split_by = ["country"]

[boards.show]
windows = ["named"]
review_above = 100

[boards.ranked]
windows = ["scheduled"]
schedule = { start = "2020-01-06T10:00:00", every = "6w" }
league = { size = 5, tiers = ["bronze", "gold"], promote = 1, relegate = 1 }

[boards.secret]
private = true
"""


@pytest.fixture(scope="package")
def stack():
    with Stack(CONFIG) as stack:
        yield stack


class Driven:
    """An AsyncClient behind blocking methods, so that one test serves both clients."""

    def __init__(self, client, runner):
        self._client, self._runner = client, runner

    def __getattr__(self, name):
        def method(*arguments, **options):
            value = getattr(self._client, name)(*arguments, **options)
            return self._iterate(value) if inspect.isasyncgen(value) else self._runner.run(value)

        return method

    def _iterate(self, generator):
        loop = self._runner.get_loop()
        try:
            while item := loop.run_until_complete(anext(generator, None)):
                yield item
        finally:
            loop.run_until_complete(generator.aclose())


@pytest.fixture(params=["blocking", "async"])
def connect(request):
    """Makes clients of each kind in turn."""
    clients = []
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:

        def make(*arguments, **options):
            blocking = request.param == "blocking"
            clients.append(
                Client(*arguments, **options) if blocking else Driven(AsyncClient(*arguments, **options), runner)
            )
            return clients[-1]

        yield make
        for client in clients:
            client.close()
