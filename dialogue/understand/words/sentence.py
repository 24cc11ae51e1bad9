"""One sentence, read as being about one domain."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from math import prod
from typing import NamedTuple

from nextact.dialogue.domain.domain import Domain, Slot
from nextact.dialogue.domain.spelling import number_in
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import NAMING_TYPES, Act, Item
from nextact.dialogue.understand.words import english
from nextact.dialogue.understand.words.lexicon import Meaning, lexicon_of
from nextact.dialogue.understand.words.mentions import Mention, find_mentions
from nextact.dialogue.understand.words.negation import negated_mentions

_MAX_READINGS = 5
# How many words may stand between a value and its slot's label.
_NEAR = 2
_NOUN_WEIGHT, _VALUE_WEIGHT = 5, 2


class _Wish(NamedTuple):
    # Rival readings, each with its probability.
    rivals: list[tuple[Item, float]]
    label_gap: int = _NEAR + 1


class Sentence:
    def __init__(self, words: Sequence[str], domain: Domain, prompt: Act, has_offer: bool) -> None:
        """`prompt` is the system act that these words answer, if it was about this domain."""
        self.domain = domain
        asking = prompt.items and prompt.type in ("request", "confirm", "select")
        self.prompted = prompt.items[0].slot if asking else ""
        self._words = words
        self._prompt = prompt
        self._has_offer = has_offer
        self._mentions = find_mentions(words, lexicon_of(domain))
        self._labels = [mention for mention in self._mentions if mention.of_kind("slot")]
        self._negated = negated_mentions(
            words, self._mentions, prompt.type in ("confirm", "select")
        )
        self.names_domain = any(
            meaning.likeness == 1 and mention.start not in self._negated
            for mention in self._mentions
            for meaning in mention.of_kind("noun")
        )
        self._wishes: dict[str, _Wish] = {}
        self._denied: list[Item] = []
        self._asked: list[str] = []
        self._used: set[int] = set()
        self._read_values()
        self._read_numbers()
        # What is left when the domain's own words are taken out, as "good" is of "Good Earth".
        self._rest = " ".join("_" if n in self._used else word for n, word in enumerate(words))
        self._read_labels()

    @property
    def fit(self) -> float:
        """How much of this domain the sentence holds."""
        wishes = self._wishes.values()
        values = sum(p for wish in wishes for _, p in wish.rivals) + len(self._denied)
        labels = sum(wish.label_gap <= _NEAR for wish in wishes) + len(self._asked)
        return _NOUN_WEIGHT * self.names_domain + _VALUE_WEIGHT * values + labels

    def readings(self) -> Iterator[tuple[list[Act], float]]:
        """The likeliest first."""
        rivals = (wish.rivals for wish in self._wishes.values())
        for chosen in islice(product(*rivals), _MAX_READINGS):
            if acts := self._acts(tuple(item for item, _ in chosen)):
                yield acts, prod(probability for _, probability in chosen)

    def _read_values(self) -> None:
        for mention in self._mentions:
            gaps = self._label_gaps(mention.start, mention.end)
            values = sorted(self._plausible(mention, gaps), key=lambda each: -each.likeness)
            if not values:
                continue
            self._used.update(range(mention.start, mention.end))
            best, values = values[0], values[:_MAX_READINGS]
            if mention.start in self._negated:
                self._denied.append(Item(best.slot, best.value))
                continue
            share = best.likeness / sum(each.likeness for each in values)
            rivals = [(Item(each.slot, each.value), each.likeness * share) for each in values]
            is_a_choice = "or" in self._words[max(mention.start - 2, 0) : mention.start]
            self._wish_for(best.slot, _Wish(rivals, gaps.get(best.slot, _NEAR + 1)), is_a_choice)

    def _wish_for(self, slot: str, wish: _Wish, is_a_choice: bool = False) -> None:
        """Of two values for a slot, the one nearer its label wins, and else the later."""
        earlier = self._wishes.get(slot)
        if earlier and is_a_choice:
            halved = [(item, p / 2) for item, p in (*earlier.rivals, *wish.rivals)]
            self._wishes[slot] = wish._replace(rivals=halved)
        elif not earlier or wish.label_gap <= earlier.label_gap:
            self._wishes[slot] = wish

    def _plausible(self, mention: Mention, label_gaps: Mapping[str, int]) -> list[Meaning]:
        """Its readings as a value, narrowed to the slot that was named or asked for."""
        values, words = mention.of_kind("value"), self._words[mention.start : mention.end]
        counts_others = not english.COUNTED.isdisjoint(self._words[mention.end : mention.end + 1])
        if english.ALTERNATIVE.fullmatch(" ".join(words)) and len(self._words) > len(words):
            return []
        is_plain = all(word in english.COMMON or english.is_number(word) for word in words)
        if is_plain and counts_others:
            return []
        for slots in (label_gaps, [self.prompted]):
            if narrowed := [meaning for meaning in values if meaning.slot in slots]:
                return narrowed
        if is_plain or mention.of_kind("noun") or mention.of_kind("slot"):
            return []
        return [meaning for meaning in values if meaning.slot != NAME] or values

    def _read_numbers(self) -> None:
        """For slots that are searched by ranges."""
        for place, word in enumerate(self._words):
            if place in self._used or (number := number_in(word)) is None:
                continue
            gaps = self._label_gaps(place, place + 1)
            for slot in filter(None, (*gaps, self.prompted)):
                before = self._words[max(place - 2, 0) : place]
                if value := _range_for(self.domain.slots[slot], number, before):
                    self._wish_for(slot, _Wish([(Item(slot, value), 1)], gaps.get(slot, _NEAR + 1)))
                    break

    def _label_gaps(self, start: int, end: int) -> dict[str, int]:
        """The slots that are named near these words, the nearest first."""
        gaps: dict[str, int] = {}
        near = ((max(start - label.end, label.start - end), label) for label in self._labels)
        for gap, label in sorted(pair for pair in near if 0 <= pair[0] <= _NEAR):
            for meaning in label.of_kind("slot"):
                gaps.setdefault(meaning.slot, gap)
        return gaps

    def _read_labels(self) -> None:
        """A slot that is named without a value is left open, wished for, or asked about."""
        told = {item.slot for wish in self._wishes.values() for item, _ in wish.rivals}
        told |= {item.slot for item in self._denied}
        is_question = "?" in self._words or bool(english.QUESTION.search(self._rest))
        for label in self._labels:
            named = [meaning.slot for meaning in label.of_kind("slot")]
            # "Price" names a laptop's price, but it is also a word of its price range.
            parts = lexicon_of(self.domain).partial(self._words[label.start])
            related = [*named, *(meaning.slot for meaning in parts if meaning.kind == "slot")]
            if label.start in self._used or told.intersection(related):
                continue
            searched = [name for name in related if name in self.domain.search_slots]
            slot = self.domain.slots[min(named, key=self.domain.search_slots.__contains__)]
            yes_no = slot.vocabulary.yes_no if slot.vocabulary and slot.searchable else None
            if searched and self._is_left_open(label, is_question):
                self._wish_for(searched[0], _Wish([(Item(searched[0], DONTCARE), 1)]))
            elif yes_no and not (is_question and self._has_offer):
                yes, no = yes_no
                value = no if label.start in self._negated else yes
                self._wish_for(slot.name, _Wish([(Item(slot.name, value), 1)]))
            elif not slot.searchable or (self._has_offer and (is_question or not told)):
                self._asked.append(slot.name)

    def _is_left_open(self, label: Mention, is_question: bool) -> bool:
        if label.start and self._words[label.start - 1] in english.INDIFFERENT:
            return not is_question
        return bool(english.DONT_CARE.search(self._rest))

    def _acts(self, wishes: tuple[Item, ...]) -> list[Act]:
        rest = self._rest
        acts = [Act(kind) for kind, phrase in english.PLAIN_ACTS.items() if phrase.search(rest)]
        content = self._content(wishes)
        shrugs = english.DONT_CARE.search(rest) or english.ANYTHING.search(rest)
        if shrugs and self.prompted and not content:
            return [*acts, Act("inform", (Item(self.prompted, DONTCARE),))]
        acts = [*self._yes_or_no(bool(content)), *acts, *content]
        if any(act.type == "reqalts" for act in acts):
            # "No thanks" to an offer is not contentment.
            return [act for act in acts if act.type != "thankyou"]
        return acts

    def _content(self, wishes: tuple[Item, ...]) -> list[Act]:
        acts = [Act("deny", (item,)) for item in self._denied]
        if wishes and self._has_offer and english.CHECKING.search(self._rest):
            acts.append(Act("confirm", tuple(item for item in wishes if item.slot != NAME)))
            wishes = tuple(item for item in wishes if item.slot == NAME)
        if self.names_domain:
            wishes = (Item(self.domain.noun_slot, self.domain.noun), *wishes)
        if self._has_offer and english.ALTERNATIVE.search(self._rest):
            acts.append(Act("reqalts", wishes))
        elif wishes:
            acts.append(Act("inform", wishes))
        if self._asked:
            acts.append(Act("request", tuple(map(Item, dict.fromkeys(self._asked)))))
        return acts

    def _yes_or_no(self, has_content: bool) -> list[Act]:
        rest, kind = self._rest, self._prompt.type
        if english.YES.search(rest) or (kind == "confirm" and english.FINE.match(rest)):
            return [Act("ack" if kind in NAMING_TYPES else "affirm")]
        if english.NO.search(rest) and not (has_content and kind == "request"):
            return [Act("reqalts" if kind == "offer" and not has_content else "negate")]
        return [Act("ack")] if english.FINE.search(rest) and not has_content else []


def _range_for(slot: Slot, number: float, before: Sequence[str]) -> str | None:
    """The one that holds the number, or the nearest that lies wholly on the side asked for."""
    bounds = slot.vocabulary.ranges if slot.vocabulary else {}
    names = list(bounds)
    place = sum(bound <= number for bound in bounds.values())
    if not english.UNDER.isdisjoint(before):
        place = max(place - 1, 0)
    elif not english.OVER.isdisjoint(before) and number not in bounds.values():
        place = min(place + 1, len(names) - 1)
    return names[place] if 0 <= place < len(names) else None
