"""One sentence, read as being about one domain."""

from collections.abc import Iterator, Sequence
from itertools import islice, product
from math import prod

from nextact.dialogue.acts import DONTCARE, NAME, NAMING_TYPES, Act, Item
from nextact.dialogue.domain import Domain
from nextact.dialogue.spelling import number_in
from nextact.dialogue.words import english
from nextact.dialogue.words.lexicon import Meaning, lexicon_of
from nextact.dialogue.words.mentions import Mention, find_mentions

_MAX_READINGS = 5
_NEAR = 2
_NOUN_WEIGHT, _VALUE_WEIGHT = 5, 2

# The rival readings of one mention, each with its probability.
Rivals = list[tuple[Item, float]]


class Sentence:
    def __init__(self, words: Sequence[str], domain: Domain, prompt: Act, has_offer: bool) -> None:
        """`prompt` is the system act that these words answer, if it was about this domain."""
        self.domain = domain
        self._words = words
        self._prompt = prompt
        self._has_offer = has_offer
        asking = prompt.items and prompt.type in ("request", "confirm", "select")
        self._prompted = prompt.items[0].slot if asking else ""
        self._mentions = find_mentions(words, lexicon_of(domain))
        self.names_domain = any(self._is_the_noun(mention) for mention in self._mentions)
        self._used: set[int] = set()
        self._denied: list[Item] = []
        self._wishes = [*self._values(), *self._numbers()]
        # What is left when the domain's own words are taken out, as "good" is of "Good Earth".
        self._rest = " ".join("_" if n in self._used else word for n, word in enumerate(words))
        self._asked: list[str] = []
        self._read_slots()

    @property
    def fit(self) -> float:
        """How much of this domain the sentence holds."""
        wishes = sum(sum(p for _, p in rivals) for rivals in self._wishes) + len(self._denied)
        return _NOUN_WEIGHT * self.names_domain + _VALUE_WEIGHT * wishes + len(self._asked)

    def readings(self) -> Iterator[tuple[list[Act], float]]:
        """The likeliest first."""
        for chosen in islice(product(*self._wishes), _MAX_READINGS):
            wishes = tuple({item.slot: item for item, _ in chosen}.values())
            if acts := self._acts(wishes):
                yield acts, prod(probability for _, probability in chosen)

    def _is_the_noun(self, mention: Mention) -> bool:
        return any(meaning.likeness > 0.9 for meaning in mention.of_kind("noun"))

    def _values(self) -> Iterator[Rivals]:
        for mention in self._mentions:
            values = self._plausible(mention)
            if not values:
                continue
            self._used.update(range(mention.start, mention.end))
            if self._is_negated(mention):
                self._denied.append(Item(values[0].slot, values[0].value))
                continue
            values = sorted(values, key=lambda meaning: -meaning.likeness)[:_MAX_READINGS]
            share = values[0].likeness / sum(meaning.likeness for meaning in values)
            yield [(Item(each.slot, each.value), each.likeness * share) for each in values]

    def _plausible(self, mention: Mention) -> list[Meaning]:
        """Its readings as a value, narrowed to the slot that was named or asked for."""
        values = mention.of_kind("value")
        for slots in (self._slots_near(mention.start, mention.end), [self._prompted]):
            if narrowed := [meaning for meaning in values if meaning.slot in slots]:
                return narrowed
        words = self._words[mention.start : mention.end]
        if all(w in english.COMMON or number_in(english.as_digits(w)) is not None for w in words):
            return []
        if mention.of_kind("noun") or mention.of_kind("slot"):
            return []
        return [meaning for meaning in values if meaning.slot != NAME] or values

    def _numbers(self) -> Iterator[Rivals]:
        """A number for a slot that is searched by ranges."""
        for place, word in enumerate(self._words):
            if place in self._used or not word[0].isdigit():
                continue
            for slot in (*self._slots_near(place, place + 1), self._prompted):
                vocabulary = self.domain.slots[slot].vocabulary if slot else None
                if vocabulary and vocabulary.ranges and (value := vocabulary.find(word)):
                    yield [(Item(slot, value), 1.0)]
                    break

    def _slots_near(self, start: int, end: int) -> list[str]:
        gaps = [(max(start - each.end, each.start - end), each) for each in self._mentions]
        near = sorted((gap, each) for gap, each in gaps if 0 <= gap <= _NEAR)
        return [meaning.slot for _, each in near for meaning in each.of_kind("slot")]

    def _before(self, mention: Mention, count: int) -> Iterator[str]:
        """The nearest word first, as far back as the clause goes."""
        for place in range(mention.start - 1, max(mention.start - count, 0) - 1, -1):
            word = self._words[place]
            if word in english.BREAKS or word in ("and", "but") or place in self._used:
                return
            yield word

    def _is_negated(self, mention: Mention) -> bool:
        before = list(self._before(mention, 3))
        # "No thai" to "Indian food, is that right?" is a correction without its comma.
        corrects = before == ["no"] and self._prompt.type in ("confirm", "select")
        return not corrects and "mind" not in before and not english.NEGATIONS.isdisjoint(before)

    def _read_slots(self) -> None:
        """A slot that is named without a value is asked about, wished for, or left open."""
        told = {item.slot for rivals in self._wishes for item, _ in rivals}
        told |= {item.slot for item in self._denied}
        is_question = "?" in self._words or bool(english.QUESTION.search(self._rest))
        for mention in self._mentions:
            named = [meaning.slot for meaning in mention.of_kind("slot")]
            if not named or mention.start in self._used or told.intersection(named):
                continue
            slot = self.domain.slots[min(named, key=self.domain.search_slots.__contains__)]
            yes_no = slot.vocabulary and slot.vocabulary.yes_no
            if slot.searchable and self._is_left_open(mention, is_question):
                self._wishes.append([(Item(slot.name, DONTCARE), 1.0)])
            elif slot.searchable and yes_no and not (is_question and self._has_offer):
                self._wishes.append([(Item(slot.name, yes_no[self._is_negated(mention)]), 1.0)])
            elif not slot.searchable or (self._has_offer and (is_question or not told)):
                self._asked.append(slot.name)

    def _is_left_open(self, mention: Mention, is_question: bool) -> bool:
        if not english.INDIFFERENT.isdisjoint(self._before(mention, 1)):
            return not is_question
        found = english.DONT_CARE.search(self._rest)
        return bool(found and found[0] not in ("any", "anything", "anywhere"))

    def _acts(self, wishes: tuple[Item, ...]) -> list[Act]:
        rest = self._rest
        acts = [Act(kind) for kind, phrase in english.PLAIN_ACTS.items() if phrase.search(rest)]
        acts += [Act("deny", (item,)) for item in self._denied]
        wants_another = bool(english.ALTERNATIVE.search(rest))
        shrugs = not (wishes or self._asked or wants_another) and english.DONT_CARE.search(rest)
        if shrugs and self._prompted:
            wishes = (Item(self._prompted, DONTCARE),)
        if wishes and self._has_offer and english.CHECKING.search(rest):
            names = tuple(item for item in wishes if item.slot == NAME)
            acts.append(Act("confirm", tuple(item for item in wishes if item not in names)))
            wishes = names
        if self.names_domain:
            wishes = (Item(self.domain.noun_slot, self.domain.noun), *wishes)
        if wishes or wants_another:
            acts.append(Act("reqalts" if wants_another and self._has_offer else "inform", wishes))
        if self._asked:
            acts.append(Act("request", tuple(map(Item, dict.fromkeys(self._asked)))))
        has_content = bool(wishes or self._asked or wants_another)
        if not (shrugs and wishes):
            acts = [*self._yes_or_no(has_content), *acts]
        if any(act.type == "reqalts" for act in acts):
            # "No thanks" to an offer is not contentment.
            return [act for act in acts if act.type != "thankyou"]
        return acts

    def _yes_or_no(self, has_content: bool) -> list[Act]:
        rest, kind = self._rest, self._prompt.type
        if english.YES.search(rest) or (kind == "confirm" and english.FINE.match(rest)):
            return [Act("ack" if kind in NAMING_TYPES else "affirm")]
        if english.NO.search(rest) and not (has_content and kind == "request"):
            return [Act("reqalts" if kind == "offer" and not has_content else "negate")]
        return [Act("ack")] if english.FINE.search(rest) and not has_content else []
