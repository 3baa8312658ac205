"""What the environment says about the stores and the keys. Field `x_y` is the variable `RANKCAST_X_Y`."""

import re
from collections.abc import Mapping
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from boards.errors import ConfigError
from workers.policy import Policy, Seconds

PREFIX = "RANKCAST_"


class Settings(Policy, frozen=True, kw_only=True):
    redis_url: str = ""
    postgres_url: str = ""
    stream_url: str = ""
    kafka: str = ""
    kafka_prefix: Annotated[str, Meta(pattern=r"^[\w.-]+$")] = "rankcast"
    kafka_replicas: Annotated[int, Meta(ge=1)] | None = None
    kafka_tls: bool = False
    kafka_ca: str = ""
    kafka_sasl: Literal["", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = ""
    kafka_username: str = ""
    kafka_password: str = ""
    partitions: Annotated[int, Meta(ge=1, le=1024)] | None = None
    read_from_replicas: bool = False
    push_interval_seconds: Annotated[float, Meta(gt=0, le=1)] = 0.25
    max_connections: Annotated[int, Meta(ge=1)] | None = None
    drain_seconds: Seconds = 3
    log_format: Literal["", "text", "json"] = ""
    report_key: str = ""
    admin_key: str = ""
    metrics_key: str = ""
    token_secret: str = ""

    def __repr__(self) -> str:
        """Keys and passwords stay out of logs and tracebacks."""
        return "Settings(...)"


def read_settings(environ: Mapping[str, str]) -> Settings:
    values = {name: value for name in Settings.__struct_fields__ if (value := environ.get(PREFIX + name.upper()))}
    try:
        return msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        message = re.sub(r"`\$\.(\w+)`", lambda field: PREFIX + field[1].upper(), str(error))
        raise ConfigError(message) from None
