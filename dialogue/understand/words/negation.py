"""Which of a sentence's mentions the user does not want."""

from collections.abc import Sequence
from itertools import takewhile

from nextact.dialogue.understand.words import english
from nextact.dialogue.understand.words.mentions import Mention

_REACH = 4


def negated_mentions(words: Sequence[str], mentions: Sequence[Mention], answers: bool) -> set[int]:
    """Where they start. With `answers`, the sentence answers a question that may be wrong."""
    negated: set[int] = set()
    for number, mention in enumerate(mentions):
        previous = mentions[number - 1] if number else None
        following = mentions[number + 1] if number + 1 < len(mentions) else None
        start = previous.end if previous else 0
        before = words[start : mention.start]
        if previous is None and _opens_with_an_answer(before, answers):
            before = before[1:]
        carried = previous and previous.start in negated and _continues(before, previous, mention)
        if previous and previous.start in negated and list(before) == [","]:
            # "Not Thai, Greek or Indian" is a list, and "not Thai, Greek" a correction.
            carried = "or" in words[mention.end : mention.end + _REACH]
        after = words[mention.end : following.start if following else None]
        if carried or negates_next(before) or _negates_last(after, following is None):
            negated.add(mention.start)
    return negated


def _opens_with_an_answer(before: Sequence[str], answers: bool) -> bool:
    """The "no" of "no I said Thai", and of "no Thai" to "Indian, is that right?"."""
    return list(before[:1]) == ["no"] and "need" not in before[:2] and (answers or len(before) > 1)


def _continues(between: Sequence[str], previous: Mention, mention: Mention) -> bool:
    """As in "no Thai or Indian", and "not in the price range expensive"."""
    is_its_value = not between and previous.of_kind("slot") and mention.of_kind("value")
    is_its_label = not between and previous.of_kind("value") and mention.of_kind("slot")
    return bool(is_its_value or is_its_label) or list(between[:1]) in (["or"], ["nor"])


def negates_next(before: Sequence[str]) -> bool:
    if any(phrase.search(" ".join(before)) for phrase in (english.ALL_BUT, english.LEAST)):
        return True
    clause = set(
        takewhile(lambda word: word not in english.CLAUSE_ENDS, reversed(before[-_REACH:]))
    )
    return bool(clause & english.NEGATIONS) and not clause & english.UNCONCERNED


def _negates_last(after: Sequence[str], is_last: bool) -> bool:
    """As in "parking is not needed". In "Thai not Greek", the word belongs to what follows."""
    clause = list(takewhile(lambda word: word not in english.CLAUSE_ENDS, after))
    ends_here = is_last or len(clause) < len(after)
    return ends_here and bool(english.NOT_WANTED.match(" ".join(clause)))
