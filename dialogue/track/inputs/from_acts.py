"""Evidence from rival guesses at the user's acts. Text and `heard` arrive as such guesses too."""

from collections.abc import Iterator, Sequence

from nextact.dialogue.domain.wishes import DONTCARE, NAME, Order, Wish
from nextact.dialogue.state.acts import Act, Item
from nextact.dialogue.state.belief import (
    BY_ALTERNATIVES,
    BY_CONSTRAINTS,
    BY_NAME,
    CERTAIN,
    DISCOURSE,
    FINISHED,
    LIKELY,
    LIST,
    RESTART,
    Distribution,
)
from nextact.dialogue.state.conditions import ANYTHING, order_in, together, wish_of, wishes_in
from nextact.dialogue.state.inputs import Hypothesis
from nextact.dialogue.state.memory import prompt_of
from nextact.dialogue.state.record import Understood
from nextact.dialogue.state.relaxing import exactly, relaxation_of
from nextact.dialogue.track.belief.consequences import is_booking_by_name
from nextact.dialogue.track.context import join, start_over
from nextact.dialogue.track.desk.asides import without_asides
from nextact.dialogue.track.evidence import Evidence, add_to, add_value
from nextact.dialogue.track.inputs.from_booking_acts import BookingActs, option_in, touches_booking
from nextact.dialogue.track.inputs.guesses import Guess, Guesses, GuessReader, not_on_offer

# The acts whose items state wishes, or in a `request` ask for slots.
_TELLING = frozenset(
    {"inform", "hello", "affirm", "negate", "deny", "reqalts", "request", "reqlist"}
)
_METHOD_OF_TYPE = {"reqalts": BY_ALTERNATIVES, "bye": FINISHED, "restart": RESTART, "reqlist": LIST}
_DISCOURSE = frozenset(DISCOURSE)


def evidence_from_acts(turn: Understood, hypotheses: Sequence[Hypothesis]) -> Iterator[Evidence]:
    """For each domain that a guess is about, and for the running one."""
    state = turn.state
    reader = GuessReader(state, turn.domains, turn.warnings, turn.given.active, turn.today)
    guesses = reader.read(hypotheses)
    turn.best_confidence = reader.best_confidence
    if hypotheses and reader.understood < CERTAIN:
        state.line = state.line.replace(missed=state.line.missed + 1 - reader.understood)
    if reader.restart > LIKELY:
        start_over(state, keep_beliefs=False)
    if None in guesses:
        turn.discourse = _discourse_of(guesses.pop(None))
    for name in guesses:
        join(state, name or "")
    if state.unplaced:
        yield from _of_earlier_guesses(turn, reader.active or _surely_about(guesses))
    elif reader.unplaced:
        state.unplaced, turn.changed = tuple(reader.unplaced), True
    for name in state.subtasks:
        if name in guesses or name == state.running:
            evidence = _evidence_in(turn, name, guesses.get(name, ()), reader.may_have_asides)
            evidence.unresolved = reader.unresolved.get(name, "")
            yield evidence


def _surely_about(guesses: Guesses) -> str | None:
    return next((name for name, own in guesses.items() if sum(p for _, p in own) > LIKELY), None)


def _of_earlier_guesses(turn: Understood, name: str | None) -> Iterator[Evidence]:
    """Guesses that fit several domains alike were kept. They go to the one that is named next."""
    if name is not None:
        state = turn.state
        kept, state.unplaced = state.unplaced, ()
        if not join(state, name):
            raise not_on_offer(name)
        reader = GuessReader(state, turn.domains, turn.warnings, name, turn.today)
        guesses = reader.read([Hypothesis(acts, confidence, name) for acts, confidence in kept])
        yield _evidence_in(turn, name, guesses.get(name, ()), reader.may_have_asides)


def _discourse_of(guesses: Sequence[Guess]) -> Distribution:
    discourse: Distribution = {}
    for acts, confidence in guesses:
        for kind in sorted(_DISCOURSE.intersection(act.type for act in acts)):
            add_to(discourse, kind, confidence)
    return discourse


def _evidence_in(
    turn: Understood, name: str, guesses: Sequence[Guess], may_have_asides: bool
) -> Evidence:
    subtask, domain = turn.state.subtasks[name], turn.domains[name]
    evidence = Evidence.answering(prompt_of(turn.state, name), domain)
    if subtask.method_inferred and not (evidence.answers_booking and is_booking_by_name(subtask)):
        # That method was a guess about a posted belief, and held for its one turn.
        subtask.belief = subtask.belief.replace(method={})
    subtask.method_inferred = False
    if may_have_asides:
        guesses = without_asides(evidence, guesses)
    if (
        subtask.draft
        or subtask.dealt_with
        or turn.state.inquiries
        or touches_booking(guesses, domain)
    ):
        booking = BookingActs(evidence, subtask.draft, turn.today)
        guesses = [(booking.take(acts, confidence), confidence) for acts, confidence in guesses]
    add_search_acts(evidence, guesses, has_offer=bool(subtask.history.last_name))
    return evidence


def add_search_acts(evidence: Evidence, guesses: Sequence[Guess], has_offer: bool) -> None:
    """Add what the guesses say about the search: wishes, questions, and verdicts on the prompt."""
    for acts, confidence in guesses:
        _add_guess(evidence, acts, confidence, has_offer)
    evidence.strength = min(evidence.strength, 1.0)
    evidence.asks_for_rows = BY_ALTERNATIVES in evidence.method or LIST in evidence.method
    kind, items = evidence.search_prompt
    if kind == "confirm" and (evidence.bare_no or evidence.domain.rules.confirm):
        for slot, wish in wishes_in(items).items():
            if evidence.bare_no:
                add_value(evidence.denied, slot, wish, evidence.bare_no)
            if evidence.told.get(slot, {}).get(wish, 0.0) > LIKELY:
                evidence.affirmed += (slot,)


def _add_guess(evidence: Evidence, acts: Sequence[Act], confidence: float, has_offer: bool) -> None:
    told: dict[str, Wish] = {}
    # What follows from a yes or a preference gives way to what is said outright.
    implied: dict[str, Wish] = {}
    asked: list[str] = []
    counted: tuple[str, ...] = ()
    method, bare = None, ""
    for kind, items in acts:
        method = method or _METHOD_OF_TYPE.get(kind)
        if kind in _DISCOURSE and kind not in counted:
            counted += (kind,)
            add_to(evidence.discourse, kind, confidence)
        if items and kind in _TELLING:
            _read_wishes(evidence, items, told, confidence)
            if kind == "request":
                asked += [item.slot for item in items if item.value is None]
        elif items and kind == "confirm":
            asked += _read_checks(evidence, items, confidence)
        elif items and kind == "prefer":
            implied |= _read_preference(evidence, order_in(items[-1], evidence.domain), confidence)
        elif items and kind == "choose":
            implied |= _read_choice(evidence, option_in(items), confidence)
        elif kind in ("negate", "reqalts"):
            bare = kind
        if kind in ("affirm", "negate"):
            implied |= _read_yes_or_no(evidence, kind == "affirm", not items, confidence)
    if implied:
        told = implied | told
    if bare and not told:
        evidence.bare_no += confidence * (bare == "negate")
        evidence.bare_other += confidence * (bare == "reqalts")
        if evidence.search_prompt.type in ("offer", "list"):
            method = method or BY_ALTERNATIVES
    if not method and (told or evidence.prefer):
        method = BY_CONSTRAINTS if told.get(NAME, DONTCARE) == DONTCARE else BY_NAME
    elif not method and asked and has_offer:
        method = BY_NAME
    if method:
        add_to(evidence.method, method, confidence)
    for slot, wish in told.items():
        add_value(evidence.told, slot, wish, confidence)
        if not isinstance(wish, str) and any((slot, DONTCARE, "=") in act.items for act in acts):
            evidence.afresh.setdefault(slot, set()).add(wish)
    for slot in dict.fromkeys(asked) if asked else ():
        add_to(evidence.asked, slot, confidence)
    evidence.strength += confidence


def _read_wishes(
    evidence: Evidence, items: Sequence[Item], told: dict[str, Wish], confidence: float
) -> None:
    domain = evidence.domain
    for slot, value, op in items:
        if value is None or not (slot := slot or _prompted_slot(evidence)):
            continue
        is_bound = slot in domain.bounded_facts and (op != "=" or value == DONTCARE)
        if domain.slots[slot].searchable or is_bound:
            wish = value if op == "=" else wish_of(value, op)
            told[slot] = together(told[slot], wish) if slot in told else wish
        elif op == "!=":
            add_to(evidence.refused_names, value, confidence)
        elif domain.slots[slot].vocabulary:
            told[slot] = value


def _read_checks(evidence: Evidence, items: Sequence[Item], confidence: float) -> list[str]:
    """Returns the slots that "is it Thai?" asks for."""
    for check in wishes_in(items).items():
        add_to(evidence.checked, check, confidence)
    slots = evidence.domain.slots
    return [slot for slot, value, _ in items if slot and value and slots[slot].vocabulary]


def _read_preference(evidence: Evidence, order: Order | None, confidence: float) -> dict[str, Wish]:
    add_to(evidence.prefer, order, confidence)
    # Nobody who wants the cheapest should be asked for a price.
    return {order.slot: ANYTHING} if order and evidence.domain.slots[order.slot].searchable else {}


def _read_choice(evidence: Evidence, option: int, confidence: float) -> dict[str, Wish]:
    """An option of a `select` is a wish. Any other is a row of the last list."""
    kind, items = evidence.search_prompt
    if kind == "select" and 0 < option <= len(items):
        return wishes_in([items[option - 1]])
    add_to(evidence.choice, option, confidence)
    return {}


def _read_yes_or_no(
    evidence: Evidence, yes: bool, alone: bool, confidence: float
) -> dict[str, Wish]:
    """Returns the wishes that it states, given what was asked."""
    (kind, items), domain = evidence.search_prompt, evidence.domain
    if kind == "confirm" and yes:
        if order := order_in(items[0], domain) if items else None:
            return _read_preference(evidence, order, confidence)
        wishes = wishes_in(items).items()
        return {s: w for s, w in wishes if domain.slots[s].vocabulary or s in domain.bounded_facts}
    if kind == "request" and alone and (slot := _prompted_slot(evidence)):
        vocabulary = domain.slots[slot].vocabulary
        if vocabulary and vocabulary.yes_no:
            return {slot: vocabulary.yes_no[not yes]}
    elif kind == "nomatch" and yes and alone:
        slots, nearest = relaxation_of(domain, items)
        if len(nearest) == len(slots):
            return {slot: exactly(value) for slot, value in nearest.items()}
    return {}


def _prompted_slot(evidence: Evidence) -> str:
    """The slot that an unnamed `dontcare` answers. It is empty if the system asked for none."""
    kind, items = evidence.search_prompt
    return items[0].slot if items and kind in ("request", "select") else ""
