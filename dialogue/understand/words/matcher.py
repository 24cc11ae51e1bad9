"""From the user's words to an n-best list: which domain they are about, and what they say."""

import re
from collections.abc import Sequence
from itertools import chain, pairwise

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.errors import Warnings, quoted
from nextact.dialogue.state.acts import ALL_USER_TYPES, NULL
from nextact.dialogue.state.inputs import Hypothesis, Passage, Reading
from nextact.dialogue.state.memory import NO_HISTORY, DialogueState, focus, on_offer, prompt_of
from nextact.dialogue.understand.words.comparisons import Comparisons
from nextact.dialogue.understand.words.english import BREAKS
from nextact.dialogue.understand.words.guesses import jointly
from nextact.dialogue.understand.words.manner import Context
from nextact.dialogue.understand.words.sentence import Sentence
from nextact.dialogue.understand.words.tokens import Words

# It bounds the cost of a turn.
_MAX_WORDS = 50
_ACT_STRING = re.compile(rf"\s*(?:{'|'.join(ALL_USER_TYPES)})\(.*\)\s*", re.DOTALL)
# What a sentence must hold of another domain to leave the present one: more than one stray value,
# or anything at all if the dialogue has been there before.
_TO_LEAVE = 2.5
_TO_RETURN = 0.5
_JOINTS = BREAKS | {"and", "also", "then", "plus", "near"}
_MAX_PARTS = 8
_EXAMPLE_VALUES = 5


class WordReader:
    def read(self, passages: Sequence[Passage]) -> list[Reading]:
        return list(map(_read_passage, passages))


def _read_passage(passage: Passage) -> Reading:
    text, confidence, state, domains, active = passage[:5]
    warnings = Warnings()
    among = on_offer(state, domains) if active is None else [domains[active]]
    matched = _Matcher(state, among, warnings).match(text)
    guesses = [each._replace(confidence=each.confidence * confidence) for each in matched]
    return Reading(guesses, warnings.found)


class _Matcher:
    """For one turn of a dialogue."""

    def __init__(self, state: DialogueState, among: Sequence[Domain], warnings: Warnings) -> None:
        self._state = state
        self._on_offer = among
        self._focus = focus(state)
        self._warnings = warnings

    def match(self, text: str) -> list[Hypothesis]:
        """Rival readings, whose confidences add up to at most 1."""
        if _ACT_STRING.fullmatch(text):
            return [Hypothesis([text])]
        words = Words(text, _MAX_WORDS)
        if words.is_cut:
            self._warnings.add("text_cut", f"The word matcher reads the first {_MAX_WORDS} words.")
        sentences = self._read(words, self._on_offer)
        named = [each for each in sentences if each.noun_places]
        if len({each.domain.noun for each in named}) > 1:
            return self._match_each_part(words, named)
        best = max(sentences, key=self._rank)
        # A bare "no", or words that fit several domains alike, are left for the turn to place.
        is_clear = best.fit and sum(self._rank(each) == self._rank(best) for each in sentences) == 1
        domain = best.domain.name if is_clear else None
        found = [Hypothesis(acts, confidence, domain) for acts, confidence in best.readings()]
        self._warn_of_doubts(best)
        if text.strip() and not found and not best.unplaced:
            self._warnings.add("not_understood", _advice(best, sentences))
        return found

    def _warn_of_doubts(self, sentence: Sentence) -> None:
        domain = sentence.domain.name
        for said, (_, slot, value, _) in sentence.guessed:
            detail = f"{quoted(said)} is only a guess at {slot} {quoted(value)}."
            self._warnings.add(
                "unknown_value", detail, domain=domain, slot=slot, value=said, nearest=value
            )
        for said in sentence.unplaced:
            detail = f"The word matcher found no slot that can be {quoted(said)}."
            self._warnings.add("not_understood", detail)

    def _read(self, words: Words, domains: Sequence[Domain]) -> list[Sentence]:
        sentences, comparisons = [], Comparisons(words)
        for domain in domains:
            subtask = self._state.subtasks.get(domain.name)
            prompt = prompt_of(self._state, domain.name) if subtask else NULL
            history = subtask.history if subtask else NO_HISTORY
            context = Context(prompt, bool(history.last_name), len(history.listed))
            sentences.append(Sentence(words, comparisons, domain, context))
        return sentences

    def _rank(self, sentence: Sentence) -> tuple[float, bool, bool]:
        domain = sentence.domain
        started = domain.name in self._state.subtasks and self._state.subtasks[domain.name].started
        hurdle = 0 if self._focus in (None, domain.name) else _TO_RETURN if started else _TO_LEAVE
        return sentence.fit - hurdle, started, not domain.is_text

    def _match_each_part(self, words: Words, named: Sequence[Sentence]) -> list[Hypothesis]:
        """For "a cheap hotel and a Thai restaurant". Each act names its domain or its slots."""
        joints = [place for place, word in enumerate(words.plain) if word in _JOINTS]
        nouns = sorted(place for each in named for place in each.noun_places)
        between = ([joint for joint in joints if a < joint <= b] for a, b in pairwise(nouns))
        cuts = [own[-1] for own in between if own][: _MAX_PARTS - 1]
        parts = []
        for start, end in pairwise([0, *cuts, len(words)]):
            sentences = self._read(words.part(start, end), [each.domain for each in named])
            best = max(sentences, key=self._rank)
            self._warn_of_doubts(best)
            parts.append([(tuple(acts), p) for acts, p in best.readings()])
        found = (Hypothesis(list(chain(*acts)), p) for acts, p in jointly(parts) if any(acts))
        return sorted(found, key=lambda each: -each.confidence)


def _advice(best: Sentence, sentences: Sequence[Sentence]) -> str:
    other = max(sentences, key=lambda each: each.fit)
    if other.fit:
        return f"The word matcher did not follow. If that is about {other.domain.plural}, say so."
    values = best.domain.slots[best.prompted].values[:_EXAMPLE_VALUES] if best.prompted else ()
    hint = f" Try {', '.join(values)} or any." if values else ""
    return f"The word matcher found nothing that it knows.{hint}"
