"""The body of `POST /sessions/{id}/act`."""

import hashlib
import secrets
from datetime import datetime, tzinfo
from itertools import islice
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    FiniteFloat,
    Tag,
    ValidationError,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import to_json

from nextact.dialogue.domain.domain import MAX_VALUE_LENGTH
from nextact.dialogue.errors import NextactError, describe_invalid, unknown_name
from nextact.dialogue.locales import find_locale
from nextact.dialogue.state.acts import OPERATORS
from nextact.dialogue.state.belief import DISCOURSE, METHODS
from nextact.dialogue.state.conditions import DIRECTIONS
from nextact.dialogue.state.inputs import Hypothesis, SystemAct, TurnInput
from nextact.dialogue.state.ledger import FoundBooking, Result
from nextact.dialogue.state.utterance_form import UtteranceForm, part_at
from nextact.dialogue.track.inputs.posted_fields import read_probability
from nextact.service.sessions.limits import (
    MAX_ACTS_IN_HYPOTHESIS,
    MAX_BOOKINGS_SENT,
    MAX_CELLS,
    MAX_DOMAINS,
    MAX_FACT_LENGTH,
    MAX_FACTS,
    MAX_HYPOTHESES,
    MAX_MISTAKES,
    MAX_ROWS_SENT,
    MAX_TEXT,
    check_acts,
    check_body,
    check_contents,
    check_text,
    drop_faint_scores,
    over_limit,
)

_PROBABILITY = {"type": "number", "minimum": 0, "maximum": 1}
_SCORES = {"type": "object", "additionalProperties": _PROBABILITY}
_ONE_VALUE = {"type": ["string", "number", "boolean", "null"]}
_VALUES = {"type": "array", "items": _ONE_VALUE}
_CONDITION = {
    "type": "object",
    "required": ["slot", "value"],
    "properties": {
        "slot": {"type": "string"},
        "op": {"enum": list(OPERATORS)},
        "value": {"anyOf": [_ONE_VALUE, _VALUES]},
        "probability": _PROBABILITY,
    },
}


def _part(meaning: str, *forms: dict[str, Any]) -> dict[str, Any]:
    return {"description": meaning, "anyOf": list(forms)}


def _each(*forms: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "additionalProperties": {"anyOf": list(forms)}}


_A_NAME = {"type": ["string", "null"]}
_NAMES = {"type": "array", "items": {"type": "string"}}
# For the API reference. The belief's own reader checks it, since that needs the domain.
BELIEF_SCHEMA: dict[str, Any] = {
    "type": "object",
    "title": "Belief",
    "description": "One domain's belief. PyDial's own belief dict is accepted here too.",
    "properties": {
        "slots": _part(
            "All that is known so far: for each slot or detail, `{value: probability}`, one "
            "certain value, or a list of alternatives. The 16 likeliest values are kept.",
            _each(_SCORES, _ONE_VALUE, _VALUES),
        ),
        "where": _part(
            "Up to 50 conditions, each with a `slot`, an `op`, a `value` and a `probability`.",
            {"type": "array", "items": _CONDITION},
        ),
        "prefer": _part("The slot to rank rows by.", _each(_SCORES, {"enum": list(DIRECTIONS)})),
        "choice": _part("The option that the user picked.", {"type": "integer", "minimum": 1}),
        "transaction": _part("The transaction or lookup that the user wants.", _SCORES, _A_NAME),
        "requested": _part("The slots asked about, until they are answered.", _SCORES, _NAMES),
        "method": _part(
            "How the user is searching. Without it, that is inferred from what changed.",
            _SCORES,
            {"enum": list(METHODS)},
        ),
        "discourse": _part("What else the user just did.", _SCORES, {"enum": list(DISCOURSE)}),
        "active": _part("Above 0.5 on just one domain, it selects that subtask.", _PROBABILITY),
        "topic": _part("The topic that this turn asks about.", _SCORES, _A_NAME),
        "compare": _part("The slots by which this turn compares the options.", _SCORES, _NAMES),
        "status": _part("This turn asks what is booked.", _PROBABILITY, {"type": "boolean"}),
    },
}
EXAMPLE = {
    "turn": 0,
    "belief": {"restaurants": {"slots": {"food": {"thai": 0.55, "indian": 0.35}, "area": "north"}}},
}


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, use_attribute_docstrings=True)


def _as_list(act: object) -> object:
    return [act] if isinstance(act, str) else act


def _as_object(act: object) -> object:
    return {"act": act} if isinstance(act, str) else act


def _or_a_string(schema: dict[str, Any]) -> None:
    """Given a model as `json_schema_input_type`, pydantic 2.10 and 2.11 cannot make a schema."""
    schema["anyOf"].insert(0, {"type": "string"})


class UserAct(_Strict):
    act: Annotated[
        list[str],
        Field(max_length=MAX_ACTS_IN_HYPOTHESIS),
        BeforeValidator(_as_list, json_schema_input_type=str | list[str]),
    ]
    """An act string such as `inform(food=thai)`, or a list of acts that were said together."""
    confidence: float = 1.0
    """The chance that this guess is right."""
    domain: str | None = None
    """The domain that it is about. Without it, the service works that out."""


_Text = Annotated[str, Field(max_length=MAX_TEXT)]


class TextGuess(_Strict):
    text: _Text
    """One wording that the recogniser considered."""
    confidence: float = 1.0
    """The chance that it is right."""


_TextOrGuesses = Annotated[
    Annotated[_Text, Tag("words")]
    | Annotated[list[TextGuess], Field(max_length=MAX_HYPOTHESES), Tag("guesses")],
    Discriminator(lambda text: "guesses" if isinstance(text, list) else "words"),
]


def _flattened(schema: dict[str, Any]) -> None:
    schema["anyOf"][:1] = schema["anyOf"][0]["oneOf"]


class HeardAct(_Strict):
    act: str
    """An act string. A request may give this string alone, in place of the object."""
    domain: str | None = None
    """The domain that the act was about."""


_Name = Annotated[str, Field(min_length=1, max_length=MAX_VALUE_LENGTH)]
_Fact = Annotated[str, Field(max_length=MAX_FACT_LENGTH)] | bool | int | FiniteFloat | None
_Facts = Annotated[dict[_Name, _Fact], Field(max_length=MAX_FACTS)]


# The turn skips a row or a booking that makes no sense, so that it does not fail the others.
_CELLS = {"type": "object", "additionalProperties": _ONE_VALUE}
_BOOKING_PARTS = {"id": _ONE_VALUE, "row": _CELLS, "details": _CELLS, "facts": _CELLS}
_Row = Annotated[Any, WithJsonSchema(_CELLS)]
_Booking = Annotated[
    Any, WithJsonSchema({"type": "object", "properties": _BOOKING_PARTS, "required": ["id"]})
]
_Alternative = Annotated[dict[_Name, _Fact | dict[str, Any]], Field(max_length=MAX_FACTS)]


class CallResult(_Strict):
    id: _Name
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


class ActRequest(_Strict):
    belief: (
        Annotated[
            dict[str, Annotated[Any, WithJsonSchema(BELIEF_SCHEMA)]], Field(max_length=MAX_DOMAINS)
        ]
        | None
    ) = None
    """Your whole current belief by domain, if you track the dialogue yourself. A domain that is
    left out has nothing known."""
    user_acts: Annotated[list[UserAct], Field(max_length=MAX_HYPOTHESES)] | None = None
    """This turn's rival guesses, as acts. The service adds them to the last belief, however that
    came."""
    text: Annotated[_TextOrGuesses | None, Field(json_schema_extra=_flattened)] = None
    """The user's words, or a recogniser's guesses at them."""
    heard: UtteranceForm | None = None
    """What your own language model made of the user's words, in the form of `GET /schema`."""
    result: CallResult | None = None
    """The backend's answer to the last reply's `call`."""
    known: (
        Annotated[dict[_Name, _Name | Literal[""] | int | None], Field(max_length=MAX_FACTS)] | None
    ) = None
    """Details that you have already, such as the caller's number. They are remembered, and null
    takes one back. A `find` or a lookup uses them unasked, and a booking proposes them."""
    now: AwareDatetime | None = None
    """The caller's local time, in ISO form with an offset. It is remembered, and runs on from
    there. By default it is the service's clock."""
    locale: Annotated[str, Field(max_length=35)] | None = None
    """The language of `text` and of replies: `en` or `de`. It is remembered. By default it is the
    domain's."""
    confidence: float = 1.0
    """How sure the recogniser is of `text` or `heard`. A neural tracker ignores it."""
    domains: Annotated[list[str], Field(max_length=MAX_DOMAINS)] | None = None
    """The domains on offer. They are remembered, and input for any other is skipped with a warning.
    By default they are those named so far."""
    active: str | None = None
    """The domain that the user is talking about now, if you know. It selects the subtask."""
    policy: str | None = None
    """A loaded policy's name, which the first turn fixes. By default `rules-tuned`, or the choice
    of `split.toml`."""
    turn: Annotated[int, Field(ge=0)] | None = None
    """This turn's number, from 0. It makes a retry safe, and no call is made without it."""
    system_act: Annotated[
        HeardAct | None, BeforeValidator(_as_object), Field(json_schema_extra=_or_a_string)
    ] = None
    """What the user really heard last, if you overrode the service or are replaying a log. It
    replaces the last reply's effects, including what counts as offered."""
    interrupted: bool | None = None
    """True if the user did not hear the last reply to its end. A yes then consents to nothing, and
    the review is said again."""
    echo: bool | None = None
    """Whether replies may say back what was heard, ask for two things at once, and ask the user to
    spell. It is remembered. By default it is on once the session has sent `text` or `heard`."""
    unknown: Literal["error", "warn"] = "error"
    """What to do with a domain or slot of `belief` that the service lacks: answer 422, or skip it
    with a warning."""

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        if (self.belief, self.user_acts, self.text, self.heard, self.result).count(None) < 4:
            raise ValueError("send at most one of belief, user_acts, text, heard and result")
        if not isinstance(self.text, str) and self.heard is None and self.confidence != 1:
            raise ValueError(
                "confidence goes with one text or heard, or inside each guess of a list"
            )
        return self

    def fingerprint(self) -> str:
        """A hash by which a resend is known. It ignores `turn`, and the order of keys."""
        content = to_json(self, exclude={"turn", "belief"}, exclude_none=True)
        content += to_json(_canonical(self.belief))
        return hashlib.sha256(content).hexdigest()[:24]

    def guesses(self) -> list[tuple[str, float]]:
        """The wordings in `text`, the likeliest first, with confidences that total at most 1."""
        if not isinstance(self.text, list):
            return [(self.text or "", read_probability(self.confidence, "confidence"))]
        found = [
            (each.text, read_probability(each.confidence, f"text.{n}.confidence"))
            for n, each in enumerate(self.text)
        ]
        total = max(sum(p for _, p in found), 1.0)
        return sorted(((t, p / total) for t, p in found), key=lambda g: -g[1]) or [("", 1.0)]

    def turn_input(self, explain: bool = False, timezone: tzinfo | None = None) -> TurnInput:
        """The turn's input, stamped with a nonce and the time in `timezone`, or the machine's."""
        hypotheses = [
            Hypothesis(h.act, read_probability(h.confidence, f"user_acts.{n}.confidence"), h.domain)
            for n, h in enumerate(self.user_acts or ())
        ]
        heard = SystemAct(self.system_act.act, self.system_act.domain) if self.system_act else None
        (text, confidence), *other_guesses = self.guesses()
        known = {name: "" if own is None else str(own) for name, own in (self.known or {}).items()}
        return TurnInput(
            belief=self.belief,
            user_acts=hypotheses,
            text=None if self.text is None else text,
            text_confidence=confidence,
            other_guesses=other_guesses,
            domains=self.domains,
            system_act=heard,
            active=self.active,
            skip_unknown=self.unknown == "warn",
            explain=explain,
            result=self.result.plain() if self.result else None,
            heard=self.heard,
            known=known,
            interrupted=bool(self.interrupted),
            echo=self.echo,
            now=self.now,
            locale=None if self.locale is None else find_locale(self.locale),
            clock=datetime.now(timezone),
            nonce=secrets.token_hex(12),
        )


class Outcome(_Strict):
    """How a dialogue ended for its user. A later one replaces it."""

    success: bool
    """Whether the user got what they came for."""
    score: Annotated[float, Field(allow_inf_nan=False)] | None = None
    """A score on any scale, such as a rating from 1 to 5."""
    note: Annotated[str, Field(max_length=MAX_TEXT)] | None = None
    """Any remark. It is logged without what may be private."""


def parse_request(body: bytes) -> ActRequest:
    """Parse a body, and check it against the limits. An empty body is silence."""
    check_body(body)
    try:
        request = ActRequest.model_validate_json(body.strip() or b"{}")
    except ValidationError as error:
        raise _explained(error) from error
    if request.text and isinstance(request.text, str):
        check_text(request.text)
    if request.user_acts or request.system_act:
        acts = [act for each in request.user_acts or () for act in each.act]
        check_acts([*acts, request.system_act.act] if request.system_act else acts)
    counted = request
    if request.result and (request.result.rows or request.result.bookings):
        # These have limits of their own.
        result = request.result.model_copy(update={"rows": None, "bookings": None})
        counted = request.model_copy(update={"result": result})
    check_contents(counted, drop_faint_scores(request.belief))
    for guess in request.text if isinstance(request.text, list) else ():
        check_text(guess.text)
    return request


def _explained(error: ValidationError) -> NextactError:
    """The first mistake, as an error of the API."""
    if error.error_count() > MAX_MISTAKES:
        return over_limit(f"Over {MAX_MISTAKES} fields are unknown or invalid")
    first = error.errors(include_url=False, include_input=False)[0]
    if first["type"] == "extra_forbidden":
        *path, field = map(str, first["loc"])
        inner: dict[str, type[BaseModel]] = {
            "user_acts": UserAct,
            "system_act": HeardAct,
            "result": CallResult,
            "text": TextGuess,
        }
        model = inner.get(path[0]) or part_at(path[1:]) if path else ActRequest
        return unknown_name("field", field, model.model_fields, ".".join(path))
    codes = {
        "json_invalid": "invalid_json",
        "too_long": "over_limit",
        "string_too_long": "over_limit",
    }
    return NextactError(codes.get(first["type"], "invalid_request"), f"{describe_invalid(error)}.")


def _canonical(content: object) -> object:
    """Keys in order, and `1.0` as `1`: a retry may have been through another JSON library."""
    if not isinstance(content, dict):
        return int(content) if isinstance(content, float) and content.is_integer() else content
    ordered = {}
    for key in sorted(content):
        part = content[key]
        # Most parts are scores between 0 and 1, which need no call.
        ordered[key] = part if type(part) is float and 0 < part < 1 else _canonical(part)
    return ordered
