"""From the user's words to an n-best list: which domain they are about, and what they say."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.errors import Warnings
from nextact.dialogue.state.acts import ALL_USER_TYPES, NULL, Act
from nextact.dialogue.state.inputs import Hypothesis, Passage, Reading
from nextact.dialogue.state.memory import DialogueState, focus, on_offer, prompt_of
from nextact.dialogue.understand.words.english import BREAKS, tokens
from nextact.dialogue.understand.words.sentence import Sentence

# It bounds the cost of a turn.
_MAX_WORDS = 80
_ACT_STRING = re.compile(rf"\s*(?:{'|'.join(ALL_USER_TYPES)})\(.*\)\s*", re.DOTALL)
# What a sentence must hold of another domain to leave the present one: more than one stray value,
# or anything at all if the dialogue has been there before.
_TO_LEAVE = 2.5
_TO_RETURN = 0.5
_JOINTS = BREAKS | {"and", "also", "then", "plus", "near"}
_MAX_JOINTS = 8
_EXAMPLE_VALUES = 5


class WordReader:
    def read(self, passages: Sequence[Passage]) -> list[Reading]:
        return list(map(_read_passage, passages))


def _read_passage(passage: Passage) -> Reading:
    text, confidence, state, domains, active = passage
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
        words = tokens(text)
        if len(words) > _MAX_WORDS:
            words = words[:_MAX_WORDS]
            self._warnings.add("text_cut", f"The word matcher reads the first {_MAX_WORDS} words.")
        sentences = self._read(words, self._on_offer)
        named = [each.domain for each in sentences if each.names_domain]
        if len({domain.noun for domain in named}) > 1:
            return [Hypothesis(list(self._acts_of_each_part(words, named)))]
        best = max(sentences, key=self._rank)
        # A bare "no", or words that fit several domains alike, are left for the turn to place.
        is_clear = best.fit and sum(self._rank(each) == self._rank(best) for each in sentences) == 1
        domain = best.domain.name if is_clear else None
        found = [Hypothesis(acts, confidence, domain) for acts, confidence in best.readings()]
        if text.strip() and not found:
            self._warnings.add("not_understood", _advice(best, sentences))
        return found

    def _read(self, words: Sequence[str], domains: Sequence[Domain]) -> list[Sentence]:
        sentences = []
        for domain in domains:
            subtask = self._state.subtasks.get(domain.name)
            prompt = prompt_of(self._state, domain.name) if subtask else NULL
            has_offer = bool(subtask and subtask.history.last_name)
            sentences.append(Sentence(words, domain, prompt, has_offer))
        return sentences

    def _rank(self, sentence: Sentence) -> tuple[float, bool, bool]:
        domain = sentence.domain
        started = domain.name in self._state.subtasks and self._state.subtasks[domain.name].started
        hurdle = 0 if self._focus in (None, domain.name) else _TO_RETURN if started else _TO_LEAVE
        return sentence.fit - hurdle, started, not domain.is_text

    def _acts_of_each_part(self, words: Sequence[str], named: Sequence[Domain]) -> Iterator[Act]:
        """For "a cheap hotel and a Thai restaurant". Each act names its domain or its slots."""
        joints = [place for place, word in enumerate(words) if word in _JOINTS][:_MAX_JOINTS]
        parts: list[list[str]] = [[]]
        has_noun = False
        for start, end in pairwise([0, *joints, len(words)]):
            names_one = any(each.names_domain for each in self._read(words[start:end], named))
            if names_one and has_noun:
                parts.append([])
            parts[-1] += words[start:end]
            has_noun = has_noun or names_one
        for part in parts:
            acts, _ = next(max(self._read(part, named), key=self._rank).readings(), ([], 0))
            yield from acts


def _advice(best: Sentence, sentences: Sequence[Sentence]) -> str:
    other = max(sentences, key=lambda each: each.fit)
    if other.fit:
        return f"The word matcher did not follow. If that is about {other.domain.plural}, say so."
    values = best.domain.slots[best.prompted].values[:_EXAMPLE_VALUES] if best.prompted else ()
    hint = f" Try {', '.join(values)} or any." if values else ""
    return f"The word matcher found nothing that it knows.{hint}"
