"""nextact: a dialogue manager. What this module exports is the public Python API.

Each name is imported when it is first used, so that `import nextact` is quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nextact.dialogue.errors import NextactError
    from nextact.training.environments import AgendaEnv, TextEnv

_HOMES = {
    "NextactError": "dialogue.errors",
    "AgendaEnv": "training.environments",
    "TextEnv": "training.environments",
}
__all__ = ["AgendaEnv", "NextactError", "TextEnv"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nextact' has no attribute {name!r}")
    return getattr(import_module(f"nextact.{_HOMES[name]}"), name)
