"""The service's settings. Each is a `NEXTACT_*` variable, and all but the keys are flags too.

A field's docstring is its flag's help.
"""

import os
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar
from zoneinfo import ZoneInfo

from pydantic import Field, TypeAdapter, ValidationInfo, field_validator, model_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from nextact.client.retrying import is_plain_url
from nextact.dialogue.files import validating

_PREFIX = "NEXTACT_"
_DEFAULT_PORT = 8000
_SEPARATORS = {"domains": os.pathsep, "api_keys": ",", "cors_origins": ",", "allowed_hosts": ","}

ReaderName = Literal["words", "llm", "none"]


class ReaderSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX, env_ignore_empty=True, use_attribute_docstrings=True
    )

    reader: ReaderName = "words"
    """What reads users' text: the word reader, a language model, or nothing."""
    reader_model: Path | None = None
    """The folder of the word reader's pretrained encoder, if not ~/.cache/nextact/reader."""
    llm_url: str | None = Field(None, repr=False)
    """An OpenAI-compatible endpoint. Its key is read from NEXTACT_LLM_KEY."""
    llm_model: str | None = None
    """The model at that endpoint."""
    llm_timeout: float = Field(20, gt=0, le=600)
    """Seconds to wait for the model."""
    llm_max_tokens: int = Field(4096, ge=1)
    """The model's longest answer, with its reasoning."""
    llm_key: str | None = Field(None, repr=False)

    @field_validator("llm_url")
    @classmethod
    def _is_an_endpoint(cls, url: str | None) -> str | None:
        if url is not None and not is_plain_url(url):
            raise ValueError("give it as in http://127.0.0.1:8080/v1, with no login")
        return url

    @field_validator("llm_key")
    @classmethod
    def _fits_in_a_header(cls, key: str | None) -> str | None:
        if key and not (key.strip().isascii() and key.strip().isprintable()):
            raise ValueError("a key is one line of ASCII")
        return key and key.strip()

    @model_validator(mode="after")
    def _has_a_model(self) -> Self:
        if self.reader == "llm" and not (self.llm_url and self.llm_model):
            raise ValueError("--reader llm needs --llm-url and --llm-model")
        if (self.llm_url or self.llm_model) and "reader" not in self.model_fields_set:
            raise ValueError("--llm-url and --llm-model need --reader llm")
        return self


class ServiceSettings(ReaderSettings):
    host: str = "127.0.0.1"
    """The address to listen on. Beyond loopback it needs keys, or --no-keys."""
    port: int = Field(_DEFAULT_PORT, ge=0, le=65535)
    """The port to listen on."""
    workers: int = Field(1, ge=1)
    """How many processes serve. More than one needs --redis."""
    redis: str | None = Field(None, repr=False)
    """The URL of a Redis to keep sessions in. By default they are in memory."""
    domains: Annotated[list[Path], NoDecode] = []
    builtin: bool = False
    """Keep the built-in domains beside those of --domains."""
    checkpoints: Path | None = None
    """Serve each folder in this one as the policy of that name, in place of any bundled one."""
    reload_seconds: float = Field(2, ge=0, le=10**6)
    """How often to look for changed files. 0 is never."""
    session_seconds: int = Field(1800, ge=1, le=10**9)
    """How long an idle session is kept."""
    call_seconds: int = Field(7 * 24 * 3600, ge=1, le=10**9)
    """How long an unsettled call is kept."""
    call_folder: Path | None = None
    """Where unsettled calls are copied, in case the store forgets them. By default it is in
    ~/.local/state/nextact/calls."""
    allow_eviction: bool = False
    """Use a Redis that may drop unsettled calls."""
    max_sessions: int = Field(20_000, ge=1)
    """How many sessions are kept without Redis. Past that, the longest idle one expires."""
    max_pending: int = Field(256, ge=1)
    """How many requests a worker holds at once. More get a 503."""
    api_keys: Annotated[list[str], NoDecode] = Field([], repr=False)
    no_keys: bool = False
    """Listen beyond loopback though there are no keys."""
    allowed_hosts: Annotated[list[str], NoDecode] = []
    """More names to answer to without keys, with commas between them."""
    cors_origins: Annotated[list[str], NoDecode] = []
    """The origins of web pages that may call the service, with commas between them."""
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    """At `info`, failed requests are logged. At `debug`, all are."""
    decision_log: Path | None = None
    """Append each turn to this file, as JSON Lines."""
    timezone: str | None = None
    """Callers' time zone, as in Europe/London, for sessions that send no `now`. By default it is
    the machine's, or that of the domains' `region` if the machine is on UTC."""

    @field_validator(*_SEPARATORS, mode="before")
    @classmethod
    def _split_a_list(cls, given: object, field: ValidationInfo) -> object:
        if not isinstance(given, str):
            return given
        parts = list(filter(None, map(str.strip, given.split(_SEPARATORS[field.field_name or ""]))))
        if not parts:
            # Two unset variables joined by a comma must not turn the keys off.
            raise ValueError("it is set, but lists nothing")
        return parts

    @field_validator("port", mode="before")
    @classmethod
    def _not_a_service_link(cls, given: object) -> object:
        """Kubernetes sets NEXTACT_PORT=tcp://ADDRESS in every pod beside a Service `nextact`."""
        return _DEFAULT_PORT if isinstance(given, str) and given.startswith("tcp://") else given

    @field_validator("log_level", mode="before")
    @classmethod
    def _in_any_case(cls, given: object) -> object:
        return given.lower() if isinstance(given, str) else given

    @field_validator("cors_origins")
    @classmethod
    def _as_browsers_send_them(cls, origins: list[str]) -> list[str]:
        return [origin.rstrip("/") for origin in origins]

    @field_validator("timezone")
    @classmethod
    def _is_a_time_zone(cls, name: str | None) -> str | None:
        return name and TypeAdapter(ZoneInfo).validate_python(name).key

    @field_validator("redis")
    @classmethod
    def _is_a_redis_url(cls, url: str | None) -> str | None:
        if url is not None:
            # Imported late, since every command imports these settings.
            from nextact.service.sessions.redis_url import read_redis_url

            read_redis_url(url)
        return url

    @model_validator(mode="after")
    def _workers_share_a_store(self) -> Self:
        if self.workers > 1 and not self.redis:
            raise ValueError("several workers need --redis, or each would have its own sessions")
        return self

    def folder_of_calls(self) -> Path:
        """By default, services share one only if they have one Redis, or none and one address."""
        if self.call_folder:
            return self.call_folder
        state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
        place = f"{self.host} {self.port}"
        if self.redis:
            from nextact.service.sessions.redis_url import read_redis_url

            place = read_redis_url(self.redis).place
        return Path(state, "nextact", "calls", sha256(place.encode()).hexdigest()[:16])

    def as_environment(self) -> dict[str, str]:
        """How worker processes, which start afresh, learn these settings."""
        values = self.model_dump()
        values |= {name: mark.join(map(str, values[name])) for name, mark in _SEPARATORS.items()}
        return {f"{_PREFIX}{k.upper()}": "" if v is None else str(v) for k, v in values.items()}


_Settings = TypeVar("_Settings", bound=ReaderSettings)


def read_settings(kind: type[_Settings], flags: dict[str, Any]) -> _Settings:
    """Flags that were given win over the environment."""
    with validating("Settings"):
        return kind(**{k: v for k, v in flags.items() if v is not None})


def read_service_settings(**flags: Any) -> ServiceSettings:
    return read_settings(ServiceSettings, flags)
