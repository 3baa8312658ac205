"""A naive Rankcast: it keeps every result in a list, and sorts. It imports nothing of the product."""

from tests.model.history import Model
from tests.model.rules import Rules, configuration

__all__ = ["Model", "Rules", "configuration"]
