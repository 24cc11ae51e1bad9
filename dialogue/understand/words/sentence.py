"""One sentence, read as being about one domain."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, pairwise
from typing import NamedTuple

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import OPPOSITE, Act, Item
from nextact.dialogue.understand.words import english
from nextact.dialogue.understand.words.comparisons import Amount, Comparisons
from nextact.dialogue.understand.words.guesses import GUESS, Rivals, evenly, jointly
from nextact.dialogue.understand.words.lexicon import Meaning, lexicon_of
from nextact.dialogue.understand.words.manner import Content, Context, Manner
from nextact.dialogue.understand.words.mentions import Mention, find_mentions
from nextact.dialogue.understand.words.negation import negated_mentions, negates_next
from nextact.dialogue.understand.words.placing import Placer
from nextact.dialogue.understand.words.tokens import Words

_MAX_RIVALS = 5
# They bound the cost of a turn.
_MAX_COMPARISONS, _MAX_READINGS = 8, 10
# How many words may stand between a value and its slot's label.
_NEAR = 2
_NOUN_WEIGHT, _VALUE_WEIGHT = 5, 2
_BARE_NUMBER = re.compile(r"\d[\d.,]*")


class _Wish(NamedTuple):
    rivals: Rivals
    label_gap: int = _NEAR + 1

    @property
    def first(self) -> Item:
        return self.rivals[0][0][0]


class Sentence:
    def __init__(
        self, words: Words, comparisons: Comparisons, domain: Domain, context: Context
    ) -> None:
        self.domain = domain
        self.prompted = context.prompted
        # What was only guessed at, as it was typed, and the bounds that no slot takes.
        self.guessed: list[tuple[str, Meaning]] = []
        self.unplaced: list[str] = []
        self._text, self._words = words, words.plain
        self._has_offer = context.has_offer
        self._wishes: list[_Wish] = []
        self._preference: Rivals = []
        self._asked: list[str] = []
        self._used: set[int] = set()
        self._mentions = find_mentions(words, lexicon_of(domain), comparisons.places)
        self._labels = [mention for mention in self._mentions if mention.of_kind("slot")]
        amounts = self._read_comparisons(comparisons)
        self._negated = self._find_negated([amount for amount, _ in amounts], context)
        nouns = (m for m in self._mentions if Meaning("noun") in m.meanings)
        self.noun_places = [m.start for m in nouns if m.start not in self._negated]
        self._read_amounts(amounts)
        self._read_values()
        # What is left when the domain's own words are taken out, as "good" is of "Good Earth".
        self._rest = " ".join("_" if n in self._used else w for n, w in enumerate(self._words))
        self._read_labels()
        self._context = context

    @property
    def _parts(self) -> list[Rivals]:
        return [self._preference, *(wish.rivals for wish in self._wishes)]

    @property
    def fit(self) -> float:
        """How much of this domain the sentence holds."""
        values = sum(p for rivals in self._parts for _, p in rivals)
        labels = sum(wish.label_gap <= _NEAR for wish in self._wishes) + len(self._asked)
        return _NOUN_WEIGHT * bool(self.noun_places) + _VALUE_WEIGHT * values + labels

    def readings(self) -> Iterator[tuple[list[Act], float]]:
        """The likeliest first."""
        topic = (Item(self.domain.noun_slot, self.domain.noun),) if self.noun_places else ()
        has_content = bool(topic or self._wishes or self._preference or self._asked)
        manner = Manner(self._rest, self._context, has_content)
        found = sorted(jointly(self._parts), key=lambda each: -each[1])[:_MAX_READINGS]
        for (preference, *wishes), probability in found:
            content = Content(topic, tuple(dict.fromkeys(chain(*wishes))), preference, self._asked)
            if probability and (acts := manner.acts(content)):
                yield acts, probability

    def _read_comparisons(self, comparisons: Comparisons) -> list[tuple[Amount, Rivals]]:
        placer = Placer(self._words, self._mentions, self.domain, self.prompted)
        for extreme in comparisons.extremes[:_MAX_COMPARISONS]:
            whole = any(
                m.end - m.start >= len(extreme.words) for m in self._values_in(extreme.words)
            )
            if not whole and (rivals := placer.extreme(extreme)):
                is_negated = negates_next(self._words[: extreme.words.start])
                self._preference = [] if is_negated else rivals
                self._used.update(extreme.words)
        free = [amount for amount in comparisons.amounts if not self._is_a_value(amount)]
        amounts = [
            (each, placer.amount(each, comparisons.places)) for each in free[:_MAX_COMPARISONS]
        ]
        for n, ((one, first), (other, second)) in enumerate(pairwise(amounts[:])):
            if self._words[one.words.stop : other.words.start][-1:] != ["or"]:
                continue
            if one.is_bound or other.is_bound:
                # No condition says "under 20 or over 30".
                amounts[n : n + 2] = [(one, []), (other, [])]
            elif second and not first:
                amounts[n] = one, placer.like(one, second)
            elif first and not second:
                amounts[n + 1] = other, placer.like(other, first)
        amounts += [(amount, []) for amount in free[_MAX_COMPARISONS:]]
        # A bound that no slot takes is still no plain value.
        amounts = [(amount, rivals) for amount, rivals in amounts if rivals or amount.is_bound]
        self._used.update(placer.claimed, *(amount.words for amount, _ in amounts))
        return amounts

    def _values_in(self, places: range) -> Iterator[Mention]:
        for mention in self._mentions:
            overlaps = mention.start < places.stop and places.start < mention.end
            if overlaps and any(each.likeness == 1 for each in mention.of_kind("value")):
                yield mention

    def _is_a_value(self, amount: Amount) -> bool:
        """As a size called "under 5" is, or a film called "12 Angry Men"."""
        for mention in self._values_in(amount.numbers):
            slots = {meaning.slot for meaning in mention.of_kind("value")}
            is_number = all(word[0].isdigit() for word in self._words[mention.start : mention.end])
            if amount.is_bound:
                is_whole = mention.start <= amount.words.start and amount.words.stop <= mention.end
                is_longer = mention.end - mention.start > len(amount.numbers)
                # "By 50 Cent" is no bound, but "at least 512 GB" is.
                may_be_name = NAME in slots or amount.topic == english.WHEN
                if is_whole or (is_longer and not is_number and may_be_name):
                    return True
            elif not self._is_plain(mention) or slots & {*self._label_gaps(*mention[:2])}:
                return True
        return False

    def _find_negated(self, amounts: list[Amount], context: Context) -> set[int]:
        others = [m for m in self._mentions if self._used.isdisjoint(range(m.start, m.end))]
        own = [Mention(amount.words.start, amount.words.stop, []) for amount in amounts]
        # The "least" of "least expensive" negates nothing that follows.
        words = ["_" if n in self._used else word for n, word in enumerate(self._words)]
        answers = context.prompt.type in ("confirm", "select")
        return negated_mentions(words, sorted([*others, *own]), answers)

    def _read_amounts(self, amounts: list[tuple[Amount, Rivals]]) -> None:
        for amount, rivals in amounts:
            is_negated = amount.words.start in self._negated
            if not rivals or (is_negated and len(amount.parts) > 1):
                self.unplaced.append(self._text.said(amount.words.start, amount.words.stop))
            else:
                wish = _Wish(_opposite(rivals) if is_negated else rivals)
                self._wish_for(wish, amount.is_bound or self._is_a_choice(amount.words.start))

    def _read_values(self) -> None:
        for mention in self._mentions:
            if mention.start in self._used or mention.end - 1 in self._used:
                continue
            gaps = self._label_gaps(mention.start, mention.end)
            values = sorted(self._plausible(mention, gaps), key=lambda each: -each.likeness)
            if not values:
                continue
            self._used.update(range(mention.start, mention.end))
            best = values[0]
            rivals = evenly(
                [(Item(m.slot, m.value),) for m in values[:_MAX_RIVALS]], best.likeness == 1
            )
            if best.likeness < 1:
                self.guessed.append((self._text.said(mention.start, mention.end), best))
            if mention.start in self._negated:
                rivals = _opposite(rivals)
            wish = _Wish(rivals, gaps.get(best.slot, _NEAR + 1))
            self._wish_for(wish, best.slot != NAME and self._is_a_choice(mention.start))

    def _is_a_choice(self, start: int) -> bool:
        """As Greek and Indian are in "Thai, Greek or Indian"."""
        before = self._words[max(start - _NEAR - 1, 0) : start]
        return "or" in before or (before[-1:] == [","] and "or" in self._words[start:])

    def _wish_for(self, wish: _Wish, adds: bool = False) -> None:
        """Of two values for a slot, a sure one wins, then the nearer its label, then the later."""
        slot, _, op = wish.first
        earlier = [w for w in self._wishes if (w.first.slot, w.first.op) == (slot, "=")]
        if op == "=" and not adds:
            if any(_weight(each) > _weight(wish) for each in earlier):
                return
            self._wishes = [each for each in self._wishes if each not in earlier]
        self._wishes.append(wish)

    def _is_plain(self, mention: Mention) -> bool:
        words = self._words[mention.start : mention.end]
        return all(word in english.COMMON or _BARE_NUMBER.fullmatch(word) for word in words)

    def _plausible(self, mention: Mention, label_gaps: Mapping[str, int]) -> list[Meaning]:
        """Its readings as a value, narrowed to the slot that was named or asked for."""
        values, words = mention.of_kind("value"), self._words[mention.start : mention.end]
        counts_others = not english.COUNTED.isdisjoint(self._words[mention.end : mention.end + 1])
        if english.ALTERNATIVE.fullmatch(" ".join(words)) and len(self._words) > len(words):
            return []
        if english.THING.fullmatch(" ".join(words)) and len(self._words) > 1:
            return []
        is_plain = self._is_plain(mention)
        if is_plain and counts_others:
            return []
        way = english.WAYS.get(self._words[mention.start - 1] if mention.start else "", frozenset())
        on_way = [each.slot for each in values if lexicon_of(self.domain).topics[each.slot] & way]
        for slots in (() if is_plain else on_way, label_gaps, [self.prompted]):
            if narrowed := [meaning for meaning in values if meaning.slot in slots]:
                return narrowed
        if is_plain or mention.of_kind("noun") or mention.of_kind("slot"):
            return []
        return [meaning for meaning in values if meaning.slot != NAME] or values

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
        told = {items[0].slot for rivals in self._parts for items, _ in rivals}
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
                self._wish_for(_Wish(evenly([(Item(searched[0], DONTCARE),)])))
            elif yes_no and not (is_question and self._has_offer):
                yes, no = yes_no
                value = no if label.start in self._negated else yes
                self._wish_for(_Wish(evenly([(Item(slot.name, value),)])))
            elif not slot.searchable or (self._has_offer and (is_question or not told)):
                self._asked.append(slot.name)

    def _is_left_open(self, label: Mention, is_question: bool) -> bool:
        if label.start and self._words[label.start - 1] in english.INDIFFERENT:
            return not is_question
        return bool(english.DONT_CARE.search(self._rest))


def _weight(wish: _Wish) -> tuple[bool, int]:
    return wish.rivals[0][1] > GUESS, -wish.label_gap


def _opposite(rivals: Rivals) -> Rivals:
    return [(tuple(i._replace(op=OPPOSITE[i.op]) for i in items), p) for items, p in rivals]
