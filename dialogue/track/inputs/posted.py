"""Checking the belief that a frontend posts, and putting it in the catalogue's spelling.

For example, `{"restaurants": {"slots": {"food": {"Thai": 0.8}}, "requested": ["phone"]}}`.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date
from typing import Any

from msgspec import Struct

from nextact.dialogue.domain.domain import Domain, Domains, Slot
from nextact.dialogue.domain.spelling import NOTHING, fold, means_nothing
from nextact.dialogue.domain.wishes import DONTCARE, Order, Wish
from nextact.dialogue.errors import NextactError, Warnings, unknown_name
from nextact.dialogue.state.acts import OPERATORS, Act, Item
from nextact.dialogue.state.belief import (
    DISCOURSE,
    METHODS,
    NO_BELIEF,
    Belief,
    Distribution,
    Wishes,
    likely,
    ranked,
)
from nextact.dialogue.state.conditions import ANYTHING, followed_by, together, wishes_in
from nextact.dialogue.state.links import referred_values
from nextact.dialogue.state.memory import DialogueState
from nextact.dialogue.track.belief.update import with_told
from nextact.dialogue.track.inputs.items import (
    ItemReader,
    UnresolvedError,
    booking_slot,
    check_count,
    read_order,
)
from nextact.dialogue.track.inputs.posted_fields import (
    as_mapping,
    as_text,
    invalid_belief,
    read_probability,
    scaled_down,
    scores_in,
)
from nextact.dialogue.track.inputs.pydial_belief import PYDIAL_PARTS, OfferHistory, from_pydial

_PARTS = (
    "slots",
    "requested",
    "method",
    "discourse",
    "active",
    "where",
    "prefer",
    "choice",
    "transaction",
    "topic",
    "compare",
    "status",
)
_ASIDE_PARTS = frozenset({"topic", "compare", "status"})
_WHERE_PARTS = ("slot", "op", "value", "probability")
_MAX_CONDITIONS = 50
_NO_WISHES = ("features", "userActs", "method", "discourse", "discourseAct")


class PostedBelief(Struct, frozen=True):
    """One domain's belief in the catalogue's spelling, with what came beside it."""

    belief: Belief
    has_method: bool = False
    # The probability that the user is talking about this domain, if the frontend says.
    active: float = 0.0
    offers: OfferHistory | None = None
    # A slot whose value referred to something that is not known.
    unresolved: str = ""
    # Its `topic`, `compare` and `status`, which are about this turn alone, as guesses at acts.
    asides: Sequence[tuple[Sequence[Act], float]] = ()


NOTHING_POSTED = PostedBelief(NO_BELIEF)


def read_beliefs(
    given: Mapping[str, Any],
    state: DialogueState,
    domains: Domains,
    skip_unknown: bool,
    warnings: Warnings,
    today: date | None,
) -> dict[str, PostedBelief]:
    """By domain. With `skip_unknown`, an unknown domain or slot is a warning and not an error."""
    # What a reference such as `@hotels.area` goes by: the beliefs with their own references left
    # out, so that no two can wait on each other.
    plain: dict[Domain, Belief] = {}

    def resolve(other: Domain, slot: str) -> list[str]:
        if other not in plain:
            unheard = Warnings()
            reader = _Reader(other, True, unheard, ItemReader(unheard, domains))
            own = (content for name, content in given.items() if domains.find(name) is other)
            plain[other] = reader.read(next(own, None)).belief
        return referred_values(state, other, slot, plain[other])

    items = ItemReader(warnings, domains, resolve, today)
    beliefs: dict[str, PostedBelief] = {}
    for name, content in given.items():
        domain = domains.find(name)
        if domain is None:
            if _holds_something(content):
                _refuse_or_skip(unknown_name("domain", name, domains), skip_unknown, warnings, name)
        elif domain.name in beliefs:
            raise invalid_belief("belief", f"names the domain {domain.name!r} twice")
        else:
            beliefs[domain.name] = _Reader(domain, skip_unknown, warnings, items).read(content)
    return beliefs


class _Reader:
    """Reads one domain's part of one posted belief."""

    def __init__(
        self, domain: Domain, skip_unknown: bool, warnings: Warnings, items: ItemReader
    ) -> None:
        self._domain = domain
        self._items = items
        self._unresolved = ""
        self._details: dict[str, Distribution] = {}
        self._skip_unknown = skip_unknown
        self._warnings = warnings
        self._path = f"belief.{domain.name}"

    def read(self, content: object) -> PostedBelief:
        parts, offers = as_mapping(content, self._path), None
        allowed = PYDIAL_PARTS if "beliefs" in parts else _PARTS
        for part in parts:
            if part not in allowed:
                raise self._unknown_part(part, allowed)
        if "beliefs" in parts:
            parts, offers = from_pydial(parts, self._domain, self._warnings, self._path)
        slots = self._slots(parts.get("slots"))
        if parts.get("where") is not None:
            self._add_conditions(parts["where"], slots)
        prefer = self._preferences(parts["prefer"], slots) if "prefer" in parts else {}
        transaction = self._transaction(parts) if "transaction" in parts else None
        belief = Belief(
            {slot: wishes for slot, wishes in slots.items() if wishes},
            self._requested(parts.get("requested")),
            self._among(parts, "method", METHODS),
            self._among(parts, "discourse", DISCOURSE),
            prefer,
            self._option(parts.get("choice")),
            self._details or None,
            transaction,
        )
        active = parts.get("active")
        active = 0.0 if active is None else read_probability(active, f"{self._path}.active")
        asides = () if _ASIDE_PARTS.isdisjoint(parts) else self._asides(parts)
        has_method = bool(parts.get("method"))
        return PostedBelief(belief, has_method, active, offers, self._unresolved, asides)

    def _among(
        self,
        parts: Mapping[str, Any],
        part: str,
        known: Collection[str],
        find: Callable[[str], str | None] = fold,
    ) -> Distribution:
        """A part that shares a probability among known names, in their order."""
        if (content := parts.get(part)) is None:
            return {}

        def known_name(text: str) -> str:
            if (name := text if text in known else find(text)) and name in known:
                return name
            if means_nothing(text):
                return NOTHING
            raise unknown_name(part, text, known, self._path)

        scores = scaled_down(scores_in(content, f"{self._path}.{part}", known_name))
        return {name: scores[name] for name in known if name in scores}

    def _transaction(self, parts: Mapping[str, Any]) -> Distribution | None:
        names = (*self._domain.transactions, *self._domain.lookups)
        return self._among(parts, "transaction", names, self._domain.find_transaction) or None

    def _asides(self, parts: Mapping[str, Any]) -> list[tuple[Sequence[Act], float]]:
        topics = self._among(parts, "topic", self._domain.topics, self._domain.find_topic)
        compared = self._requested(parts.get("compare"))
        status = read_probability(parts.get("status") or 0, f"{self._path}.status")
        acts = [(Act("topic", (Item(name),)), p) for name, p in sorted(topics.items())]
        acts += [(Act("compare", (Item(slot),)), p) for slot, p in compared.items()]
        return [([act], p) for act, p in (*acts, (Act("status"), status)) if p]

    def _unknown_part(self, part: str, allowed: tuple[str, ...]) -> NextactError:
        if self._domain.find_any_slot(part) is None:
            return unknown_name("field", part, allowed, self._path)
        detail = f"Unknown field {part!r} in {self._path}. Slots go inside 'slots'."
        return NextactError("unknown_field", detail, nearest="slots")

    def _slots(self, content: object) -> dict[str, Wishes]:
        slots: dict[str, Wishes] = {}
        exact: dict[str, Wishes] = {}
        for name, values in as_mapping(content, f"{self._path}.slots").items():
            slot = self._domain.slots.get(name)
            if slot is None and (detail := booking_slot(self._domain, name)):
                self._add_detail(detail, values)
                continue
            if (slot := slot or self._find_slot(name, _holds_something(values))) is None:
                continue
            if (searched := self._domain.searched_as(slot)) is not slot:
                # A price says more than a price range, so it wins.
                exact[searched.name] = self._values(searched, values)
                continue
            if slot.name in slots:
                raise invalid_belief(f"{self._path}.slots", f"names the slot {slot.name!r} twice")
            if distribution := self._values(slot, values):
                slots[slot.name] = distribution
        return slots | {name: wishes for name, wishes in exact.items() if wishes}

    def _add_detail(self, slot: Slot, values: object) -> None:
        path = f"{self._path}.slots.{slot.name}"

        def read(text: str) -> str:
            if text[:1] in ("<", ">") and slot.is_ordered:
                raise NextactError(
                    "invalid_condition", f"{path} takes one value, and no condition."
                )
            items = self._read(Item(slot.name, text), bare=False)
            return items[0].value or NOTHING if items else NOTHING

        scores = scaled_down(scores_in(values, path, read))
        scores.pop(NOTHING, None)
        if scores and slot.name in self._domain.details:
            self._details[slot.name] = ranked(scores)

    def _read(self, item: Item, bare: bool) -> Sequence[Item]:
        try:
            return self._items.read(item, self._domain, bare)
        except UnresolvedError as error:
            self._warnings.add(error.code, error.detail, domain=self._domain.name, slot=item.slot)
            self._unresolved = item.slot
            return ()

    def _values(self, slot: Slot, values: object) -> Wishes:
        if type(values) is str and _is_own_value(values, slot):
            return {values: 1.0}
        path = f"{self._path}.slots.{slot.name}"
        if isinstance(values, list):
            if values and not slot.searchable:
                raise invalid_belief(path, "is a list: send one value, or {value: probability}")
            return ranked({wish: 1.0} if (wish := self._wish(slot, values, path)) else {})
        scores = scaled_down(scores_in(values, path, lambda text: self._wish(slot, [text], path)))
        scores.pop(NOTHING, None)
        if slot.vocabulary is None and any(isinstance(wish, str) for wish in scores):
            detail = f"{slot.name!r} can be requested but not searched by. Its value was skipped."
            self._warnings.add("not_searchable", detail, domain=self._domain.name, slot=slot.name)
            return {}
        return ranked(scores)

    def _wish(self, slot: Slot, values: list[Any], path: str, op: str | None = None) -> Wish:
        """Several values are alternatives. `NOTHING` if they say nothing."""
        if op is None and len(values) == 1 and _is_own_value(values[0], slot):
            own: str = values[0]
            return own
        check_count(len(values), slot)
        items: list[Item] = []
        for value in values:
            items += self._read(Item(slot.name, as_text(value, path), op or "="), bare=op is None)
        if len(items) == 1 and items[0].op == "=":
            said = items[0].value or NOTHING
            return NOTHING if slot.vocabulary is None and means_nothing(said) else said
        if items and not self._domain.takes_conditions(slot):
            raise NextactError("invalid_condition", f"{path} takes one value, and no condition.")
        return wishes_in(items).get(slot.name, NOTHING)

    def _add_conditions(self, content: object, slots: dict[str, Wishes]) -> None:
        """Two upper bounds on one slot are rival guesses. An upper and a lower one both hold."""
        path = f"{self._path}.where"
        if not isinstance(content, list) or len(content) > _MAX_CONDITIONS:
            raise invalid_belief(path, f"must be a list of at most {_MAX_CONDITIONS} conditions")
        rivals: dict[tuple[str, int, str], Wishes] = {}
        for entry in (as_mapping(each, path) for each in content):
            for key in entry.keys() - _WHERE_PARTS:
                raise unknown_name("field", key, _WHERE_PARTS, path)
            op, value = entry.get("op", "="), entry.get("value")
            if op not in OPERATORS or not isinstance(entry.get("slot"), str):
                cause = f"needs a `slot`, and an `op` among {' '.join(OPERATORS)}"
                raise invalid_belief(path, cause)
            if slot := self._find_slot(entry["slot"], True):
                slot = self._domain.searched_as(slot)
                if not self._domain.takes_conditions(slot):
                    detail = f"{path}: {slot.name!r} can be requested but not searched by."
                    raise NextactError("invalid_condition", detail)
                wish = self._wish(slot, value if isinstance(value, list) else [value], path, op)
                probability = read_probability(entry.get("probability", 1), f"{path}.probability")
                side = (slot.name, "=!><".index(op[0]), str(wish) if op == "!=" else "")
                if wish:
                    own = rivals.setdefault(side, {})
                    own[wish] = own.get(wish, 0.0) + probability
        for (name, rank, _), told in sorted(rivals.items()):
            join = (lambda old, new: together(old or DONTCARE, new)) if rank else followed_by
            slots[name] = ranked(with_told(slots.get(name, {}), scaled_down(told), join=join))

    def _preferences(self, content: object, slots: dict[str, Wishes]) -> dict[Order, float]:
        path, found = f"{self._path}.prefer", {}
        for name, direction in sorted(as_mapping(content, path).items()):
            if direction is not None and (slot := self._find_slot(name, True)):
                self._items.slot_of(Item(slot.name), self._domain)
                for text, probability in scores_in(direction, f"{path}.{slot.name}", fold).items():
                    if not means_nothing(text) and (order := read_order(slot, text)):
                        found[order] = probability
        if len(likely(found)) > 1:
            raise NextactError("invalid_condition", f"{path} takes one preference at a time.")
        for order, probability in found.items():
            if order.slot in self._domain.search_slots:
                old = slots.get(order.slot, {})
                slots[order.slot] = ranked(with_told(old, {ANYTHING: probability}))
        return dict(sorted(found.items()))

    def _option(self, content: object) -> int | None:
        if content is not None and not (type(content) is int and 0 < content < 1000):
            raise invalid_belief(f"{self._path}.choice", "must be an option's number, from 1")
        return content

    def _requested(self, content: object) -> Distribution:
        if content is None or content == []:
            return {}
        path = f"{self._path}.requested"
        if isinstance(content, list):
            content = {as_text(name, path): 1.0 for name in content}

        def slot_name(text: str) -> str:
            slot = self._find_slot(text, not means_nothing(text))
            return slot.name if slot else NOTHING

        scores = scores_in(content, path, slot_name)
        return {slot: min(scores[slot], 1.0) for slot in self._domain.all_slots if slot in scores}

    def _find_slot(self, name: str, matters: bool) -> Slot | None:
        slot = self._domain.find_any_slot(name)
        if slot is None and matters and not (self._skip_unknown and self._warnings.full):
            error = self._domain.unknown_slot(name)
            _refuse_or_skip(error, self._skip_unknown, self._warnings, self._domain.name, name)
        return slot


def _is_own_value(value: object, slot: Slot) -> bool:
    """Whether it needs no reading, as nearly all that frontends send does not."""
    if not (isinstance(value, str) and value and slot.vocabulary):
        return False
    if value == DONTCARE or value in slot.ranges:
        return True
    return slot.means == "=" and slot.vocabulary.place(value) is not None


def _holds_something(content: object) -> bool:
    """Whether a domain or slot that the service lacks says anything at all."""
    if isinstance(content, dict):
        return any(_entry_holds_something(key, part) for key, part in content.items())
    if isinstance(content, list):
        return any(map(_holds_something, content))
    return not (content is None or (isinstance(content, str) and means_nothing(content)))


def _entry_holds_something(key: str, part: object) -> bool:
    if key == "slots" and isinstance(part, dict):
        # Among slots a number is a value, even 0. Anywhere else it is a probability.
        return any(map(_holds_something, part.values()))
    if isinstance(part, int | float):
        return part > 0 and not means_nothing(key)
    return key not in _NO_WISHES and _holds_something(part)


def _refuse_or_skip(
    error: NextactError, skip: bool, warnings: Warnings, domain: str, slot: str | None = None
) -> None:
    if not skip:
        raise error
    warnings.skip(error, domain=domain, slot=slot)
