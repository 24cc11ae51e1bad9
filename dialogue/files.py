"""Reading and writing files, with errors that name the file and the cause."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from nextact.dialogue.errors import NextactError, describe_invalid


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise NextactError("unreadable_file", f"{path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise NextactError("unreadable_file", f"{path}: save this file as UTF-8.") from error


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise NextactError("invalid_file", f"{path}: {error}.") from error


@contextmanager
def validating(source: object, code: str = "invalid_file") -> Iterator[None]:
    """Turn a failed validation into one message that starts with `source`."""
    try:
        yield
    except ValidationError as error:
        raise NextactError(code, f"{source}: {describe_invalid(error)}.") from error


def write_atomically(path: Path, content: bytes) -> None:
    """Written beside its destination and renamed, so that an interruption loses nothing."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)
