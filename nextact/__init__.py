"""nextact: a dialogue manager. What this module exports is the public Python API.

Each name is imported when it is first used, so that `import nextact` is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nextact.dialogue.errors import NextactError
    from nextact.dialogue.reply_types import Reply
    from nextact.manager import LocalSession, Manager
    from nextact.simulator.async_client import AsyncClient, AsyncSession
    from nextact.simulator.calls import ServiceError
    from nextact.simulator.client import Client, Session
    from nextact.training.environments import AgendaEnv, TextEnv

_HOMES = {
    "AgendaEnv": "training.environments",
    "AsyncClient": "simulator.async_client",
    "AsyncSession": "simulator.async_client",
    "Client": "simulator.client",
    "LocalSession": "manager",
    "Manager": "manager",
    "NextactError": "dialogue.errors",
    "Reply": "dialogue.reply_types",
    "ServiceError": "simulator.calls",
    "Session": "simulator.client",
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


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nextact' has no attribute {name!r}")
    return getattr(import_module(f"nextact.{_HOMES[name]}"), name)
