"""The service's settings. Each is a flag of `nextact serve` and a `NEXTACT_*` variable."""

import os
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from redis.asyncio.connection import parse_url

from nextact.dialogue.files import validating

_PREFIX = "NEXTACT_"


class ServiceSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True)

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    workers: int = Field(1, ge=1)
    redis: str | None = Field(None, repr=False)
    domains: Annotated[list[Path], NoDecode] = []
    builtin: bool = False
    checkpoints: Path | None = None
    session_seconds: int = Field(1800, ge=1, le=10**9)

    @field_validator("domains", mode="before")
    @classmethod
    def _split_like_path(cls, given: object) -> object:
        return list(filter(None, given.split(os.pathsep))) if isinstance(given, str) else given

    @field_validator("redis")
    @classmethod
    def _is_a_redis_url(cls, url: str | None) -> str | None:
        try:
            parse_url(url or "redis://")
        except ValueError:
            # The parser's own message may quote a password.
            raise ValueError("give a URL such as redis://127.0.0.1:6379/0") from None
        return url

    @model_validator(mode="after")
    def _workers_share_a_store(self) -> Self:
        if self.workers > 1 and not self.redis:
            raise ValueError("several workers need --redis, or each would have its own sessions")
        return self

    def as_environment(self) -> dict[str, str]:
        """How worker processes, which start afresh, learn these settings."""
        values = self.model_dump() | {"domains": os.pathsep.join(map(str, self.domains))}
        return {f"{_PREFIX}{k.upper()}": "" if v is None else str(v) for k, v in values.items()}


def read_service_settings(**flags: Any) -> ServiceSettings:
    """Flags that were given win over the environment."""
    with validating("Settings"):
        return ServiceSettings(**{k: v for k, v in flags.items() if v is not None})
