"""The focus tracker: new evidence takes its share, and the old belief shrinks to make room.

    b'(v) = (1 - E) b(v) + e(v)

where e(v) is the confidence of this turn's hypotheses that tell v, and E the sum over all v.
"""

from collections.abc import Sequence

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import NAMING_TYPES, Act, Item
from nextact.dialogue.state.belief import (
    BY_ALTERNATIVES,
    BY_CONSTRAINTS,
    BY_NAME,
    DISCOURSE,
    FINISHED,
    MODES,
    NEGLIGIBLE,
    RESTART,
    Belief,
    Distribution,
    ranked,
)
from nextact.dialogue.understand.nbest import Guess

_TELLING = frozenset({"inform", "hello", "affirm", "negate", "reqalts", "request"})
_METHOD_OF_TYPE = {"reqalts": BY_ALTERNATIVES, "bye": FINISHED, "restart": RESTART}


class Evidence:
    """What one turn's guesses say about a domain, given the system act that they answer."""

    __slots__ = ("_domain", "_has_offer", "_prompt", "asked", "discourse", "method", "told")

    def __init__(
        self, guesses: Sequence[Guess], domain: Domain, prompt: Act, has_offer: bool
    ) -> None:
        self._domain = domain
        self._prompt = prompt
        self._has_offer = has_offer
        self.told: dict[str, Distribution] = {}
        self.asked: Distribution = {}
        self.method: Distribution = {}
        self.discourse = discourse_of(guesses)
        for guess in guesses:
            self._add(guess)

    def _add(self, guess: Guess) -> None:
        told: dict[str, str] = {}
        asked: dict[str, None] = {}
        implied: dict[str, str] = {}
        method = None
        for act in guess.acts:
            method = method or _METHOD_OF_TYPE.get(act.type)
            if act.type == "affirm" and self._prompt.type == "confirm":
                confirmed = {slot: value for slot, value, _ in self._prompt.items if value}
                implied |= confirmed
                if not act.items:
                    told = confirmed | told
            self._read(act, told, asked)
        method = method or self._method_of(told, asked)
        if method:
            _add_to(self.method, method, guess.confidence)
        for slot, value in (implied | told).items():
            if slot and self._domain.slots[slot].vocabulary:
                _add_to(self.told.setdefault(slot, {}), value, guess.confidence)
        for slot in asked:
            _add_to(self.asked, slot, guess.confidence)

    def _read(self, act: Act, told: dict[str, str], asked: dict[str, None]) -> None:
        kind, items = act
        if kind in _TELLING:
            for slot, value, _ in items:
                if value is None:
                    if kind == "request":
                        asked[slot] = None
                elif not slot or self._domain.slots[slot].vocabulary:
                    told[slot or self._prompted_slot()] = value
            if not items and kind in ("affirm", "negate"):
                self._read_yes_or_no(kind, told)
        elif kind == "confirm":
            asked.update((item.slot, None) for item in items if self._is_checkable(item))
        elif kind == "deny" and len(items) == 2:
            wrong, (slot, value, _) = items
            # "Not Thai, Thai" is a mishearing, and says nothing.
            if slot and value is not None and slot == wrong.slot and value != wrong.value:
                told[slot] = value

    def _prompted_slot(self) -> str:
        """The slot that an unnamed `dontcare` answers; empty if the system asked for none."""
        kind, items = self._prompt
        return items[0].slot if items and kind in ("request", "select") else ""

    def _read_yes_or_no(self, kind: str, told: dict[str, str]) -> None:
        if self._prompt.type == "request" and (slot := self._prompted_slot()):
            vocabulary = self._domain.slots[slot].vocabulary
            if vocabulary and vocabulary.yes_no:
                told.setdefault(slot, vocabulary.yes_no[kind == "negate"])

    def _is_checkable(self, item: Item) -> bool:
        return bool(item.slot and item.value and self._domain.slots[item.slot].vocabulary)

    def _method_of(self, told: dict[str, str], asked: dict[str, None]) -> str | None:
        if told.get(NAME, DONTCARE) != DONTCARE:
            return BY_NAME
        if told:
            return BY_CONSTRAINTS
        return BY_NAME if asked and self._has_offer else None


def discourse_of(guesses: Sequence[Guess]) -> Distribution:
    discourse: Distribution = {}
    for acts, confidence in guesses:
        counted = []
        for kind, _ in acts:
            if kind in DISCOURSE and kind not in counted:
                counted.append(kind)
                _add_to(discourse, kind, confidence)
    return discourse


def track(belief: Belief, evidence: Evidence, prompt: Act) -> Belief:
    if evidence.method.get(RESTART, 0.0) > 0.5:
        belief = Belief()
    slots = belief.slots
    if evidence.told:
        told = evidence.told.items()
        slots = slots | {slot: ranked(_focus(slots.get(slot, {}), new)) for slot, new in told}
    # Finishing and restarting are events: they do not outlast their turn.
    lasting = {method: p for method, p in belief.method.items() if method in MODES}
    requested = _still_requested(belief.requested, prompt)
    for slot, confidence in evidence.asked.items():
        requested[slot] = min(requested.get(slot, 0.0) + confidence, 1.0)
    return Belief(slots, requested, _focus(lasting, evidence.method), evidence.discourse)


def _focus(old: Distribution, new: Distribution) -> Distribution:
    kept = 1.0 - sum(new.values())
    mixed = {key: p * kept for key, p in old.items() if p * kept > NEGLIGIBLE}
    for key, confidence in new.items():
        mixed[key] = mixed.get(key, 0.0) + confidence
    return mixed


def _still_requested(requested: Distribution, prompt: Act) -> Distribution:
    requested = dict(requested)
    if requested and prompt.type in NAMING_TYPES:
        for item in prompt.items:
            requested.pop(item.slot, None)
    return requested


def _add_to(scores: Distribution, key: str, amount: float) -> None:
    scores[key] = scores.get(key, 0.0) + amount
