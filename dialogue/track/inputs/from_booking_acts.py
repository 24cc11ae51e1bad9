"""The evidence about a booking: details, a yes or a no, and begin, change and cancel."""

from collections.abc import Mapping, Sequence
from datetime import date

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.transactions import InvalidDetailError
from nextact.dialogue.domain.wishes import DONTCARE
from nextact.dialogue.state.acts import EVERYTHING, Act, Item
from nextact.dialogue.state.belief import LIKELY
from nextact.dialogue.state.draft import CHANGE_OR_ANOTHER, Draft
from nextact.dialogue.state.ledger import CANCEL, CHANGE, Details
from nextact.dialogue.track.evidence import Evidence, add_to, add_value
from nextact.dialogue.track.inputs.guesses import Guess

_BOOKING_ACTS = frozenset({"begin", CHANGE, CANCEL})
# Beside one of these, a yes is not plain.
_RESERVATIONS = frozenset({
    "negate", "deny", "reqalts", "reqlist", "prefer", "restart", "wait", "human", "repeat",
    CHANGE, CANCEL,
})  # fmt: skip
# The operator of a detail that got two values in one breath, of which neither can be taken.
_TWO_VALUES = "|"


def touches_booking(guesses: Sequence[Guess], domain: Domain) -> bool:
    for acts, _ in guesses:
        for kind, items in acts:
            if kind in _BOOKING_ACTS:
                return True
            for item in items:
                if item.slot in domain.booking_slots:
                    return True
    return False


def option_in(items: Sequence[Item]) -> int:
    """The number in a `choose`. It is 0 if there is none."""
    text = items[0].value or items[0].slot if items else ""
    return int(text) if text.isdecimal() and len(text) < 4 else 0


class BookingActs:
    """Adds to one turn's evidence, given the draft that the user is talking about."""

    def __init__(self, evidence: Evidence, draft: Draft | None, today: date | None) -> None:
        evidence.bears_on_booking = True
        self._evidence = evidence
        self._domain = evidence.domain
        self._prompt = evidence.prompt
        self._draft = draft
        self._today = today
        # The terms that the user has just heard, if the prompt was a review.
        self.reviewed = draft.reviewed if draft and evidence.prompt.type == "review" else None

    def take(self, acts: Sequence[Act], confidence: float) -> list[Act]:
        """Add what one guess says about the booking. Returns what is left of it for the search."""
        evidence, kinds = self._evidence, {act.type for act in acts}
        answers_booking = evidence.answers_booking
        left: list[Act] = []
        stated: dict[str, Item] = {}
        implied: Details = {}
        for kind, items in acts:
            if kind == "choose" and answers_booking:
                implied = self.chosen(option_in(items), confidence)
                continue
            if kind == "reqalts" and self._prompt == CHANGE_OR_ANOTHER:
                # "Another one."
                kind = "begin"
            if kind == "begin":
                transaction = next((slot for slot, value, _ in items if value is None), "")
                add_to(evidence.begins, transaction, confidence)
                items = tuple(item for item in items if item.value is not None)
            elif kind == CANCEL and EVERYTHING in items:
                evidence.cancel_all += confidence
                items = tuple(item for item in items if item != EVERYTHING)
            others = items and tuple(
                [item for item in items if not self._take_item(kind, item, stated, confidence)]
            )
            if kind == CHANGE and confidence > LIKELY:
                evidence.changed_wishes += tuple(item.slot for item in others if item.value)
            elif kind == CHANGE and others and not stated:
                # It is too faint to move a booking, so it is only a wish.
                kinds.discard(CHANGE)
            left.append(Act("inform" if kind in _BOOKING_ACTS else kind, others))
        if self.reviewed and "affirm" in kinds:
            # In "yes, cancel it", to that very question, the cancelling is no reservation.
            kinds.discard(self.reviewed.kind)
        evidence.change += confidence * (CHANGE in kinds)
        evidence.cancel += confidence * (CANCEL in kinds)
        agrees = answers_booking and "affirm" in kinds and kinds.isdisjoint(_RESERVATIONS)
        denies = answers_booking and "negate" in kinds and kinds <= {"negate", "thankyou"}
        denies = denies and not any(act.items for act in acts)
        if agrees or denies:
            implied = implied or self._yes_or_no(agrees) or (self.proposed() if agrees else {})
        values = {slot: self._add_detail(item, confidence) for slot, item in stated.items()}
        for slot, value in implied.items():
            if slot not in stated:
                add_value(evidence.told, slot, value, confidence)
        evidence.states_a_detail += confidence * bool(stated or implied)
        if agrees and self._is_as_reviewed(values, left):
            evidence.yes += confidence
        elif denies and not implied:
            self.add_no(confidence)
        return left

    def add_no(self, confidence: float) -> None:
        """A plain no. To a confirmation, it denies the value."""
        self._evidence.no += confidence
        if self._prompt.type == "confirm":
            slot, value, _ = self._prompt.items[0]
            add_value(self._evidence.denied, slot, value or "", confidence)

    def value_of(self, slot: str, text: str, confidence: float) -> str | None:
        """The detail's own spelling of a text. If it cannot take it, the reason is noted."""
        try:
            return text if text == DONTCARE else self._domain.details[slot].read(text, self._today)
        except InvalidDetailError as error:
            add_value(self._evidence.invalid, slot, error.reason, confidence)
            if error.reason == "incomplete" and confidence > LIKELY:
                self._evidence.phone_begun = text
            return None

    def proposed(self) -> Details:
        """What a yes takes. Of several alternatives it is the first, and a review follows."""
        options = self._options() if self._prompt.type != "select" else ()
        return self._usable(options[0]) if options else {}

    def chosen(self, option: int, confidence: float) -> Details:
        """The details of the option picked. One that names a kind of transaction is added."""
        options, evidence = self._options(), self._evidence
        chosen = options[option - 1] if 0 < option <= len(options) else {}
        if confidence > LIKELY and 0 < option <= len(options):
            evidence.option = option
        if chosen.get("transaction") in self._domain.transactions:
            add_to(evidence.begins, chosen["transaction"], confidence)
        elif self._prompt == CHANGE_OR_ANOTHER and CHANGE in chosen.values():
            evidence.change += confidence
        elif self._prompt == CHANGE_OR_ANOTHER and chosen:
            add_to(evidence.begins, "", confidence)
        return self._usable(chosen)

    def _yes_or_no(self, yes: bool) -> Details:
        """The answer to a question such as "With breakfast?"."""
        kind, items = self._prompt
        slot = self._domain.booking_slots.get(items[0].slot) if len(items) == 1 else None
        if kind == "request" and slot and slot.vocabulary and slot.vocabulary.yes_no:
            return {slot.name: slot.vocabulary.yes_no[not yes]}
        return {}

    def _take_item(self, kind: str, item: Item, stated: dict[str, Item], confidence: float) -> bool:
        """Returns whether the item is the booking's."""
        slot, (asking, asked) = item.slot, self._prompt
        if not slot and asking in ("request", "select") and asked:
            slot = asked[0].slot if asked[0].slot in self._domain.details else ""
        if slot not in self._domain.booking_slots:
            return False
        if kind == "confirm" or (kind == "request" and item.value is None):
            add_to(self._evidence.asked, slot, confidence)
        elif kind == CHANGE and item.value is None and slot in self._domain.details:
            self._evidence.to_change = self._evidence.to_change or slot
        elif item.value is not None and slot in self._domain.details:
            is_second = slot in stated and stated[slot].op == "=" and stated[slot][1:] != item[1:]
            if item.op != "!=" or slot not in stated:
                stated[slot] = Item(slot, item.value, _TWO_VALUES if is_second else item.op)
        return True

    def _add_detail(self, item: Item, confidence: float) -> str | None:
        """Returns the value, if it is stated and the detail takes it."""
        (slot, text, op), evidence = item, self._evidence
        if op not in ("=", "!="):
            add_value(evidence.invalid, slot, "condition", confidence)
            return None
        if value := self.value_of(slot, text or "", confidence):
            add_value(evidence.told if op == "=" else evidence.denied, slot, value, confidence)
        return value if op == "=" else None

    def _is_as_reviewed(self, values: Mapping[str, str | None], others: Sequence[Act]) -> bool:
        """Whether what came with a yes only says again what the review said."""
        if (reviewed := self.reviewed) is None:
            return True
        row = reviewed.row or {}
        return all(v and reviewed.details.get(s) == v for s, v in values.items()) and all(
            value in (None, DONTCARE) or (op == "=" and row.get(slot) == value)
            for act in others
            for slot, value, op in act.items
        )

    def _options(self) -> Sequence[Details]:
        kind, items = self._prompt
        if kind == "refused" and self._draft:
            return self._draft.alternatives
        if kind == "confirm":
            return [{slot: value or "" for slot, value, _ in items}]
        return [{slot: value or ""} for slot, value, _ in items] if kind == "select" else ()

    def _usable(self, option: Details) -> Details:
        """A frontend's `system_act` may propose anything, so its values are checked too."""
        details = self._domain.details
        read = ((s, details[s].accepted(v, self._today)) for s, v in option.items() if s in details)
        return {slot: value for slot, value in read if value}
