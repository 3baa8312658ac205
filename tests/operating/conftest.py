import secrets

import pytest


@pytest.fixture
def season():
    """A name that no other test uses, for a season and for ids within it."""
    return f"s{secrets.token_hex(4)}"
