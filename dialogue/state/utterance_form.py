"""One utterance as a language model describes it. `GET /schema` narrows this to given domains."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

Signal = Literal[
    "another", "list", "repeat", "wait", "human", "restart", "hello", "thanks", "goodbye"
]
Booking = Literal["none", "begin", "change", "cancel", "cancel_all", "status"]
Answer = Literal["none", "yes", "no"]

_MAX_ENTRIES, _MAX_DOMAINS = 50, 32
_FEW = Field(max_length=_MAX_ENTRIES)


class _Part(BaseModel):
    """A field that says nothing may be null, or left out."""

    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)


class HeardWish(_Part):
    slot: str
    op: Literal["=", "!=", "<", "<=", ">", ">="] | None = None
    value: str | bool | int | FiniteFloat | None
    """It may be `dontcare` or `@domain.slot`. A near miss is taken at a confidence of 0.6."""


class HeardPreference(_Part):
    slot: str
    direction: Literal["lowest", "highest"]


class HeardDomain(_Part):
    wishes: Annotated[list[HeardWish], _FEW] | None = None
    """Wishes and details alike. Two entries for one slot make "A or B", or a range."""
    prefer: Annotated[list[HeardPreference], _FEW] | None = None
    asks: Annotated[list[str], _FEW] | None = None
    """The slots that the user asks about."""
    booking: Booking | None = None
    transaction: str | None = None
    """Which transaction `booking` is about, if the domain has several."""
    topic: str | None = None
    lookup: str | None = None
    compare: bool | None = None
    """Whether `asks` is about several rows, and not about the one on offer."""
    later: Annotated[list[Annotated[list[HeardWish], _FEW]], _FEW] | None = None
    """The further lines of an order."""


class UtteranceForm(_Part):
    answer: Answer | None = None
    """The user's answer to what the service said last."""
    domains: Annotated[dict[str, HeardDomain | None], Field(max_length=_MAX_DOMAINS)] | None = None
    """A domain is null if the utterance is not about it, and empty if the user only named it."""
    choice: int | None = None
    """2 for "the second one"."""
    signals: Annotated[list[Signal], _FEW] | None = None


def part_at(path: Sequence[str]) -> type[BaseModel]:
    """Where a field that is unknown stands, such as `domains.hotels.wishes.0`."""
    if len(path) > 2:
        return HeardWish if path[2] in ("wishes", "later") else HeardPreference
    return HeardDomain if path else UtteranceForm
