"""How much one request may hold, checked before the work that would keep other callers waiting.

The limits know no field but `text` and the acts, so they hold for new fields too.
"""

import re
from collections.abc import Iterable
from typing import Any
from unicodedata import combining, normalize

from pydantic import BaseModel
from pydantic_core import from_json

from nextact.dialogue.errors import NextactError

MAX_BODY_BYTES = 1024 * 1024
# Entries of objects and lists. Most of a dense belief's are zeros, which cost only their parsing.
MAX_ENTRIES = 20_000
# The same without those zeros.
MAX_VALUES = 2000
MAX_CHARACTERS = 50_000
MAX_DOMAINS = 32
MAX_HYPOTHESES = 100
MAX_ACTS_IN_HYPOTHESIS = 20
MAX_ACT_ITEMS = 500
MAX_ACT_CHARACTERS = 20_000
MAX_TEXT = 2000
# Past these, the first is not looked for: that takes a list of them all.
MAX_MISTAKES = 1000
# Unicode's own bound for text that is safe to normalize (UAX 15). Sorting marks is quadratic.
MAX_MARKS = 30

_TOO_MANY_MARKS = re.compile(rb"[^\0]{%d}" % (MAX_MARKS + 1))
_PIECE = 128
# Of a slot's scores: the request, its belief, a domain, its slots, and then these.
_SCORES_DEPTH = 4


def check_body(body: bytes) -> None:
    """Before it is parsed. Commas and brackets in its strings count too."""
    if len(body) > MAX_ENTRIES and sum(map(body.count, b",[{")) > MAX_ENTRIES:
        _check_depth(body[:MAX_ENTRIES])
        raise over_limit(f"The body has over {MAX_ENTRIES} entries. Leave out scores of 0")


def _check_depth(start: bytes) -> None:
    """Endless nesting is invalid JSON, at whatever size."""
    try:
        from_json(start, allow_partial=True)
    except ValueError as error:
        if "recursion" in str(error):
            raise NextactError("invalid_json", f"Invalid JSON: {error}.") from None


def check_contents(request: BaseModel) -> None:
    texts: list[str] = []
    _gather(vars(request), 0, texts, MAX_VALUES)
    check_length(texts, MAX_CHARACTERS, "The request's names and values")


def check_acts(acts: list[str]) -> None:
    """An act with no item counts as one."""
    if len(acts) + "".join(acts).count(",") > MAX_ACT_ITEMS:
        raise over_limit(f"The acts have over {MAX_ACT_ITEMS} items in all")
    check_length(acts, MAX_ACT_CHARACTERS, "The acts")


def check_length(texts: Iterable[str], limit: int, what: str) -> None:
    """As they will be compared: under NFKC, where one character can become eighteen."""
    whole = "".join(texts)
    if len(whole) <= limit and not whole.isascii():
        whole = _normalized(whole, limit)
        if _TOO_MANY_MARKS.search(bytes(map(combining, whole))):
            raise over_limit(f"{what}: a letter has over {MAX_MARKS} combining marks")
    if len(whole) > limit:
        raise over_limit(f"{what}: over {limit} characters in all, counted after Unicode's NFKC")


def _normalized(text: str, limit: int) -> str:
    """It stops once it is past the limit."""
    pieces, length = [], 0
    for start in range(0, len(text), _PIECE):
        pieces.append(normalize("NFKC", text[start : start + _PIECE]))
        if (length := length + len(pieces[-1])) > limit:
            break
    return "".join(pieces)


def _gather(content: Any, depth: int, texts: list[str], room: int) -> int:
    """Add the strings of an object or a list to `texts`, and say how many more entries fit."""
    if isinstance(content, dict):
        if depth == _SCORES_DEPTH:
            content = {key: score for key, score in content.items() if score != 0}
        texts += content
        content = content.values()
    if (room := room - len(content)) < 0:
        raise over_limit(f"The request has over {MAX_VALUES} values, not counting scores of 0")
    for part in content:
        if (kind := type(part)) is str:
            texts.append(part)
        elif kind is dict or kind is list:
            room = _gather(part, depth + 1, texts, room)
        elif part is not None and kind is not float and isinstance(part, BaseModel):
            room = _gather(vars(part), depth + 1, texts, room)
    return room


def over_limit(cause: str) -> NextactError:
    return NextactError("over_limit", f"{cause}.")
