"""nextact: a dialogue manager. What this module exports is the public Python API.

Each name is imported when it is first used, so that `import nextact` is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nextact.client.asynchronous import AsyncClient, AsyncSession
    from nextact.client.backends import AsyncBackend, Backend, Result
    from nextact.client.blocking import Client, Session
    from nextact.client.retrying import ServiceError
    from nextact.dialogue.errors import NextactError
    from nextact.dialogue.respond.reply_types import Call, Reply
    from nextact.manager import LocalSession, Manager
    from nextact.simulator.environments import AgendaEnv, TextEnv

_HOMES = {
    "AgendaEnv": "simulator.environments",
    "AsyncBackend": "client.backends",
    "AsyncClient": "client.asynchronous",
    "AsyncSession": "client.asynchronous",
    "Backend": "client.backends",
    "Call": "dialogue.respond.reply_types",
    "Client": "client.blocking",
    "LocalSession": "manager",
    "Manager": "manager",
    "NextactError": "dialogue.errors",
    "Reply": "dialogue.respond.reply_types",
    "Result": "client.backends",
    "ServiceError": "client.retrying",
    "Session": "client.blocking",
    "TextEnv": "simulator.environments",
}
__all__ = [
    "AgendaEnv",
    "AsyncBackend",
    "AsyncClient",
    "AsyncSession",
    "Backend",
    "Call",
    "Client",
    "LocalSession",
    "Manager",
    "NextactError",
    "Reply",
    "Result",
    "ServiceError",
    "Session",
    "TextEnv",
]


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nextact' has no attribute {name!r}")
    return getattr(import_module(f"nextact.{_HOMES[name]}"), name)
