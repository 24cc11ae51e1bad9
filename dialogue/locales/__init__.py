"""Languages. Each is one file: the reader's words, and then the wording of replies."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from nextact.dialogue.errors import unknown_name

DEFAULT_LOCALE = "en"
_FOLDER = Path(__file__).parent
LOCALES = tuple(sorted(path.stem for path in _FOLDER.glob("*.toml")))


@cache
def load_locale(name: str) -> Mapping[str, Any]:
    """The tables of its file."""
    if name not in LOCALES:
        raise unknown_name("locale", name, LOCALES)
    return tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))


def find_locale(tag: str) -> str:
    """`de-AT` and `de_DE` are `de`, unless they have a file of their own."""
    own = tag.strip().lower().replace("_", "-")
    for name in (own, own.partition("-")[0]):
        if name in LOCALES:
            return name
    raise unknown_name("locale", tag, LOCALES)
