import secrets

import pytest

from tests.harness import Stack


@pytest.fixture(scope="package")
def stack():
    with Stack("[boards.global]") as stack:
        yield stack


@pytest.fixture
def board():
    """A name that no other test uses."""
    return f"b{secrets.token_hex(4)}"
