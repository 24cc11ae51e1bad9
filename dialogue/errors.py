"""Mistakes in a user's input: the errors that refuse it and the warnings that let it pass."""

from collections.abc import Collection, Iterable
from typing import Any, get_args

from pydantic import ValidationError
from rapidfuzz import fuzz, process

MAX_WARNINGS = 20
_MAX_QUOTED = 80


class NextactError(Exception):
    """A mistake that the caller can mend. `code` is stable; `detail` names the cause."""

    def __init__(self, code: str, detail: str, **fields: Any) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.fields = fields

    def __reduce__(self) -> tuple[Any, ...]:
        # So that it arrives whole from a worker process.
        return NextactError, (self.code, self.detail), {"fields": self.fields}


def quoted(text: object) -> str:
    """User text as it appears in a message: escaped, and cut if long."""
    shown = repr(text)
    return shown if len(shown) <= _MAX_QUOTED else shown[:_MAX_QUOTED] + "..."


def nearest(name: str, known: Iterable[str], cutoff: float = 0) -> str | None:
    match = process.extractOne(
        name[:_MAX_QUOTED], list(known), scorer=fuzz.ratio, processor=str.lower, score_cutoff=cutoff
    )
    return match[0] if match else None


def unknown_name(kind: str, name: str, known: Collection[str], where: str = "") -> NextactError:
    """The error `unknown_<kind>`, suggesting the nearest of the known names."""
    detail = f"Unknown {kind.replace('_', ' ')} {quoted(name)}{f' in {where}' if where else ''}."
    suggestion = nearest(name, known)
    if suggestion is None:
        return NextactError(f"unknown_{kind}", detail)
    detail += f" Did you mean {suggestion!r}?"
    return NextactError(f"unknown_{kind}", detail, nearest=suggestion)


def check_choice(kind: str, given: str, literal: object) -> None:
    """For an argument typed as a `Literal`, which Python itself does not check."""
    if given not in get_args(literal):
        raise unknown_name(kind, given, get_args(literal))


def describe_invalid(error: ValidationError) -> str:
    """Pydantic's first few findings on one line, each with its path."""
    findings = []
    for finding in error.errors(include_url=False, include_input=False)[:3]:
        path = ".".join(str(part)[:_MAX_QUOTED] for part in finding["loc"])
        message = finding["msg"].removeprefix("Value error, ")
        findings.append(f"{path}: {message}" if path else message)
    return "; ".join(findings)


class Warnings:
    """The warnings of one turn, without repeats and at most `MAX_WARNINGS`."""

    __slots__ = ("found",)

    def __init__(self) -> None:
        self.found: list[dict[str, str]] = []

    @property
    def full(self) -> bool:
        return len(self.found) >= MAX_WARNINGS

    def add(self, code: str, detail: str, **fields: str | None) -> None:
        warning = {"code": code, "detail": detail}
        warning.update((key, text[:_MAX_QUOTED]) for key, text in fields.items() if text)
        if not self.full and warning not in self.found:
            self.found.append(warning)

    def skip(self, error: NextactError, **fields: str | None) -> None:
        """Report as a warning what would otherwise have refused the input."""
        self.add(error.code, f"{error.detail} It was skipped.", **error.fields, **fields)
