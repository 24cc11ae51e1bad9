"""The body of `POST /sessions/{id}/act`."""

import hashlib
import secrets
from datetime import datetime, tzinfo
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    ValidationError,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import to_json

from nextact.dialogue.errors import NextactError, describe_invalid, unknown_name
from nextact.dialogue.locales import find_locale
from nextact.dialogue.state.inputs import Hypothesis, SystemAct, TurnInput
from nextact.dialogue.state.utterance_form import UtteranceForm, part_at
from nextact.dialogue.track.inputs.posted_fields import read_probability
from nextact.service.sessions.belief_schema import BELIEF_SCHEMA
from nextact.service.sessions.call_result import CallResult
from nextact.service.sessions.limits import (
    MAX_ACTS_IN_HYPOTHESIS,
    MAX_DOMAINS,
    MAX_FACTS,
    MAX_HYPOTHESES,
    MAX_MISTAKES,
    MAX_TEXT,
    Name,
    Strict,
    check_acts,
    check_body,
    check_contents,
    check_text,
    drop_faint_scores,
    over_limit,
)

EXAMPLE = {
    "turn": 0,
    "belief": {"restaurants": {"slots": {"food": {"thai": 0.55, "indian": 0.35}, "area": "north"}}},
}


def _as_list(act: object) -> object:
    return [act] if isinstance(act, str) else act


def _as_object(act: object) -> object:
    return {"act": act} if isinstance(act, str) else act


def _or_a_string(schema: dict[str, Any]) -> None:
    """Given a model as `json_schema_input_type`, pydantic 2.10 and 2.11 cannot make a schema."""
    schema["anyOf"].insert(0, {"type": "string"})


class UserAct(Strict):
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


class TextGuess(Strict):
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


class HeardAct(Strict):
    act: str
    """An act string. A request may give this string alone, in place of the object."""
    domain: str | None = None
    """The domain that the act was about."""


class ActRequest(Strict):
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
        Annotated[dict[Name, Name | Literal[""] | int | None], Field(max_length=MAX_FACTS)] | None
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
    """A loaded policy's name, which the first turn fixes. By default it is `comnet`, or the choice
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


class Outcome(Strict):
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
    if isinstance(request.text, str):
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
