from contextlib import ExitStack

import pytest

from tests.harness.servers import short_folder


@pytest.fixture
def folder():
    with short_folder() as made:
        yield made


@pytest.fixture
def run(folder):
    """`run(process)` starts one that ends with the test."""
    with ExitStack() as running:

        def start(process):
            running.callback(process.kill)
            return process.start()

        yield start
