"""What the reader knows of the dialogue, for reading words about one domain."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from functools import cached_property

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.parsers.values import date_order
from nextact.dialogue.domain.parsers.when import Moment, When, read_when
from nextact.dialogue.domain.quantities import measure
from nextact.dialogue.domain.rows import Row
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.state.acts import NULL, Act
from nextact.dialogue.state.belief import NO_BELIEF
from nextact.dialogue.state.draft import CHANGE_OR_ANOTHER, is_an_introduction
from nextact.dialogue.state.inputs import Passage
from nextact.dialogue.state.ledger import CANCEL, LOOKUP, MAKE
from nextact.dialogue.state.links import linked_value
from nextact.dialogue.state.memory import NO_HISTORY, prompt_of
from nextact.reading.words.fields import Field
from nextact.reading.words.language import Language
from nextact.reading.words.lexicon import lexicon_of

# With no clock, as in a simulation, a date is still read alike in every run.
_ANY_MONDAY = datetime(2000, 1, 3)
# The tagger's context after each system act that is no question about a slot.
_CONTEXTS = {
    "offer": "offer", "answer": "offer", "inform": "offer", "list": "list", "nomatch": "nomatch",
    "nomore": "nomatch", "review": "review", "confirm": "confirm", "select": "list",
    "refused": "unavailable", "failed": "unavailable", "completed": "booked", "call": "booked",
    "cancelled": "booked", "reqmore": "more",
}  # fmt: skip


class Setting:
    def __init__(self, passage: Passage, domain: Domain, language: Language) -> None:
        self.domain, self.language = domain, language
        self.lexicon = lexicon_of(domain, language)
        self.fields = self.lexicon.fields
        self.now = passage.now or _ANY_MONDAY
        self._state, self.domains = passage.state, passage.domains
        subtask = passage.state.subtasks.get(domain.name)
        self.is_started = bool(subtask and subtask.started)
        self.moved_at = subtask.moved_at if subtask else -1
        self.history = subtask.history if subtask else NO_HISTORY
        self.belief = subtask.belief if subtask else NO_BELIEF
        self.draft = draft = subtask.draft if subtask else None
        self.booked = passage.state.ledger.latest_in(domain.name)
        # Whether a booking of an earlier call is being looked for.
        self.is_finding = any(
            own.domain == domain.name and own.purpose not in (MAKE, LOOKUP)
            for own in passage.state.inquiries
        )
        self.has_offer = bool(self.history.last_name or self.booked)
        # The system act that the words answer, if it was about this domain.
        self.prompt: Act = prompt_of(passage.state, domain.name) if subtask else NULL
        if passage.state.is_aside and passage.state.last.subtask == domain.name:
            # Such as the key to an earlier booking, or "Are you asking about parking?".
            self.prompt = passage.state.last.act
        if self.prompt.type == "reqmore" and draft and draft.setback:
            self.prompt = Act(draft.setback.status)
        self.is_in_booking = bool(
            draft and draft.is_live and not is_an_introduction(draft, domain, self.prompt)
        )
        kind, items = self.prompt
        is_question = kind in ("request", "confirm", "select")
        self.asked = [self.fields[s] for s, _, _ in items if is_question and s in self.fields]
        # "What should I change?" names several details, and so asks for none of them.
        is_amending = kind == "request" and len(items) > 1
        self.is_amending = is_amending and all(field.name in self.details for field in self.asked)
        is_for_a_detail = kind == "request" and any(field.detail for field in self.asked)
        self.is_asked_for_a_key = is_for_a_detail and bool(passage.state.inquiries)
        self.prompted = self.asked[0] if self.asked and not self.is_amending else None

    @cached_property
    def context(self) -> str:
        """One of the tagger's `CONTEXTS`."""
        kind, field = self.prompt.type, self.prompted
        if self.is_amending:
            return "amend"
        if field and kind != "confirm" and (kind == "request" or field.type == "choice"):
            return f"ask {field.answer_kind}"
        if kind == "review" and self.draft and self.draft.kind == CANCEL:
            return "cancelling"
        if self.prompt == CHANGE_OR_ANOTHER or (kind in ("answer", "reqmore") and self.booked):
            return "booked"
        return _CONTEXTS.get(kind, "start")

    @property
    def is_correcting(self) -> bool:
        """Whether a detail that is said now replaces one that was given before."""
        return bool(self.details) and self.context in ("review", "amend", "unavailable", "booked")

    @property
    def can_compare(self) -> bool:
        return max(len(self.history.listed), len(self.history.offered)) > 1

    def of_type(self, *types: str) -> list[Field]:
        return [f for f in self.fields.values() if f.takes_wishes and f.type in types]

    def of_kind(self, kind: str) -> list[Field]:
        """Its slots that count something, such as "people" or "nights"."""
        return [field for field in self.of_type("number") if kind in field.kinds]

    @property
    def held_day(self) -> date | None:
        held = self._held("date")
        return date.fromisoformat(held) if held else None

    @property
    def day_to_replace(self) -> date | None:
        """The date that was asked for, or else the first. A change counts from what is booked."""
        amended = self._state.ledger.booking(self.draft.previous) if self.draft else None
        details = amended.terms.details if amended else self.details
        fields = self.of_type("date")
        fields = [field for field in fields if field is self.prompted] or fields
        days = (details.get(field.name) for field in fields)
        return next(map(date.fromisoformat, filter(None, days)), None)

    def _held(self, kind: str) -> str | None:
        return next(filter(None, (self.details.get(f.name) for f in self.of_type(kind))), None)

    def when(self, text: str, kind: str, day: date | None = None) -> When | None:
        """Parses a date or a time. "The day after" counts from `day`, or else from the booking."""
        locale, time = self.language.locale, self._held("time")
        minutes = int(measure("time", time)) if time else None
        order = date_order(self.domain.wording.region, locale)
        moment = Moment(self.now, day or self.held_day, minutes, order)
        return read_when(text, "date" if kind == "date" else "time", locale, moment)

    @property
    def row(self) -> Row | None:
        row = self.history.last_row
        return None if row is None else self.domain.catalogue.rows[row]

    @cached_property
    def details(self) -> Mapping[str, str]:
        """As they stand in the booking under way, or else in the one that was made."""
        if (draft := self.draft) and draft.details:
            return {name: value for name in draft.details if (value := draft.best(name)[0])}
        return self.booked.terms.details if self.booked else {}

    @cached_property
    def options(self) -> Sequence[Mapping[str, str]]:
        """What the last act gave the user to choose among."""
        kind, items = self.prompt
        if kind == "refused" and self.draft:
            return self.draft.alternatives
        if kind == "select":
            return [{slot: value or ""} for slot, value, _ in items]
        return [{NAME: name} for name, _ in self.history.listed]

    def others(self) -> Iterator[Domain]:
        """The other subtasks that have begun, the latest first."""
        subtasks = self._state.subtasks
        names = (name for name, own in subtasks.items() if own.started and name != self.domain.name)
        return (self.domains[n] for n in sorted(names, key=lambda n: -subtasks[n].moved_at))

    def value_at(self, link: str) -> str:
        return linked_value(self._state, self.domains, link)
