"""A request's `result`: the backend's answer to a call."""

from itertools import islice
from typing import Annotated, Any, Literal, Self

from pydantic import Field, FiniteFloat, WithJsonSchema, model_validator
from pydantic_core import to_json

from nextact.dialogue.domain.domain import MAX_VALUE_LENGTH
from nextact.dialogue.state.ledger import FoundBooking, Result
from nextact.service.sessions.belief_schema import ONE_VALUE
from nextact.service.sessions.limits import (
    MAX_BOOKINGS_SENT,
    MAX_CELLS,
    MAX_FACT_LENGTH,
    MAX_FACTS,
    MAX_ROWS_SENT,
    Name,
    Strict,
)

_Fact = Annotated[str, Field(max_length=MAX_FACT_LENGTH)] | bool | int | FiniteFloat | None
_Facts = Annotated[dict[Name, _Fact], Field(max_length=MAX_FACTS)]


# The turn skips a row or a booking that makes no sense, so that it does not fail the others.
_CELLS = {"type": "object", "additionalProperties": ONE_VALUE}
_BOOKING_PARTS = {"id": ONE_VALUE, "row": _CELLS, "details": _CELLS, "facts": _CELLS}
_Row = Annotated[Any, WithJsonSchema(_CELLS)]
_Booking = Annotated[
    Any, WithJsonSchema({"type": "object", "properties": _BOOKING_PARTS, "required": ["id"]})
]
_Alternative = Annotated[dict[Name, _Fact | dict[str, Any]], Field(max_length=MAX_FACTS)]


class CallResult(Strict):
    id: Name
    """The id of the call that this answers."""
    status: Literal["done", "refused", "failed", "unknown"]
    """Say `failed` only if it is certain that nothing was done, and `unknown` after a timeout."""
    facts: _Facts | None = None
    """With `done`: what the user is told, such as a reference."""
    reason: Annotated[str, Field(max_length=MAX_FACT_LENGTH)] | None = None
    """With `refused`: why. It is said to the user."""
    alternatives: Annotated[list[_Alternative], Field(max_length=MAX_FACTS)] | None = None
    """With `refused`: details, or a `row`, that would be accepted. The first five are proposed."""
    rows: list[_Row] | None = None
    """For a `search`: the rows, of which 2,000 are read. Each has a `name` or an `id`, and the
    domain's slots."""
    more: bool | None = None
    """For a `search`: whether more rows fit than were sent."""
    bookings: list[_Booking] | None = None
    """For a `find`: the bookings, each with an `id`, `row`, `details` and `facts`. A change or a
    cancellation of one has its `id` as `previous`."""

    @model_validator(mode="after")
    def _cut_to_the_limits(self) -> Self:
        if self.rows and len(self.rows) > MAX_ROWS_SENT:
            self.rows, self.more = self.rows[:MAX_ROWS_SENT], True
        if self.bookings:
            self.bookings = [_as_booking(each) for each in self.bookings[:MAX_BOOKINGS_SENT]]
        return self

    def plain(self) -> Result:
        given = self.alternatives or ()
        alternatives = tuple(
            _as_text({k: v for k, v in a.items() if not isinstance(v, dict)}) for a in given
        )
        rows = [each.get("row") for each in given] if self.status == "refused" else self.rows or ()
        return Result(
            self.id,
            self.status,
            _as_text(self.facts or {}),
            self.reason or "",
            alternatives,
            tuple(map(_as_cells, rows)),
            bool(self.more),
            tuple(FoundBooking(**each) for each in self.bookings or ()),
        )


def _as_booking(booking: object) -> dict[str, Any]:
    """Its four parts, cut to the limits. Its id is empty if it has none that could be used."""
    parts = booking if isinstance(booking, dict) else {}
    own_id = str(parts["id"]) if type(parts.get("id")) in (str, int) else ""
    return {
        "id": own_id if len(own_id) <= MAX_VALUE_LENGTH else "",
        "row": _as_cells(parts.get("row")) or None,
        "details": _as_cells(parts.get("details"), MAX_FACTS),
        "facts": _as_cells(parts.get("facts"), MAX_FACTS),
    }


def _as_cells(row: object, most: int = MAX_CELLS) -> dict[str, str]:
    """Its plain values, cut to the limits. It has none if it is no object."""
    cells = islice(row.items(), most) if isinstance(row, dict) else ()
    plain = {
        k: v for k, v in cells if len(k) <= MAX_VALUE_LENGTH and not isinstance(v, dict | list)
    }
    return {key: cell[:MAX_FACT_LENGTH] for key, cell in _as_text(plain).items()}


def _as_text(facts: dict[str, Any]) -> dict[str, str]:
    given = ((name, fact) for name, fact in facts.items() if fact is not None)
    return {name: fact if isinstance(fact, str) else to_json(fact).decode() for name, fact in given}
