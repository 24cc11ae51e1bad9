"""What a domain file says of transactions, and of the details that they need."""

import re
from datetime import date, time
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints
from pydantic import model_validator as validator
from pydantic.json_schema import SkipJsonSchema

from nextact.dialogue.domain.parsers.contacts import is_possible_phone
from nextact.dialogue.domain.parsers.values import regions_of, sure_value
from nextact.dialogue.domain.quantities import SlotType, canonical, measure
from nextact.dialogue.domain.slots import Slot
from nextact.dialogue.domain.spelling import Vocabulary
from nextact.dialogue.locales import DEFAULT_LOCALE

# Slot names stand unquoted in act strings.
SlotName = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$")]
# "domain.slot". While that domain is not loaded, the link is idle.
Link = Annotated[str, StringConstraints(pattern=r"^.+\.\w[\w.-]*$")]
DetailType = Literal[
    "choice", "integer", "number", "date", "time", "text", "person", "phone", "email"
]
# In a label or in the answer of a lookup.
PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_PRIVATE_BY_DEFAULT = ("text", "person", "phone", "email")

_SCALES: dict[str, SlotType] = {
    "integer": "number", "number": "number", "date": "date", "time": "time",
}  # fmt: skip
# As many as every JSON reader keeps.
_EXACT_DIGITS = 15
# With fewer digits, a number that is not possible may only have been begun.
_WHOLE_PHONE = 11
_VALUES_KEPT = 1024
# TOML has dates and times of its own.
_Value = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, date | time) else v)]
# Details of which any one will do.
Need = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda need: [need] if isinstance(need, str) else need),
    Field(min_length=1),
]


class Section(BaseModel):
    """A table of a domain file. The docstrings of its fields make the reference."""

    model_config = ConfigDict(
        extra="forbid",
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        use_attribute_docstrings=True,
    )


class InvalidDetailError(ValueError):
    """`reason` is "type", "range", "past", or "incomplete" for the start of a phone number."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Detail(Section):
    """Something that the user gives and does not search by, such as a date or a name."""

    type: DetailType = "choice"
    """What it takes. A `person` is a name. A number may have 15 digits."""
    label: str | None = None
    """What it is called in speech, as in "the phone number of X is". By default it is its name."""
    question: str | None = None
    """How to ask for it."""
    phrase: Annotated[str, StringConstraints(pattern=r"\{value\}")] | None = None
    """How a review says it, with `{value}` in it."""
    # Words do not tell one simulation from another, so they stay out of `Domain.contents`.
    phrases: Annotated[dict[str, str], Field(repr=False)] = {}
    """Such words for single values."""
    gender: Annotated[str | None, Field(repr=False)] = None
    """The gender of its label, in a language that has genders."""
    say_choices: Annotated[bool | None, Field(repr=False)] = None
    """Whether the question names the choices when two to four are left. By default it does, unless
    there is a `question`."""
    unit: str | None = None
    """What its numbers count, such as `£` or `kg`."""
    values: tuple[str, ...] = ()
    """The values of a `choice`."""
    min: _Value | None = None
    """The lowest number, date or time that it takes."""
    max: _Value | None = None
    """The highest that it takes. Without one, a time must be before 25:00."""
    default: _Value | None = None
    """A value that is not asked for, but is read back."""
    past: Annotated[bool, Field(repr=False)] = False
    """Whether a date may be in the past. Left out, it is true for a date of birth, and for a date
    that is only a key."""
    private: bool = False
    """Whether its value stays out of logs, reports and errors. Left out, it is true for `text`,
    `person`, `phone`, `email` and a date of birth."""
    suggest: tuple[Link, ...] = ()
    """Other domains' slots or details, as `"hotels.area"`, whose values may be proposed for it."""
    not_before: Link | None = None
    """Another domain's date or time that it may not precede."""
    not_after: Link | None = None
    """Another domain's date or time that it may not follow."""
    # The domain file gives each detail its own two, which say how values are written.
    locale: Annotated[SkipJsonSchema[str], Field(repr=False, exclude=True)] = DEFAULT_LOCALE
    region: Annotated[SkipJsonSchema[str | None], Field(repr=False, exclude=True)] = None

    @validator(mode="after")
    def _is_consistent(self) -> Self:
        if "private" not in self.model_fields_set:
            self.private = self.type in _PRIVATE_BY_DEFAULT
            self.model_fields_set.discard("private")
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
        for value in self.phrases:
            self._read(value)
        return self

    @property
    def taken_as(self) -> DetailType:
        """The type by which it is worded and simulated. A person's name is then free text."""
        return "text" if self.type == "person" else self.type

    def _read(self, text: str | None) -> str | None:
        if text is None:
            return None
        if (value := self._spelt(text)) is None:
            raise ValueError(f"{text!r} is no {self.type}")
        return value

    @cached_property
    def _choices(self) -> Vocabulary:
        return Vocabulary(self.values)

    def _spelt(self, text: str, today: date | None = None) -> str | None:
        if self.values:
            return found if (found := self._choices.find(text)) in self.values else None
        if self.type == "text":
            return " ".join(text.split()) or None
        # The 2 of "2 adults and a child" is not the whole of it.
        is_written = self.type in _SCALES and (self.type != "integer" or text.count(" ") < 2)
        value = canonical(_SCALES[self.type], text, self.unit) if is_written else None
        value = value or sure_value(self.type, text, self.locale, today, self.region, self.unit)
        return None if value is None or (self.type == "integer" and "." in value) else value

    def read(self, text: str, today: date | None = None) -> str:
        """Its one spelling of a value that it takes."""
        if (value := self._read_before.get((text, today))) is None:
            value = self._checked(text, today)
            if not self.private:
                if len(self._read_before) >= _VALUES_KEPT:
                    self._read_before.clear()
                self._read_before[text, today] = value
        return value

    @cached_property
    def _read_before(self) -> dict[tuple[str, date | None], str]:
        """Callers give the same few dates, times and counts all day."""
        return {}

    def _checked(self, text: str, today: date | None) -> str:
        if (value := self._spelt(text, today)) is None or not self._can_be_sent(value):
            raise InvalidDetailError("type")
        if self.type == "phone" and not is_possible_phone(
            value, *regions_of(self.region, self.locale)
        ):
            is_begun = sum(map(str.isdigit, value)) < _WHOLE_PHONE + value.startswith("+")
            raise InvalidDetailError("incomplete" if is_begun else "type")
        if self.precedes(value, self.min) or self.precedes(self.max, value):
            raise InvalidDetailError("range")
        if self.type == "date" and today and not self.past and value < today.isoformat():
            raise InvalidDetailError("past")
        return value

    def _can_be_sent(self, value: str) -> bool:
        """A number reaches the backend as it was reviewed. A day ends an hour after midnight."""
        if self.type == "time":
            return self.max is not None or value < "25:00"
        digits = (
            sum(map(str.isdigit, value.lstrip("-0."))) if self.type in ("integer", "number") else 0
        )
        return digits <= _EXACT_DIGITS

    def accepted(self, text: str, today: date | None = None) -> str | None:
        try:
            return self.read(text, today)
        except InvalidDetailError:
            return None

    def precedes(self, one: str | None, other: str | None) -> bool:
        """False unless both are quantities of its type."""
        if not (one and other and self.type in _SCALES):
            return False
        one, other, scale = self._spelt(one), self._spelt(other), _SCALES[self.type]
        return bool(one and other and measure(scale, one) < measure(scale, other))

    def as_slot(self, name: str) -> Slot:
        return Slot(
            name,
            self.label or name.replace("_", " "),
            self._choices if self.values else None,
            question=self.question,
            phrase=self.phrase,
            type=_SCALES.get(self.type, "choice"),
            unit=self.unit,
            suggest=self.suggest,
            phrases={self._read(value) or value: text for value, text in self.phrases.items()},
            gender=self.gender,
            say_choices=self.say_choices,
        )

    @cached_property
    def links(self) -> tuple[str, ...]:
        return (*self.suggest, *filter(None, (self.not_before, self.not_after)))


class Transaction(Section):
    needs: tuple[Need, ...] = ()
    """Its details. Of an inner list, any one will do. A detail that no transaction, `find_by` or
    lookup names is optional in all."""
    label: str | None = None
    """What it does, as it follows "Shall I": `"book a table at {name}"`. Its slots and details may
    be placeholders too."""
    gives: tuple[SlotName, ...] = ()
    """The backend's facts that users may ask about afterwards."""
    allows: tuple[Literal["change", "cancel"], ...] = ()
    """What users may do with a booking once it is made."""
    yes_above: Annotated[float, Field(ge=0, lt=1)] = 0.5
    """How sure a yes to the review must be."""
    find_by: Annotated[tuple[Need, ...], Field(repr=False)] = ()
    """The keys by which an earlier booking is found: all the details of any one inner list."""
    check: Annotated[tuple[str, ...] | None, Field(repr=False)] = None
    """The backend is asked whether it could be booked, as soon as these and the row are known."""
    read_back: Annotated[tuple[str, ...] | None, Field(repr=False)] = None
    """The row's slots that a review says. By default it says all that tells the row from its
    neighbours, such as its day, time or size."""

    @cached_property
    def needed(self) -> frozenset[str]:
        return frozenset(name for need in self.needs for name in need)

    @cached_property
    def keys(self) -> frozenset[str]:
        return frozenset(name for keys in self.find_by for name in keys)
