"""From what the frontend sent to an updated state."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.errors import Warnings
from nextact.dialogue.state.belief import (
    BY_ALTERNATIVES,
    FINISHED,
    NO_BELIEF,
    RESTART,
    Belief,
)
from nextact.dialogue.state.inputs import Hypothesis, Reading, Tracked, TurnInput
from nextact.dialogue.state.memory import (
    NO_HISTORY,
    DialogueState,
    Subtask,
    focus,
    on_offer,
    prompt_of,
)
from nextact.dialogue.state.record import Understood
from nextact.dialogue.understand.beliefs import GivenBelief, read_beliefs
from nextact.dialogue.understand.changes import (
    MIN_EVIDENCE,
    infer_method,
    moves,
    new_content,
    new_manner,
    shifts,
)
from nextact.dialogue.understand.context import (
    join,
    override_offers,
    set_subtasks,
    take_in_last_act,
)
from nextact.dialogue.understand.nbest import Guess, NBestReader, not_on_offer
from nextact.dialogue.understand.tracker import Evidence, discourse_of, track

_NOTHING_GIVEN = GivenBelief(NO_BELIEF, has_method=False, active=0.0, offers=None)


def understand(state: DialogueState, given: TurnInput, domains: Domains) -> Understood:
    understood = Understood(given, state.copy(), domains, Warnings())
    _Listener(understood).take_in(given)
    return understood


class _Listener:
    __slots__ = ("_domains", "_found", "state", "warnings")

    def __init__(self, found: Understood) -> None:
        self._found = found
        self._domains = found.domains
        self.state = found.state
        self.warnings = found.warnings

    def take_in(self, given: TurnInput) -> None:
        set_subtasks(self.state, given.domains, self._domains, self.warnings)
        beliefs = None if given.belief is None else self._read_beliefs(given)
        take_in_last_act(self.state, given.system_act, self._domains, self.warnings)
        if beliefs is not None:
            self._adopt(beliefs)
        elif given.reading is not None:
            self._take_reading(given.reading)
        else:
            self._track(given.user_acts or ())
        if given.active is not None:
            self._activate(self._domains.require(given.active).name)

    def _read_beliefs(self, heard: TurnInput) -> dict[str, GivenBelief]:
        given = read_beliefs(heard.belief or {}, self._domains, heard.skip_unknown, self.warnings)
        # Joining in sorted order keeps the order of JSON keys from mattering.
        for name in sorted(given):
            if not join(self.state, name) and given[name].belief != NO_BELIEF:
                self.warnings.skip(not_on_offer(name), domain=name)
        return given

    def _take_reading(self, reading: Reading) -> None:
        for warning in reading.warnings:
            self.warnings.add(**warning)
        if not isinstance(reading.evidence, Tracked):
            return self._track(reading.evidence)
        name, belief, memory, starts_afresh = reading.evidence
        join(self.state, name)
        subtask = self.state.subtasks[name]
        subtask.memory = memory
        if starts_afresh:
            subtask.history = NO_HISTORY
        return self._update(name, belief, strength=1.0)

    def _track(self, hypotheses: Sequence[Hypothesis]) -> None:
        state = self.state
        reader = NBestReader(
            self._domains,
            on_offer(self.state, self._domains),
            focus(state),
            list(state.subtasks),
            self.warnings,
        )
        guesses = reader.read(hypotheses)
        if None in guesses:
            self._found.discourse = discourse_of(guesses.pop(None))
        for name in guesses:
            join(self.state, name or "")
        for name in state.subtasks:
            if name in guesses or name == state.running:
                self._track_subtask(name, guesses.get(name, ()))

    def _track_subtask(self, name: str, guesses: Sequence[Guess]) -> None:
        subtask = self.state.subtasks[name]
        if subtask.method_inferred:
            # It was a guess about that one turn.
            subtask.belief, subtask.method_inferred = replace(subtask.belief, method={}), False
        prompt = prompt_of(self.state, name)
        evidence = Evidence(guesses, self._domains[name], prompt, bool(subtask.history.last_name))
        if evidence.told.get(NAME, {}).get(subtask.name_aside, 0.0) > 0.5:
            subtask.name_aside = ""
        strength = min(sum([guess.confidence for guess in guesses]), 1.0)
        self._update(name, track(subtask.belief, evidence, prompt), strength)

    def _adopt(self, given: Mapping[str, GivenBelief]) -> None:
        subtasks = self.state.subtasks
        given = {name: given.get(name, _NOTHING_GIVEN) for name in subtasks}
        pairs = {name: (subtasks[name].belief, given[name].belief) for name in subtasks}
        content = {name: new_content(*pair) for name, pair in pairs.items()}
        manner = {name: new_manner(*pair) for name, pair in pairs.items()}
        moved = moves(content, manner, self.state.running)
        nothing_new = max(content.values(), default=0.0) < MIN_EVIDENCE
        for name, (old, belief) in pairs.items():
            subtask, offers = subtasks[name], given[name].offers
            if offers is not None:
                subtask.history = override_offers(subtask.history, offers)
            subtask.method_inferred = not given[name].has_method and belief != NO_BELIEF
            if subtask.method_inferred:
                unmoved = (
                    nothing_new
                    and set(moved) <= {name}
                    and prompt_of(self.state, name).type == "offer"
                )
                method = infer_method(old, belief, bool(subtask.history.last_name), unmoved)
                belief = Belief(belief.slots, belief.requested, {method: 1.0}, belief.discourse)
            self._update(name, belief, moved.get(name, 0.0), manner[name] >= MIN_EVIDENCE)
        active = [name for name in subtasks if given[name].active > 0.5]
        if len(active) == 1:
            self._activate(active[0])

    def _update(self, name: str, belief: Belief, strength: float, spoke: bool = False) -> None:
        """Give a subtask its new belief, and draw what follows from it."""
        subtask = self.state.subtasks[name]
        old, subtask.belief, subtask.observed = subtask.belief, belief, None
        subtask.shifts = shifts(old, belief)
        if not self._found.changed and (subtask.shifts or belief.requested):
            self._found.changed = new_content(old, belief) >= MIN_EVIDENCE
        if strength >= MIN_EVIDENCE:
            subtask.moved_at, subtask.evidence, subtask.closed = self.state.turns, strength, False
            spoke = True
        if not spoke and name != self.state.running:
            # What an idle subtask's belief says of the present was said in an earlier turn.
            return
        for kind, probability in belief.discourse.items():
            self._found.discourse[kind] = max(probability, self._found.discourse.get(kind, 0.0))
        if spoke and belief.wants(RESTART):
            subtask.history, subtask.wants_alternative, subtask.name_aside = NO_HISTORY, False, ""
        _follow_name_and_alternatives(subtask)
        if belief.wants(FINISHED) or self._declines_more(name, old, belief):
            subtask.closed = True
            self._found.just_closed.append(name)

    def _declines_more(self, name: str, old: Belief, new: Belief) -> bool:
        if not new.says("negate") or prompt_of(self.state, name).type != "reqmore":
            return False
        # "No, Thai food" is a correction. But a restarted session is resent all that was known.
        return self.state.turns == 0 or new_content(old, new) <= 0.5

    def _activate(self, name: str) -> None:
        if not join(self.state, name):
            raise not_on_offer(name)
        subtask = self.state.subtasks[name]
        if name not in self._found.just_closed and not subtask.belief.wants(FINISHED):
            subtask.closed = False
            if not subtask.started:
                subtask.moved_at = self.state.turns
            self._found.active = name


def _follow_name_and_alternatives(subtask: Subtask) -> None:
    belief = subtask.belief
    name = belief.leading(NAME)
    if belief.mode == BY_ALTERNATIVES:
        subtask.name_aside = name
        subtask.wants_alternative = subtask.wants_alternative or not belief.is_thanks
    elif name != subtask.name_aside:
        subtask.name_aside = ""
