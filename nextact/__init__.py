"""nextact: a dialogue manager. What this module exports is the public Python API.

Each name is imported when it is first used, so that `import nextact` is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nextact.dialogue.errors import NextactError
    from nextact.dialogue.reply_types import Reply
    from nextact.manager import LocalSession, Manager
    from nextact.simulator.clients.asynchronous import AsyncClient, AsyncSession
    from nextact.simulator.clients.blocking import Client, Session
    from nextact.simulator.clients.retrying import ServiceError
    from nextact.training.environments import AgendaEnv, TextEnv

_HOMES = {
    "AgendaEnv": "training.environments",
    "AsyncClient": "simulator.clients.asynchronous",
    "AsyncSession": "simulator.clients.asynchronous",
    "Client": "simulator.clients.blocking",
    "LocalSession": "manager",
    "Manager": "manager",
    "NextactError": "dialogue.errors",
    "Reply": "dialogue.reply_types",
    "ServiceError": "simulator.clients.retrying",
    "Session": "simulator.clients.blocking",
    "TextEnv": "training.environments",
}
__all__ = [
    "AgendaEnv",
    "AsyncClient",
    "AsyncSession",
    "Client",
    "LocalSession",
    "Manager",
    "NextactError",
    "Reply",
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
