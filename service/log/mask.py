"""The one way by which a session's data is shown outside its own replies.

Only what is known to be public passes: the domains' own names and values, and what a public slot
takes. Any other value becomes a stand-in, and any other word becomes `[private]`. Unknown words
and values stay only in a dialogue that can hold no private detail.
"""

import re
from collections.abc import Collection, Iterable
from copy import copy
from datetime import date
from typing import Any, Self

from nextact.dialogue.domain.domain import MAX_VALUE_LENGTH, Domain, Domains, Slot
from nextact.dialogue.domain.live import ID
from nextact.dialogue.domain.spelling import fold, means_nothing
from nextact.dialogue.domain.transactions import InvalidDetailError
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.errors import NextactError, Warnings
from nextact.dialogue.state.acts import Act, Item, parse_act
from nextact.dialogue.state.conditions import DIRECTIONS
from nextact.dialogue.track.inputs.items import ItemReader
from nextact.service.log.contacts import HIDDEN, holds_a_contact, safe_id, without_contacts
from nextact.service.log.public import ACT_TYPES, public_terms, words_in
from nextact.service.log.stand_ins import StandIns
from nextact.service.sessions.stored import SessionRecord

# A request in which one of these fields holds anything private is refused.
_CHECKED = frozenset({"turn", "now", "confidence", "policy", "unknown", "status", "kind"})
_BY_SLOT = frozenset({"slots", "known", "facts", "details", "alternatives"})
_OWN_ID = "c_"
_CONDITION_MARKS = re.compile(r"( [|&] |(?:^|(?<= [|&] ))(?:[<>!]=|[<>=]) ?)")
_SMALL_NUMBER = re.compile(r"-?\d{1,3}")
# In a slot for numbers, one of this size is a price rather than a phone number.
_AMOUNT = re.compile(r"-?[1-9]\d{0,7}(?:\.\d{1,4})?")
# A shorter value, such as 2, is equal to a private one by chance.
_TELLING_LENGTH = 4
_TOKEN = re.compile(r"\[private\]|[^\s,;!?]*[^\s,;!?.:]")
_CONTRACTION = re.compile(r"^(?:i|a)$|^i(?=['\u2019])|['\u2019](?:s|d|t|m)$", re.IGNORECASE)
_RUN_OF_HIDDEN = re.compile(r"\[private\](?:[\s,.:;]+(?:[aAiI][\s,.]+)*\[private\])+")
_INTRODUCTION = re.compile(
    r"\b(?:\w*name|i['\u2019]?m|i am|this is|call me|mrs?|ms|miss|dr|heiße|ich bin|herr|frau)\b",
    re.IGNORECASE,
)


class Mask:
    """For one turn of one session. It remembers each value that it hides, and hides its words."""

    def __init__(self, record: SessionRecord, domains: Domains) -> None:
        state, self._domains, self._public = record.state, domains, public_terms(domains)
        self.stand_ins = StandIns(record.stand_ins)
        names = state.subtasks if state.subtasks_fixed else [*domains, *state.subtasks]
        self._on_offer = [domains[name] for name in names if name in domains]
        self._running = state.running
        # Whether a domain with private details is on offer, and whether one has come up.
        self.is_strict = not self._public.open_domains.issuperset(names)
        self.is_about_private = not self._public.open_domains.issuperset(state.subtasks)
        # The values that were let through, so that the words for them may stay too.
        self.shown: list[str] = []
        self._today: date | None = None
        self._asked: Collection[str] = ()

    def for_answer(self, asked: Iterable[Slot], today: date | None) -> Self:
        """For what the user says today, in answer to a question about these private details."""
        mask = copy(self)
        mask._asked, mask._today = {slot.scale for slot in asked}, today
        return mask

    def data(self, content: Any, domain: str | None = None, field: str = "") -> Any:
        """Checked JSON from a request or a reply. A field's name says what it holds, and one that
        is not named here may hold only the domains' own names."""
        if isinstance(content, list):
            return [self.data(each, domain, field) for each in content]
        if content is None or field in _CHECKED:
            return content
        if field in _BY_SLOT:
            has_row = field == "alternatives" and "row" in content
            row = {"row": self._row(content.pop("row"), domain)} if has_row else {}
            return self._slots(content, domain) | row
        if field in ("row", "rows"):
            return self._row(content, domain)
        if field == "belief":
            return {self.names(name): self._belief(own, name) for name, own in content.items()}
        if isinstance(content, dict):
            domain = content.get("domain", domain)
            return {name: self.data(part, domain, name) for name, part in content.items()}
        if field == "act":
            return self.act(content, domain)
        if field in ("text", "reason", "note"):
            return self.words(content)
        if field in ("id", "previous") and content:
            # A backend's own id may be the reference by which the booking is found.
            return safe_id(content) if content.startswith(_OWN_ID) else self.stand_ins.of(content)
        return self.names(content)

    def _belief(self, sent: Any, domain: str) -> Any:
        """One domain's, in our form or in PyDial's. Nothing has checked the names of its parts."""
        if not isinstance(sent, dict) or not self._domains.find(domain):
            return None
        safe = {}
        for part, content in sent.items():
            if part in ("slots", "beliefs"):
                safe[part] = self._slots(content, domain)
            elif part == "features":
                safe[part] = content and {
                    self.names(n): self._values(NAME, own, domain) if "Venue" in n else bool(own)
                    for n, own in content.items()
                }
            elif part == "where":
                safe[part] = content and [
                    self.names({name: own for name, own in each.items() if name != "value"})
                    | {"value": self._values(each["slot"], each.get("value"), domain)}
                    for each in content
                ]
            elif part != "userActs":
                safe[self.names(part)] = self.names(content)
        return safe

    def _row(self, row: Any, name: str | None) -> dict[str, str]:
        """A row is public, as a catalogue's is, but only in the columns that the domain names."""
        if not isinstance(row, dict) or not (domain := self._domains.get(name or "")):
            return {}
        ruled = domain.catalogue.rows.columns.keys() & {rule.column for rule in domain.rules.only}
        named = {ID, *ruled, *([domain.rules.order.slot] if domain.rules.order else ())}
        safe = {}
        for key, cell in row.items():
            slot = domain.find_slot(key)
            if (slot or key in named) and isinstance(cell, str | int | float):
                quantity = slot.canonical(str(cell)) if slot and slot.scale != "number" else None
                # The reply names the row as it is, though an id may look like a phone number.
                is_name = key == ID or slot is domain.name_slot
                safe[key] = str(cell) if is_name else quantity or without_contacts(str(cell))
        return safe

    def _slots(self, content: Any, domain: str | None) -> Any:
        if not isinstance(content, dict):
            return None
        return {self.names(slot): self._values(slot, own, domain) for slot, own in content.items()}

    def _values(self, slot: str, content: Any, domain: str | None) -> Any:
        """One value, a list of them, or values with their probabilities."""
        if isinstance(content, list):
            return [self._values(slot, each, domain) for each in content]
        if isinstance(content, dict):
            scores: dict[str, float] = {}
            for text, score in content.items():
                if isinstance(score, int | float) and score > 0:
                    shown = self.value(slot, text, domain)
                    scores[shown] = min(scores.get(shown, 0) + score, 1)
            return scores
        text = str(content).lower() if isinstance(content, bool | None) else str(content)
        shown = self.value(slot, text, domain)
        return content if shown == text else shown

    def names(self, content: Any) -> Any:
        """JSON that should hold only probabilities and names, such as those of slots."""
        if isinstance(content, dict):
            return {self.names(key): self.names(own) for key, own in content.items() if own != 0}
        if isinstance(content, list):
            return list(map(self.names, content))
        if content is None or (isinstance(content, int | float) and abs(content) < 1000):
            return content
        if self._public.is_term(text := str(content)) or _SMALL_NUMBER.fullmatch(text):
            return text
        is_plain = not self.is_strict and text.isidentifier() and not self._is_echo(text)
        return text if is_plain else self.stand_ins.of(text[:MAX_VALUE_LENGTH])

    def act(self, text: str, domain: str | None, is_own: bool = False) -> str:
        """An act string, of a reply if it `is_own`. What the turn skipped as nonsense stays so."""
        try:
            kind, items = parse_act(text)
        except NextactError:
            kind = ""
        if kind not in ACT_TYPES:
            return "unknown()"
        named = {slot: value or "" for slot, value, _ in items}
        if is_own and kind == "notice":
            # The turn made up all its items but these two.
            owner, _, link = named.get("link", "").rpartition(".")
            places = {"value": (named.get("detail", ""), domain), "linked": (link, owner)}
            for item in places.keys() & named.keys():
                named[item] = self.value(places[item][0], named[item], places[item][1])
            return str(Act(kind, tuple(Item(*pair) for pair in named.items())))
        cells, safe = self._cells(named[NAME], domain) if NAME in named else set(), []
        for slot, value, op in items:
            if kind == "call" and slot == "id":
                value = self.data(value, domain, slot)
            elif value is not None and (slot, value) not in cells:
                value = self.value(slot, value, domain)
            safe.append(Item(self.names(slot), value, op))
        if tuple(safe) == items:
            return text
        return str(Act(kind, tuple(safe))).replace('(name="none"', "(name=none", 1)

    def _cells(self, name: str, tag: str | None) -> set[tuple[str, str]]:
        """What the catalogue says of the rows with this name, such as their own phone numbers."""
        if not (found := self._find(NAME, name, tag)):
            return set()
        slots, said = found[0].slots, found[0].catalogue.spoken_values
        rows = found[0].catalogue.named(name)
        return {(slot, value) for row in rows for slot in slots for value in said(row, slot)}

    def value(self, name: str, text: str, tag: str | None) -> str:
        """A value of the named slot, in the domain that `tag` names or in any on offer."""
        if means_nothing(text) or text == DONTCARE or self._public.is_reference(text):
            return text
        if not (found := self._find(name, text, tag)):
            is_option = name in ("option", "booking") and _SMALL_NUMBER.fullmatch(text)
            is_safe = is_option or self._public.is_term(text)
            return text if is_safe else self.stand_ins.of(text[:MAX_VALUE_LENGTH])
        domain, slot = found
        if slot.name in domain.slots:
            if _lists(slot, text) or (slot.is_ordered and fold(text) in DIRECTIONS):
                self.shown.append(text)
                return text
            if len(parts := _CONDITION_MARKS.split(text)) > 1:
                parts[::2] = [self.value(name, part, domain.name) for part in parts[::2]]
                return "".join(parts)
        return self._as_read(domain, slot, text)

    def _as_read(self, domain: Domain, slot: Slot, text: str) -> str:
        """The tracker's reading of a value. That has one spelling, and no other words with it."""
        reader, detail = ItemReader(Warnings(), today=self._today), domain.details.get(slot.name)
        try:
            items = reader.read(Item(slot.name, text), domain, bare=False)
            if not items or (value := items[0].value) in (None, DONTCARE):
                return text
            value, fault = detail.read(text, self._today) if detail else str(value), ""
        except InvalidDetailError as error:
            value, fault = text, error.reason
        except NextactError:
            # The turn skipped it, as a replay will skip this for its length.
            return HIDDEN.ljust(MAX_VALUE_LENGTH + 1, "]")
        is_listed = _lists(slot, value) or (slot.name == NAME and domain.names_containing(value))
        quantity = None if fault else slot.canonical(value)
        value, is_quantity = quantity or value, quantity is not None
        is_unknown = fault if detail else not (is_listed or is_quantity)
        if self._public.is_private(domain, slot) or (is_unknown and self.is_strict):
            return self.stand_ins.of(value, fault)
        is_telling = len(value) >= _TELLING_LENGTH or not is_quantity
        if is_telling and not is_listed and value not in self.stand_ins.logged:
            if self._is_astray(slot, value, text, is_quantity):
                return self.stand_ins.of(value, fault)
            self.stand_ins.cleared.append(value)
        self.shown.append(value)
        return value

    def _is_astray(self, slot: Slot, value: str, sent: str, is_quantity: bool) -> bool:
        """Whether a public slot may have been given a private value."""
        if slot.scale in self._asked or value in self.stand_ins.labels:
            return True
        is_amount = _AMOUNT.fullmatch(value) and sent.strip()[:1] not in "0+"
        return not is_amount and holds_a_contact(sent) if is_quantity else self._is_echo(value)

    def _is_echo(self, text: str) -> bool:
        """Whether it has a contact, or a word of a value that was hidden."""
        hidden = words_in(self.stand_ins.labels) - self._public.harmless_words
        is_hidden = text in self.stand_ins.labels or _echoes(words_in([text]), hidden)
        return is_hidden or holds_a_contact(text)

    def _find(self, name: str, text: str, tag: str | None) -> tuple[Domain, Slot] | None:
        """Of several domains that have such a slot, one that keeps it private comes first, unless
        the domain at hand lists this value."""
        tagged = self._domains.find(tag) if tag else None
        if tagged and (slot := tagged.find_any_slot(name)):
            return tagged, slot

        def fit(pair: tuple[Domain, Slot]) -> tuple[bool, ...]:
            is_running, is_listed = pair[0].name == self._running, _lists(pair[1], text)
            is_at_hand = is_listed and is_running and pair[1].searchable
            return is_at_hand, self._public.is_private(*pair), is_listed, is_running

        found = [(each, slot) for each in self._on_offer if (slot := each.find_any_slot(name))]
        return max(found, key=fit, default=None)

    def words(self, text: str) -> str:
        """Free text. A name may be said before anything knows it for one, or never be read."""
        if self._asked and text.strip():
            return HIDDEN
        text = without_contacts(text)
        is_strict = self.is_strict or _INTRODUCTION.search(text)
        hidden, shown = words_in(self.stand_ins.labels), words_in(self.shown)

        def safe(token: re.Match[str]) -> str:
            words = words_in([_CONTRACTION.sub("", token[0])])
            is_known = words - shown <= self._public.harmless_words
            is_safe = (is_known or not is_strict) and not _echoes(words, hidden)
            return token[0] if is_safe else HIDDEN

        return _RUN_OF_HIDDEN.sub(HIDDEN, _TOKEN.sub(safe, text))


def _lists(slot: Slot, text: str) -> bool:
    """A number that only falls in one of the slot's ranges is not listed."""
    if slot.vocabulary is None:
        return False
    return (slot.vocabulary.place if slot.is_ordered else slot.vocabulary.find)(text) is not None


def _echoes(words: set[str], hidden: set[str]) -> bool:
    """A word may be part of a longer one, as many scripts put no space around a name."""
    telling = (own for own in hidden if len(own) >= _TELLING_LENGTH or not own.isascii())
    return not hidden.isdisjoint(words) or any(own in word for own in telling for word in words)
