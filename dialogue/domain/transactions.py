"""What a domain file says of transactions, and of the details that they need."""

from collections.abc import Iterable, Mapping
from datetime import date, time
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints
from pydantic import model_validator as validator

from nextact.dialogue.domain.quantities import SlotType, canonical, measure
from nextact.dialogue.domain.spelling import Vocabulary

# Slot names stand unquoted in act strings.
SlotName = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$")]
# "domain.slot". While that domain is not loaded, the link is idle.
Link = Annotated[str, StringConstraints(pattern=r"^.+\.\w[\w.-]*$")]
DetailType = Literal["choice", "integer", "number", "date", "time", "text", "phone", "email"]

_SCALES: dict[str, SlotType] = {
    "integer": "number", "number": "number", "date": "date", "time": "time",
}  # fmt: skip
# TOML has dates and times of its own.
_Value = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, date | time) else v)]
_OneOf = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda need: [need] if isinstance(need, str) else need),
    Field(min_length=1),
]


class Section(BaseModel):
    """A table of a domain file."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)


class Detail(Section):
    """Given by the user, and not searched. `min`, `max` and `default` are canonical text."""

    type: DetailType = "choice"
    label: str | None = None
    question: str | None = None
    unit: str | None = None
    values: tuple[str, ...] = ()
    min: _Value | None = None
    max: _Value | None = None
    default: _Value | None = None
    private: bool = False
    suggest: tuple[Link, ...] = ()
    not_before: Link | None = None
    not_after: Link | None = None

    @validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.type == "choice") != bool(self.values):
            raise ValueError('`values` and `type = "choice"` go together')
        if self.type in _SCALES:
            self.min, self.max, self.default = map(self._read, (self.min, self.max, self.default))
            given = filter(None, (self.min, self.default, self.max))
            measures = [measure(_SCALES[self.type], value) for value in given]
            if measures != sorted(measures):
                raise ValueError("`min`, `default` and `max` must not fall")
        elif self.min or self.max:
            raise ValueError("only a number, a date or a time has a `min` or `max`")
        if (self.not_before or self.not_after) and self.type not in ("date", "time"):
            raise ValueError("only a date or a time has a `not_before` or `not_after`")
        if self.values and self.default is not None:
            self.default = Vocabulary(self.values).find(self.default)
            if self.default not in self.values:
                raise ValueError("its `default` must be one of its `values`")
        return self

    def _read(self, text: str | None) -> str | None:
        if text is None:
            return None
        value = canonical(_SCALES[self.type], text)
        if value is None or (self.type == "integer" and "." in value):
            raise ValueError(f"{text!r} is no {self.type}")
        return value

    @property
    def links(self) -> tuple[str, ...]:
        return (*self.suggest, *filter(None, (self.not_before, self.not_after)))


class Transaction(Section):
    # Each need is met by any one of its details.
    needs: tuple[_OneOf, ...] = ()
    gives: tuple[SlotName, ...] = ()
    allows: tuple[Literal["change", "cancel"], ...] = ()
    yes_above: Annotated[float, Field(ge=0, lt=1)] = 0.5

    def unknown_needs(self, details: Mapping[str, Detail]) -> Iterable[str]:
        return (name for need in self.needs for name in need if name not in details)
