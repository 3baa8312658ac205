"""Logs on standard error: a line of text on a terminal, and otherwise one JSON object a line."""

import logging
import sys

import msgspec

from boards.definitions.periods import to_rfc3339


class JsonFormatter(logging.Formatter):
    def __init__(self, role: str) -> None:
        super().__init__()
        self._role = role

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": to_rfc3339(int(record.created * 1000)),
            "level": record.levelname.lower(),
            "role": self._role,
            "logger": record.name,
            "message": record.getMessage().encode(errors="replace").decode(),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info).encode(errors="replace").decode()
        return msgspec.json.encode(line).decode()


def start_logging(role: str, form: str) -> None:
    handler = logging.StreamHandler()
    as_text = form == "text" or (not form and sys.stderr.isatty())
    text = logging.Formatter(f"%(asctime)s {role}: %(message)s", "%H:%M:%S")
    handler.setFormatter(text if as_text else JsonFormatter(role))
    logging.basicConfig(level=logging.INFO, handlers=[handler], force=True)
    # These report every retry and every connection. The workers say once what they are waiting for.
    for library in ("aiokafka", "websockets", "redis"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
