"""A client in a process of its own, which takes commands and gives events as lines of JSON."""

import queue
import subprocess
import threading
from collections import defaultdict
from decimal import Decimal

import msgspec

TIMEOUT_S = 30

encode = msgspec.json.Encoder(decimal_format="number").encode
decode = msgspec.json.Decoder(float_hook=Decimal).decode


class Driver:
    """An event is a command's `value` or `error`, or a subscription's `update`, `error` or `state`."""

    def __init__(self, command, **options):
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
        self._arriving = queue.Queue()
        self.unread = defaultdict(list)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._process:
            self._process.kill()
            self._reader.join()

    def start(self, do, **arguments):
        self._process.stdin.write(encode({"do": do, **arguments}) + b"\n")
        self._process.stdin.flush()

    def do(self, do, **arguments):
        """Runs a command, and returns its value."""
        self.start(do, **arguments)
        return self.next("value")

    def fails(self, do, **arguments):
        """Runs a command, and returns its error."""
        self.start(do, **arguments)
        return self.next("error")

    def next(self, kind):
        while not self.unread[kind]:
            try:
                event = self._arriving.get(timeout=TIMEOUT_S)
            except queue.Empty:
                event = None
            assert event, f"no {kind} came; the other events were {dict(self.unread)}"
            [(name, content)] = event.items()
            self.unread[name].append(content)
        return self.unread[kind].pop(0)

    def update_where(self, condition):
        while True:
            update = self.next("update")
            if condition(update):
                return update

    def _read(self):
        for line in self._process.stdout:
            self._arriving.put(decode(line))
        self._arriving.put(None)


def assert_has(actual, expected, where="it"):
    """Every field of `expected` is in `actual`. A number may be a string of the same digits, as in JavaScript."""
    if isinstance(expected, dict):
        assert isinstance(actual, dict), f"{where} is {actual!r}"
        for name, value in expected.items():
            assert name in actual, f"{where} has no {name}"
            assert_has(actual[name], value, f"{where}.{name}")
    elif isinstance(expected, list):
        assert isinstance(actual, list) and len(actual) == len(expected), f"{where} is {actual!r}, not {expected!r}"
        for index, (item, expected_item) in enumerate(zip(actual, expected, strict=True)):
            assert_has(item, expected_item, f"{where}[{index}]")
    elif type(expected) in (int, Decimal) and isinstance(actual, str):
        assert Decimal(actual) == expected, f"{where} is {actual}, not {expected}"
    else:
        assert actual == expected, f"{where} is {actual!r}, not {expected!r}"
