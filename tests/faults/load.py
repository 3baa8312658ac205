"""Game servers, an operator and an organiser, who send everything again until it is taken."""

import asyncio
import itertools
import json
import logging
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from uuid import uuid4

import httpx
from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError

REQUEST_TIMEOUT_S = 1  # impatient, so that many a report is sent again while its first copy is still on its way
GIVE_UP_AFTER_S = 90
RETRY_DELAY_S = 0.05
REPEAT_EVERY = 7

logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # it logs each retry while the broker is down


class Load:
    def __init__(self, stack, model, league, matches_per_second=40):
        self._stack, self._model, self.league = stack, model, league
        self._interval_s = len(stack.urls) / matches_per_second
        self._http = httpx.Client(timeout=REQUEST_TIMEOUT_S, trust_env=False)
        self._abandoned = threading.Event()
        self.taken = Counter()  # by kind: "report", "void", "board", "league", "produced"
        self.retried = Counter()

    def close(self):
        self._http.close()

    @contextmanager
    def running(self):
        """When this ends, everything that was drawn from the model has been acknowledged."""
        over = threading.Event()
        senders = [partial(self._game_server, over, first) for first in range(len(self._stack.urls))]
        senders += [partial(self._operator, over), partial(self._organiser, over), partial(self._league, over)]
        if self._stack.log == "kafka":
            senders.append(lambda: asyncio.run(self._producer(over)))
        self._abandoned.clear()
        with ThreadPoolExecutor(len(senders)) as threads:
            futures = [threads.submit(sender) for sender in senders]
            try:
                yield
            except BaseException:
                self._abandoned.set()
                raise
            finally:
                over.set()
            for future in futures:
                future.result()

    def report(self, match, first=0):
        self._send("report", "POST", "/v1/scores", self._stack.report_key, {202}, first, json=match)

    def _game_server(self, over, first):
        for number in itertools.count(1):
            self.report(self._model.new_match() if number % REPEAT_EVERY else self._model.old_match(), first)
            if over.wait(self._interval_s):
                return

    def _league(self, over):
        while not over.wait(2 * self._interval_s):
            self._send("league", "POST", "/v1/scores", self._stack.report_key, {202}, json=self.league.new_match())
            self.league.look(self._stack.urls[-1])

    def _operator(self, over):
        while not over.wait(10 * self._interval_s):
            match = self._model.new_void()
            path = f"/v1/boards/{match['board']}/matches/{match['match_id']}"
            self._send("void", "DELETE", path, self._stack.admin_key, {200})

    def _organiser(self, over):
        """Makes a board, plays on it, changes its rules, and deletes an earlier one."""
        while not over.is_set():
            for method, path, body in self._model.new_event():
                self._send("board", method, path, self._stack.admin_key, {200, 201, 202}, json=body)
            over.wait(20 * self._interval_s)

    def _send(self, kind, method, path, key, expected, first=0, **body):
        urls = self._stack.urls
        headers = {"Authorization": f"Bearer {key}"} | ({"Idempotency-Key": uuid4().hex} if kind == "board" else {})
        for attempt in self._attempts(kind):
            url = urls[(first + attempt) % len(urls)] + path
            try:
                answer = self._http.request(method, url, headers=headers, **body)
            except httpx.TransportError:
                continue
            if answer.status_code in expected:
                self.taken[kind] += 1
                return
            assert answer.status_code == 503, f"{method} {path}: {answer.status_code} {answer.text}"
            assert "Retry-After" in answer.headers

    async def _producer(self, over):
        async with AIOKafkaProducer(bootstrap_servers=self._stack["kafka"].address, acks="all") as producer:
            while not over.is_set():
                record = json.dumps(self._model.new_match()).encode()
                for _ in self._attempts("produced"):
                    try:
                        await producer.send_and_wait(f"{self._stack.name}.scores", record)
                    except KafkaError:
                        continue
                    self.taken["produced"] += 1
                    break
                await asyncio.sleep(self._interval_s)

    def _attempts(self, kind):
        deadline = time.monotonic() + GIVE_UP_AFTER_S
        for attempt in itertools.count():
            yield attempt
            self.retried[kind] += 1
            assert time.monotonic() < deadline, f"a {kind} was not taken in {GIVE_UP_AFTER_S} s"
            assert not self._abandoned.wait(RETRY_DELAY_S), "the trial has already failed"
