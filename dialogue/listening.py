"""The first half of a turn: from what the frontend sent to an updated state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from nextact.dialogue.acts import NAME, NULL, Act
from nextact.dialogue.belief import (
    BY_ALTERNATIVES,
    BY_CONSTRAINTS,
    BY_NAME,
    FINISHED,
    NO_BELIEF,
    RESTART,
    Belief,
    Distribution,
    largest_rise,
    new_content,
)
from nextact.dialogue.belief_input import GivenBelief, read_beliefs
from nextact.dialogue.domain import Domain, Domains
from nextact.dialogue.errors import Warnings
from nextact.dialogue.history import override_offers, remember
from nextact.dialogue.nbest import Guess, Hypothesis, NBestReader, not_on_offer
from nextact.dialogue.state import NO_HISTORY, DialogueState, Subtask
from nextact.dialogue.system_act import SystemAct, read_system_act
from nextact.dialogue.tracker import Evidence, discourse_of, track

# Less than this is a tracker's jitter, and does not count as a move.
MIN_EVIDENCE = 0.1

_NOTHING_GIVEN = GivenBelief(NO_BELIEF, has_method=False, active=0.0, offers=None)


@dataclass(slots=True)
class TurnInput:
    """One request. With neither `belief` nor `user_acts`, it is silence."""

    belief: Mapping[str, Any] | None = None
    user_acts: Sequence[Hypothesis] | None = None
    domains: Sequence[str] | None = None
    system_act: SystemAct | None = None
    active: str | None = None
    skip_unknown: bool = False


class Listening:
    """A copy of the state with one input taken in, and what that input said about the present."""

    __slots__ = (
        "_domains",
        "active",
        "discourse",
        "is_silence",
        "just_closed",
        "state",
        "warnings",
    )

    def __init__(self, state: DialogueState, heard: TurnInput, domains: Domains) -> None:
        self._domains = domains
        self.state = state.copy()
        self.warnings = Warnings()
        self.is_silence = heard.belief is None and not heard.user_acts
        self.active: str | None = None
        self.just_closed: list[str] = []
        # Over all subtasks that spoke this turn, and what belonged to none.
        self.discourse: Distribution = {}

        self._set_subtasks(heard.domains)
        given = None if heard.belief is None else self._read_beliefs(heard)
        self._apply_last_act(heard.system_act)
        if given is None:
            self._track(heard.user_acts or ())
        else:
            self._adopt(given)
        if heard.active is not None:
            self._activate(domains.require(heard.active).name)

    def says(self, discourse: str) -> bool:
        return self.discourse.get(discourse, 0.0) > 0.5

    def _set_subtasks(self, names: Sequence[str] | None) -> None:
        state = self.state
        if names:
            on_offer = [self._domains.require(name).name for name in names]
            state.subtasks = {name: state.subtasks.get(name) or Subtask() for name in on_offer}
            state.subtasks_fixed = True
        for name in [name for name in state.subtasks if name not in self._domains]:
            self.warnings.add("unknown_domain", f"{name!r} is no longer loaded.", domain=name)
            del state.subtasks[name]
        if not state.subtasks:
            state.subtasks_fixed = False
            if len(self._domains) == 1:
                self._join(next(iter(self._domains)))
        if state.running not in state.subtasks:
            state.running = None

    def _on_offer(self) -> list[Domain]:
        names = self.state.subtasks if self.state.subtasks_fixed else self._domains
        return [self._domains[name] for name in names]

    def _join(self, name: str) -> bool:
        """Put a domain on offer, unless the frontend has fixed the list without it."""
        if name not in self.state.subtasks and not self.state.subtasks_fixed:
            self.state.subtasks[name] = Subtask()
        return name in self.state.subtasks

    def _read_beliefs(self, heard: TurnInput) -> dict[str, GivenBelief]:
        given = read_beliefs(heard.belief or {}, self._domains, heard.skip_unknown, self.warnings)
        # Joining in the order of loading keeps the order of JSON keys from mattering.
        for name in self._domains:
            if name in given and not self._join(name) and given[name].belief != NO_BELIEF:
                self.warnings.skip(not_on_offer(name), domain=name)
        return given

    def _apply_last_act(self, heard: SystemAct | None) -> None:
        state = self.state
        if heard is not None:
            state.last = read_system_act(
                heard, state, self._domains, self._on_offer(), self.warnings
            )
        name = state.last.subtask
        if name is not None and name in self._domains and self._join(name):
            subtask = state.subtasks[name]
            remember(subtask, state.last)
            state.running = name
            if heard is not None and not subtask.started:
                subtask.moved_at = max(state.turns - 1, 0)

    def _prompt(self, name: str) -> Act:
        """The system act that the user's words in this subtask answer."""
        last = self.state.last
        if last.subtask is None:
            return last.act
        return self.state.subtasks[name].history.last_act if last.subtask == name else NULL

    def _track(self, hypotheses: Sequence[Hypothesis]) -> None:
        state = self.state
        reader = NBestReader(
            self._domains, self._on_offer(), self._focus(), list(state.subtasks), self.warnings
        )
        guesses = reader.read(hypotheses)
        if None in guesses:
            self.discourse = discourse_of(guesses.pop(None))
        for name in guesses:
            self._join(name or "")
        for name in state.subtasks:
            if name in guesses or name == state.running:
                self._track_subtask(name, guesses.get(name, ()))

    def _focus(self) -> str | None:
        """The subtask that a bare "yes" or "no" is about."""
        state = self.state
        if state.last.subtask is None and state.last.act.type == "reqmore":
            left = [name for name, subtask in state.subtasks.items() if not subtask.started]
            return left[0] if len(left) == 1 else None
        if state.running is None and len(state.subtasks) == 1:
            return next(iter(state.subtasks))
        return state.running

    def _track_subtask(self, name: str, guesses: Sequence[Guess]) -> None:
        subtask = self.state.subtasks[name]
        subtask.method_inferred = subtask.method_inferred and not guesses
        prompt = self._prompt(name)
        evidence = Evidence(guesses, self._domains[name], prompt, bool(subtask.history.last_name))
        if evidence.told.get(NAME, {}).get(subtask.name_aside, 0.0) > 0.5:
            subtask.name_aside = ""
        strength = min(sum([guess.confidence for guess in guesses]), 1.0)
        self._update(name, track(subtask.belief, evidence, prompt), strength)

    def _adopt(self, given: Mapping[str, GivenBelief]) -> None:
        subtasks = self.state.subtasks
        given = {name: given.get(name, _NOTHING_GIVEN) for name in subtasks}
        strengths = {name: _strength(subtasks[name].belief, given[name]) for name in subtasks}
        nothing_moved = all(strength < MIN_EVIDENCE for strength in strengths.values())
        for name, subtask in subtasks.items():
            belief, offers = given[name].belief, given[name].offers
            if offers is not None:
                subtask.history = override_offers(subtask.history, offers)
            subtask.method_inferred = not given[name].has_method and belief != NO_BELIEF
            if subtask.method_inferred:
                unmoved_by_offer = nothing_moved and self._prompt(name).type == "offer"
                method = _infer_method(subtask, belief, unmoved_by_offer)
                belief = Belief(belief.slots, belief.requested, {method: 1.0}, belief.discourse)
            self._update(name, belief, strengths[name])
        active = [name for name in subtasks if given[name].active > 0.5]
        if len(active) == 1:
            self._activate(active[0])

    def _update(self, name: str, belief: Belief, strength: float) -> None:
        """Give a subtask its new belief, and draw what follows from it."""
        subtask = self.state.subtasks[name]
        old, subtask.belief = subtask.belief, belief
        subtask.shifts = _shifts(old, belief)
        moved = strength >= MIN_EVIDENCE
        if moved:
            subtask.moved_at, subtask.evidence, subtask.closed = self.state.turns, strength, False
        if not moved and name != self.state.running:
            # What an idle subtask's belief says of the present was said in an earlier turn.
            return
        for kind, probability in belief.discourse.items():
            self.discourse[kind] = max(probability, self.discourse.get(kind, 0.0))
        if belief.wants(RESTART) and moved:
            subtask.history, subtask.wants_alternative, subtask.name_aside = NO_HISTORY, False, ""
        _follow_name_and_alternatives(subtask)
        declined = belief.says("negate") and self._prompt(name).type == "reqmore"
        if belief.wants(FINISHED) or (declined and new_content(old, belief) <= 0.5):
            subtask.closed = True
            self.just_closed.append(name)

    def _activate(self, name: str) -> None:
        if not self._join(name):
            raise not_on_offer(name)
        if name not in self.just_closed:
            subtask = self.state.subtasks[name]
            subtask.closed = False
            if not subtask.started:
                subtask.moved_at = self.state.turns
            self.active = name


def _strength(old: Belief, given: GivenBelief) -> float:
    """How much new evidence a belief brings. What it drops, such as a request, is none."""
    new = given.belief
    return max(
        new_content(old, new),
        largest_rise(old.method, new.method),
        largest_rise(old.discourse, new.discourse),
    )


def _shifts(old: Belief, new: Belief) -> dict[str, float]:
    """For each slot that changed, how much its best value gained."""
    shifts = {}
    if new.slots is not old.slots:
        for slot, values in new.slots.items():
            before = old.slots.get(slot, {})
            if values != before:
                value, probability = new.best(slot)
                shifts[slot] = probability - before.get(value, 0.0)
    return shifts


def _infer_method(subtask: Subtask, new: Belief, unmoved_by_offer: bool) -> str:
    old = subtask.belief
    changed = [slot for slot in new.slots if new.leading(slot) not in ("", old.leading(slot))]
    if NAME in changed:
        return BY_NAME
    if changed:
        return BY_CONSTRAINTS
    asking = any(probability > 0.5 for probability in new.requested.values())
    if asking and (subtask.history.last_name or new.leading(NAME)):
        return BY_NAME
    # A plain tracker has no way to say "something else": its belief just stays as it was.
    if unmoved_by_offer and not (new.is_thanks or new.says("affirm")):
        return BY_ALTERNATIVES
    return BY_NAME if old.mode == BY_NAME else BY_CONSTRAINTS


def _follow_name_and_alternatives(subtask: Subtask) -> None:
    belief = subtask.belief
    name = belief.leading(NAME)
    if belief.mode == BY_ALTERNATIVES:
        subtask.name_aside = name
        subtask.wants_alternative = subtask.wants_alternative or not belief.is_thanks
    elif name != subtask.name_aside:
        subtask.name_aside = ""
