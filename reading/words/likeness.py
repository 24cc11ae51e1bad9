"""Finds what a span may stand for when it is none of the domain's phrases to the letter."""

from dataclasses import replace

from nextact.dialogue.domain.spelling import fold
from nextact.dialogue.domain.wishes import NAME
from nextact.reading.words.lexicon import Meaning, key_of
from nextact.reading.words.sentence import Sentence
from nextact.reading.words.spans import Span

_READ_WHOLE = ("place", "date", "time", "people", "same", "number", "option", "name")
_OF_THE_LEXICON = ("value", "name", "place", "slot", "thing", "extra", "person", "rank")
# These bound the cost of a search by sound.
_MOST_IN_DOUBT, _LONGEST_RUN = 8, 7
# In percent, for words that the tagger takes for a name, and for any others.
_SOUNDS_ALIKE, _SOUNDS_THE_SAME = 80, 86


def look_loosely(sentence: Sentence) -> None:
    """Gives meanings to the spans that are left, and marks those that are only guesses."""
    for span in list(sentence.open(*_READ_WHOLE)):
        _look_inside(sentence, span)
    for span in sentence.open(*_OF_THE_LEXICON):
        if not sentence.words.are_ordinary(span.start, span.end):
            span.meanings = _written_otherwise(sentence, span)
            if not span.meanings:
                span.meanings, span.is_guess = _alike(sentence, span)
    _find_misspellings(sentence)
    _find_name_by_sound(sentence)


def _find_name_by_sound(sentence: Sentence) -> None:
    """Of the runs of words around one that is in doubt, the one most like a name is a guess."""
    words, spans, names = sentence.words, sentence.spans, sentence.setting.lexicon.names_by_sound
    if any(span.slots("value") == [NAME] and not span.is_guess for span in spans):
        return
    read = {n for span in spans if span.is_read for n in range(span.start, span.end)}
    runs = {
        (start, end): needed
        for place, needed in sorted(_in_doubt(sentence)[:_MOST_IN_DOUBT], key=lambda own: -own[1])
        for start in range(max(place - _LONGEST_RUN + 1, 0), place + 1)
        for end in range(place + 1, min(start + _LONGEST_RUN, len(words)) + 1)
        if read.isdisjoint(range(start, end))
    }
    found = [
        (*near, start, end)
        for (start, end), needed in runs.items()
        if (near := names.nearest(words.typed[start:end], needed))
    ]
    if found:
        _, name, start, end = max(found)
        covered = [span for span in spans if span.start < end and start < span.end]
        role = next((span.role for span in covered if span.role in ("not", "old")), "want")
        guess = Span(start, end, words.said(start, end), "name", role, is_guess=True)
        guess.meanings = [Meaning("value", NAME, name)]
        sentence.spans = [*(span for span in spans if span not in covered), guess]


def _in_doubt(sentence: Sentence) -> list[tuple[int, int]]:
    """The places of the words that nothing explains, each with how like a name it must sound."""
    meant = [span for span in sentence.spans if span.is_meant]
    if not (meant or sentence.says(*sentence.acts)):
        return [(place, _SOUNDS_THE_SAME) for place in range(len(sentence.words))]
    return [
        (place, _SOUNDS_ALIKE if span.kind in ("name", "person") else _SOUNDS_THE_SAME)
        for span in meant
        if span.kind in _OF_THE_LEXICON and not span.is_read
        if span.is_guess or {*span.slots("value")} == {NAME} or not span.meanings
        for place in range(span.start, span.end)
        if not sentence.words.are_ordinary(place, place + 1)
    ]


def _find_misspellings(sentence: Sentence) -> None:
    """The tagger may pass over a word that is in no dictionary, such as "itallian"."""
    covered = {n for span in sentence.spans for n in range(span.start, span.end)}
    for place, word in enumerate(sentence.words.typed):
        if place not in covered and not sentence.tagged.tagger.knows(word):
            near = sentence.setting.lexicon.similar(word)
            if values := [m for m in near if m.kind == "value" and m.slot != NAME]:
                span = Span(place, place + 1, word, "value", meanings=values, is_guess=True)
                sentence.spans.append(span)


def _look_inside(sentence: Sentence, span: Span) -> None:
    """A span that was not read whole may hold values, as "Leeds, England" and "large latte" do."""
    mentions = sentence.tagged.mentions[sentence.setting.domain.name]
    inside = [m for m in mentions if span.start <= m.start and m.end <= span.end]
    # A label may stand beside its value, as in "the Frozen album".
    known = sum(m.end - m.start for m in inside if m.hint != "thing")
    is_filled = known == span.end - span.start
    inside = [mention for mention in inside if mention.hint in ("value", "name")]
    # "Thai Palace" is no wish for Thai food, and "7 pm Eastern" none for the east.
    if (span.kind == "name" and not is_filled) or sentence.setting.when(span.text, "time"):
        return
    for start, end, meanings in inside:
        text = sentence.words.said(start, end)
        sentence.spans.append(replace(span, start=start, end=end, text=text, meanings=meanings))
    # The tagger takes "drum lessons" for an amount, though it has no number that could be lost.
    has_number = any(word[0].isdigit() for word in sentence.words.language.values.plain(span.text))
    is_no_amount = span.kind == "number" and not has_number
    span.is_read = bool(inside) and (is_filled or span.kind == "place" or is_no_amount)


def _written_otherwise(sentence: Sentence, span: Span) -> list[Meaning]:
    """A value that was spelt out, as in "T H A I", or whose number was said in words."""
    letters = span.text.split()
    if not all(map(str.isalpha, letters)):
        return []
    in_digits = " ".join(sentence.setting.language.values.plain(span.text))
    is_spelt = len(letters) > 2 and all(len(letter) == 1 for letter in letters)
    if not (is_spelt or any(map(str.isdigit, in_digits))):
        return []
    text = "".join(letters) if is_spelt else in_digits
    return sentence.setting.lexicon.exact(key_of(text), [text])


def _alike(sentence: Sentence, span: Span) -> tuple[list[Meaning], bool]:
    """What it is a part, a form or a misspelling of, and whether that is only a guess."""
    setting, lexicon = sentence.setting, sentence.setting.lexicon
    words = [fold(word) for word in sentence.words.typed[span.start : span.end]]
    parts = lexicon.containing(words)
    values = [meaning for meaning in parts if meaning.kind == "value" and meaning.slot != NAME]
    # The tagger's kind says whether "hours" is a label or a word of some row's name.
    if parts and (span.kind in ("name", "person") or words[0] in setting.language.titles):
        return [meaning for meaning in parts if meaning.slot == NAME] or parts, False
    if span.kind in ("slot", "extra"):
        labels = [m for word in words for m in lexicon.containing([word]) if m.kind == "label"]
        return labels or lexicon.similar(span.text), True
    derived = lexicon.derived(words[0]) if len(words) == 1 else []
    if countries := [each for each in derived if "country" in setting.fields[each.slot].kinds]:
        return countries, False
    return values or derived or lexicon.similar(span.text) or parts, True
