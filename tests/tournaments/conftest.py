import pytest

from tests.harness import Stack


@pytest.fixture(scope="module")
def stack():
    """Each test makes the boards that it needs."""
    with Stack() as stack:
        yield stack
