"""How much one request may hold, checked before the work that would keep other callers waiting.

The limits know no field but `text`, the acts and scores, so they hold for new fields too.
"""

import re
from typing import Annotated, Any
from unicodedata import combining, normalize

from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import from_json

from nextact.dialogue.domain.domain import MAX_VALUE_LENGTH
from nextact.dialogue.errors import NextactError

MAX_BODY_BYTES = 1024 * 1024
# Entries of objects and lists. Most of a dense belief's are zeros, which cost only their parsing.
MAX_ENTRIES = 20_000
# The same without those zeros.
MAX_VALUES = 1200
# A tracker's softmax gives every value a score, and none of them is 0.
_FAINT = 1e-4
_DENSE_FROM = 100
_FAINT_SCORES_A_VALUE = 40
# In UTF-8, since what is not ASCII costs more to match.
MAX_VALUE_BYTES = 32_000
MAX_DOMAINS = 32
MAX_HYPOTHESES = 100
MAX_ACTS_IN_HYPOTHESIS = 20
MAX_ACT_ITEMS = 300
MAX_ACT_BYTES = 12_000
MAX_TEXT = 2000
# Of a result.
MAX_FACTS, MAX_FACT_LENGTH = 20, 500
# A search may return more rows than it was asked for. Further cells of a row are dropped.
MAX_ROWS_SENT, MAX_CELLS, MAX_BOOKINGS_SENT = 2000, 40, 100
# Past these, the first is not looked for: that takes a list of them all.
MAX_MISTAKES = 1000
# Unicode's own bound for text that is safe to normalize (UAX 15). Sorting marks is quadratic.
MAX_MARKS = 30

_TOO_MANY_MARKS = re.compile(rb"[^\0]{%d}" % (MAX_MARKS + 1))
_PIECE = 128
# Of a slot's scores: the request, its belief, a domain, its slots, and then these.
_SCORES_DEPTH = 4

Name = Annotated[str, Field(min_length=1, max_length=MAX_VALUE_LENGTH)]


class Strict(BaseModel):
    """A part of a request. It takes no unknown field, and no value of another type."""

    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)


def check_body(body: bytes) -> None:
    """Refuse a body with too many entries, by counting its commas and brackets unparsed."""
    if len(body) > MAX_ENTRIES and sum(map(body.count, b",[{")) > MAX_ENTRIES:
        _check_depth(body[:MAX_ENTRIES])
        raise over_limit(f"The body has over {MAX_ENTRIES} entries. Leave out scores of 0")


def _check_depth(start: bytes) -> None:
    """Report endless nesting as invalid JSON, which it is at any size."""
    try:
        from_json(start, allow_partial=True)
    except ValueError as error:
        if "recursion" in str(error):
            raise NextactError("invalid_json", f"Invalid JSON: {error}.") from None


def drop_faint_scores(content: object, depth: int = 1) -> int:
    """Remove the scores near 0 from a belief's slots that have many, and say how many went."""
    if not isinstance(content, dict):
        return 0
    if depth < _SCORES_DEPTH:
        parts = (part for part in content.values() if type(part) is dict and part)
        return sum(drop_faint_scores(part, depth + 1) for part in parts)
    if len(content) <= _DENSE_FROM:
        return 0
    faint = [key for key, score in content.items() if type(score) is float and 0 < score < _FAINT]
    for key in faint:
        del content[key]
    return len(faint)


def check_contents(request: BaseModel, dropped: int) -> None:
    """Refuse a parsed request that has too many values. `dropped` faint scores count a little."""
    texts: list[str] = []
    room = _gather(vars(request), 0, texts, MAX_VALUES - dropped // _FAINT_SCORES_A_VALUE)
    whole = "".join(texts)
    # A bound is twice the work of a value.
    _check_room(room - _joints(whole) - whole.count("<") - whole.count(">"))
    _check_size(whole, MAX_VALUE_BYTES, "The request's names and values")


def check_acts(acts: list[str]) -> None:
    """Refuse acts with too many items or bytes in all. An act with no item counts as one."""
    whole = "".join(acts)
    if len(acts) + whole.count(",") + _joints(whole) > MAX_ACT_ITEMS:
        raise over_limit(f"The acts have over {MAX_ACT_ITEMS} items in all")
    _check_size(whole, MAX_ACT_BYTES, "The acts")


def _joints(text: str) -> int:
    """How many values are joined on to others, as `thai` is in `greek | thai`."""
    return text.count(" | ") + text.count(" & ")


def check_text(text: str) -> None:
    if len(_normalized(text, MAX_TEXT)) > MAX_TEXT:
        raise over_limit(f"text has over {MAX_TEXT} characters, counted after Unicode's NFKC")


def _check_size(text: str, limit: int, what: str) -> None:
    if len(_normalized(text, limit).encode()) > limit:
        raise over_limit(f"{what} have over {limit} bytes in all, counted after Unicode's NFKC")


def _normalized(text: str, limit: int) -> str:
    """The text in NFKC, where one character can become eighteen. It stops past the limit."""
    if text.isascii() or len(text) > limit:
        return text
    normal = ""
    for start in range(0, len(text), _PIECE):
        normal += normalize("NFKC", text[start : start + _PIECE])
        if len(normal) > limit:
            return normal
    if _TOO_MANY_MARKS.search(bytes(map(combining, normal))):
        raise over_limit(f"A letter has over {MAX_MARKS} combining marks")
    return normal


def _gather(content: Any, depth: int, texts: list[str], room: int) -> int:
    """Add the strings of an object or a list to `texts`, and say how many more entries fit."""
    if isinstance(content, dict):
        if depth == _SCORES_DEPTH:
            content = {key: score for key, score in content.items() if score != 0}
        texts += content
        content = content.values()
    _check_room(room := room - len(content))
    for part in content:
        if (kind := type(part)) is str:
            texts.append(part)
        elif kind is dict or kind is list:
            room = _gather(part, depth + 1, texts, room)
        elif part is not None and kind is not float and isinstance(part, BaseModel):
            room = _gather(vars(part), depth + 1, texts, room)
    return room


def _check_room(room: int) -> None:
    if room < 0:
        raise over_limit(f"The request has over {MAX_VALUES} values, not counting scores of 0")


def over_limit(cause: str) -> NextactError:
    return NextactError("over_limit", f"{cause}.")
