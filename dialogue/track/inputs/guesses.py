"""A recogniser's n-best list, split by domain and put in the catalogue's spelling."""

from collections.abc import Iterable, Sequence
from datetime import date
from functools import cached_property, partial

from nextact.dialogue.domain.domain import Domain, Domains
from nextact.dialogue.domain.wishes import DONTCARE
from nextact.dialogue.errors import NextactError, Warnings, quoted, unknown_name
from nextact.dialogue.state.acts import (
    ALL_USER_TYPES,
    ASIDE_TYPES,
    EVERYTHING,
    NULL,
    OPPOSITE,
    Act,
    Item,
    parse_act,
)
from nextact.dialogue.state.belief import LIKELY, NO_BELIEF
from nextact.dialogue.state.calibration import Calibration
from nextact.dialogue.state.conditions import order_item
from nextact.dialogue.state.inputs import Hypothesis
from nextact.dialogue.state.links import referred_values
from nextact.dialogue.state.memory import DialogueState, on_offer
from nextact.dialogue.track.inputs.items import (
    ItemReader,
    UnresolvedError,
    read_order,
    read_transaction,
)
from nextact.dialogue.track.inputs.routing import Router, break_tie

_KNOWN_TYPES = frozenset(ALL_USER_TYPES)
_USUAL_TYPES = _KNOWN_TYPES - ASIDE_TYPES - {"null"}
_RESTART = Act("restart")


# The acts of a hypothesis that concern one domain, and its confidence.
Guess = tuple[Sequence[Act], float]
# By domain. Those that belong to no domain, such as a greeting, are under None.
Guesses = dict[str | None, list[Guess]]

_Said = dict[tuple[Domain | None, str], str]

_PLAIN_ITEMS_KEPT = 10_000
_NO_ITEMS = frozenset[Item]()
_UNPLACED_KEPT, _LONGEST_UNPLACED = 10, 500
_READ_AS_THEY_ARE = _KNOWN_TYPES - {"deny", "prefer", "restart", "null", "begin", "topic"}


def calibrated(hypotheses: Sequence[Hypothesis], calibration: Calibration) -> list[Hypothesis]:
    """Those that say something, each with its chance of being right for a confidence."""
    telling = [each for each in hypotheses if is_telling(each)]
    chances = calibration.chances([each.confidence for each in telling])
    return [Hypothesis(acts, p, tag) for (acts, _, tag), p in zip(telling, chances, strict=True)]


def is_telling(hypothesis: Hypothesis) -> bool:
    kinds = (
        act.partition("(")[0].strip().lower() if isinstance(act, str) else act.type
        for act in hypothesis.acts
    )
    return hypothesis.confidence > 0 and any(kind != NULL.type for kind in kinds)


class ActReader:
    """Puts an act in its domain's spelling. What makes no sense is skipped, with a warning."""

    def __init__(self, warnings: Warnings, items: ItemReader | None = None) -> None:
        # For each domain, a slot whose value referred to something that is not known.
        self.unresolved: dict[str, str] = {}
        self._confidence = 1.0
        self._warnings = warnings
        self._items = items or ItemReader(warnings)

    def cleaned(self, act: Act, domain: Domain | None) -> Act:
        kind, given = act
        plain = domain.plain_items if domain and kind in _READ_AS_THEY_ARE else _NO_ITEMS
        if plain.issuperset(given) or kind == "choose":
            return act
        items: list[Item] = []
        for item in _as_denial(act) if act.type == "deny" else act.items:
            try:
                if item in plain:
                    items.append(item)
                elif act.type == "prefer":
                    items += self._preference(item, domain)
                elif act.type == "topic":
                    items += _topic_in(item, domain)
                elif act.type == "cancel" and item == EVERYTHING:
                    items.append(item)
                elif act.type == "begin" and item.value is None:
                    items += [Item(read_transaction(domain, item.slot))] if domain else []
                else:
                    read = self._items.read(item, domain, bare=act.type != "confirm")
                    items += read
                    if domain and read == (item,) and act.type != "confirm":
                        _note_if_plain(item, domain)
            except NextactError as error:
                self._warnings.skip(error, domain=domain.name if domain else None, slot=item.slot)
                if error.code == "unknown_transaction":
                    return NULL
                if isinstance(error, UnresolvedError) and domain and self._confidence > LIKELY:
                    self.unresolved[domain.name] = item.slot
        return Act(act.type, tuple(items))

    def _preference(self, item: Item, domain: Domain | None) -> list[Item]:
        if (slot := self._items.slot_of(item, domain)) is None:
            return []
        order = read_order(slot, item.value)
        return [order_item(order) if order else Item(slot.name, DONTCARE)]


class GuessReader(ActReader):
    """Reads one turn's list of guesses, and finds the domain of each act."""

    def __init__(
        self,
        state: DialogueState,
        domains: Domains,
        warnings: Warnings,
        active: str | None,
        today: date | None = None,
    ) -> None:
        # The values of the guess that is being read, to which its later acts may refer.
        self._said: _Said = {}
        resolve = partial(_referred, state, self._said)
        super().__init__(warnings, ItemReader(warnings, domains, resolve, today))
        # How sure it is that the user wants to start over, in whichever domain.
        self.restart = 0.0
        self.may_have_asides = False
        # The confidence of the best guess, and the sum of those that say something.
        self.best_confidence = self.understood = 0.0
        self.active = None if active is None else domains.require(active).name
        self.unplaced: list[tuple[tuple[str, ...], float]] = []
        self._unplaced_acts: list[str] = []
        self._state = state
        self._domains = domains

    @cached_property
    def _on_offer(self) -> list[Domain]:
        return on_offer(self._state, self._domains)

    def read(self, hypotheses: Sequence[Hypothesis]) -> Guesses:
        confidences = [each.confidence for each in hypotheses] or [0.0]
        total = max(sum(confidences), 1.0)
        self.best_confidence = max(confidences) / total
        guesses: Guesses = {}
        for acts, confidence, tag in hypotheses:
            if not (confidence and (parsed := self._parsed(acts))):
                continue
            self._confidence = confidence = confidence / total
            self.understood += confidence
            if _RESTART in parsed:
                self.restart += confidence
            if tag is None:
                self._read_untagged(parsed, guesses)
            elif domain := self._tagged_domain(tag):
                for place, act in enumerate(parsed):
                    parsed[place] = self.cleaned(act, domain)
                guesses.setdefault(domain.name, []).append((parsed, confidence))
        return guesses

    def _read_untagged(self, acts: list[Act], guesses: Guesses) -> None:
        for domain, own in self._split(acts, guesses).items():
            cleaned = [self.cleaned(act, domain) for act in own]
            guesses.setdefault(domain.name if domain else None, []).append(
                (cleaned, self._confidence)
            )
            if len(own) < len(acts):
                items = (item for act in cleaned if act.type == "inform" for item in act.items)
                self._said |= {
                    (domain, s): v for s, v, op in items if v and op == "=" and v != DONTCARE
                }
        self._said.clear()
        if self._unplaced_acts:
            self.unplaced.append((tuple(self._unplaced_acts), self._confidence))
            self._unplaced_acts.clear()

    def _parsed(self, acts: Sequence[Act | str]) -> list[Act]:
        parsed = []
        for act in acts:
            try:
                kind, items = act = parse_act(act) if isinstance(act, str) else act
                if kind not in _USUAL_TYPES:
                    if kind == "null":
                        continue
                    if kind not in ASIDE_TYPES:
                        raise unknown_name("act_type", kind, ALL_USER_TYPES)
                    self.may_have_asides = True
                for slot, value, _ in items:
                    if slot == "type" and value:
                        self._check_topic(value)
            except NextactError as error:
                self._warnings.skip(error)
                continue
            parsed.append(act)
        return parsed

    def _check_topic(self, noun: str) -> None:
        """Words about a hotel must not change the restaurant because hotels are not on offer."""
        for domain in on_offer(self._state, self._domains):
            if domain.noun == noun:
                return
        if any(domain.find_any_slot("type") or domain.is_called(noun) for domain in self._on_offer):
            return
        raise NextactError("domain_not_on_offer", f"No domain on offer is about {quoted(noun)}.")

    def _split(
        self, acts: list[Act], heard_already: Iterable[str | None]
    ) -> dict[Domain | None, list[Act]]:
        routes = Router(self._state, self._on_offer, self.active).route(acts, heard_already)
        by_domain: dict[Domain | None, list[Act]] = {}
        for act, tied in zip(acts, routes, strict=True):
            domain = tied[0] if len(tied) == 1 else self._guess(act, tied)
            by_domain.setdefault(domain, []).append(
                act if domain else self._in_no_domain(act, tied)
            )
        return by_domain

    def _in_no_domain(self, act: Act, tied: Sequence[Domain]) -> Act:
        """Without the items that are kept for later."""
        is_kept = any(_knows(tied[0], item.slot) for item in act.items)
        return Act(act.type) if is_kept else act

    def _tagged_domain(self, tag: str) -> Domain | None:
        if tag in self._state.subtasks:
            return self._domains[tag]
        domain = self._domains.find(tag)
        if domain is None:
            self._warnings.skip(unknown_name("domain", tag, self._domains), domain=tag)
        elif domain not in self._on_offer:
            self._warnings.skip(not_on_offer(domain.name), domain=domain.name)
            return None
        return domain

    def _guess(self, act: Act, tied: Sequence[Domain]) -> Domain | None:
        """An act that fits several domains equally waits for the user to say which. If they were
        asked already, it goes to one of them, rather than be lost."""
        if not any(_knows(tied[0], item.slot) for item in act.items):
            return None
        fits = f"{quoted(str(act))} fits several domains."
        if not self._state.unplaced:
            # The least likely guesses of a long list are dropped.
            if len(self._unplaced_acts) + sum(len(a) for a, _ in self.unplaced) < _UNPLACED_KEPT:
                self._unplaced_acts.append(str(act)[:_LONGEST_UNPLACED])
            self._warnings.add("ambiguous_domain", f"{fits} It is kept until the user says which.")
            return None
        domain = break_tie(tied, list(self._state.subtasks)) or tied[0]
        detail = f"{fits} It was read as {domain.name!r}."
        self._warnings.add("ambiguous_domain", detail, domain=domain.name)
        return domain


def _referred(state: DialogueState, said: _Said, domain: Domain, slot: str) -> list[str]:
    """The values that a reference such as `@hotels.area` stands for."""
    if (domain, slot) in said:
        return [said[domain, slot]]
    subtask = state.subtasks.get(domain.name)
    return referred_values(state, domain, slot, subtask.belief if subtask else NO_BELIEF)


def _topic_in(item: Item, domain: Domain | None) -> list[Item]:
    """Of `topic(parking)`, or of `topic(topic="parking")`."""
    if domain is None or (item.value and item.slot == domain.noun_slot):
        return []
    if found := domain.find_topic(item.value or item.slot):
        return [Item(found)]
    raise unknown_name("topic", item.value or item.slot, domain.topics, f"domain {domain.name!r}")


def _knows(domain: Domain, name: str) -> bool:
    return bool(domain.find_any_slot(name) or domain.find_transaction(name))


def _note_if_plain(item: Item, domain: Domain) -> None:
    """Nearly every item is in the domain's spelling already, and need not be read a second time."""
    name, value, op = item
    detail = None if value is None else domain.details.get(name)
    if detail and (detail.private or detail.type not in ("choice", "integer", "time", "date")):
        # Free values are too many to keep, and some are private.
        return
    slot, plain = domain.slots.get(name), domain.plain_items
    if slot and value is not None:
        is_known = slot.vocabulary and slot.vocabulary.find(value) == value
        # A question about a number is not read as the wish for it would be.
        if not is_known or op != "=" or (slot.ranges and slot.canonical(value)):
            return
    if len(plain) < _PLAIN_ITEMS_KEPT:
        plain.add(item)


def _as_denial(act: Act) -> Sequence[Item]:
    """`deny(food=a,food=b)` is "not a, but b". Otherwise each value is denied."""
    first, *others = act.items
    if len(others) == 1 and others[0].slot == first.slot:
        # "Not Thai, Thai" is a mishearing, and says nothing.
        return [] if others[0].value == first.value else others
    return [item._replace(op=OPPOSITE[item.op]) for item in act.items if item.value]


def not_on_offer(domain: str) -> NextactError:
    return NextactError("domain_not_on_offer", f"{domain!r} is not in this session's `domains`.")
