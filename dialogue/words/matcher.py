"""From the user's words to an n-best list: which domain they are about, and what they say."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from nextact.dialogue.acts import Act
from nextact.dialogue.domain import Domain
from nextact.dialogue.nbest import Hypothesis
from nextact.dialogue.words.english import BREAKS, tokens
from nextact.dialogue.words.sentence import Sentence

# What a sentence must hold of another domain to leave the present one: more than one stray value,
# or any at all if the dialogue has been there before.
_TO_LEAVE = 2.5
_TO_RETURN = 0.5
_JOINTS = BREAKS | {"and", "also", "then", "plus"}


class Topic(NamedTuple):
    """A domain on offer, and where the dialogue stands in it."""

    domain: Domain
    prompt: Act
    has_offer: bool
    started: bool


def match_words(text: str, topics: Sequence[Topic], focus: str | None) -> list[Hypothesis]:
    """Rival readings, whose confidences add up to at most 1. None if nothing was understood."""
    words = tokens(text)
    sentences = _read(words, topics)
    if len({each.domain.noun for each in sentences if each.names_domain}) > 1:
        return [Hypothesis(list(_acts_of_each_part(words, topics, focus)))]
    best = _best_fit(sentences, topics, focus)
    # A bare "hello" or "no" is left for the turn to place.
    domain = best.domain.name if best.fit else None
    return [Hypothesis(acts, confidence, domain) for acts, confidence in best.readings()]


def _read(words: Sequence[str], topics: Sequence[Topic]) -> list[Sentence]:
    return [Sentence(words, each.domain, each.prompt, each.has_offer) for each in topics]


def _best_fit(
    sentences: Sequence[Sentence], topics: Sequence[Topic], focus: str | None
) -> Sentence:
    def score(place: int) -> tuple[float, bool, bool]:
        domain, started = topics[place].domain, topics[place].started
        hurdle = 0 if focus in (None, domain.name) else _TO_RETURN if started else _TO_LEAVE
        return sentences[place].fit - hurdle, started, not domain.is_text

    return sentences[max(range(len(topics)), key=score)]


def _acts_of_each_part(
    words: Sequence[str], topics: Sequence[Topic], focus: str | None
) -> Iterator[Act]:
    """For "a cheap hotel and a Thai restaurant". Each act names its domain, or has its slots."""
    joints = [place for place, word in enumerate(words) if word in _JOINTS][:8]
    parts: list[list[str]] = [[]]
    has_noun = False
    for start, end in pairwise([0, *joints, len(words)]):
        names_one = any(each.names_domain for each in _read(words[start:end], topics))
        if names_one and has_noun:
            parts.append([])
        parts[-1] += words[start:end]
        has_noun = has_noun or names_one
    for part in parts:
        for acts, _ in _best_fit(_read(part, topics), topics, focus).readings():
            yield from acts
            break
