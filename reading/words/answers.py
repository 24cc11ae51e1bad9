"""Takes a bare answer for what was asked, where a parser knows better than the tagger."""

from dataclasses import replace

from nextact.dialogue.domain.parsers.contacts import read_phone
from nextact.dialogue.domain.parsers.counts import read_amount, read_party
from nextact.dialogue.state.belief import LIKELY
from nextact.reading.words.mentions import BREAKS
from nextact.reading.words.sentence import Sentence
from nextact.reading.words.spans import Span

# The tagger cannot tell a bare number of one of these kinds from another.
_NUMERIC = ("people", "number", "time", "option", "phone")


def take_as_answer(sentence: Sentence) -> None:
    """So "Boxing Day" is a date if one was asked for, and "three" is whatever was."""
    setting, words = sentence.setting, sentence.words
    kind = "option" if setting.context == "list" else setting.context.removeprefix("ask ")
    if whole := _whole_value(sentence) or _whole_answer(sentence, kind):
        sentence.spans, sentence.acts = [whole], dict.fromkeys(sentence.acts, 0.0)
        return
    if (
        setting.options
        and not sentence.spans
        and not any(p > LIKELY for p in sentence.acts.values())
    ):
        # Any "last" or "later" can then only be one of the options.
        sentence.spans = [Span(0, len(words), words.text, "option")] * bool(
            words.tagged("option", 0, len(words))
        )
    numbers = [span for span in sentence.spans if span.kind in _NUMERIC and span.is_meant]
    if kind in _NUMERIC and not any(span.kind == kind for span in numbers):
        for span in numbers:
            is_led = span.start > 0 and words.plain[span.start - 1] in words.language.leads
            if _is_bare(sentence, span.text) and not is_led:
                span.kind = kind


def _whole_value(sentence: Sentence) -> Span | None:
    """A value of the slot that was asked for is that value, even if it is "wait" or "not"."""
    asked, words, length = sentence.setting.prompted, sentence.words, len(sentence.words)
    for span in sentence.spans:
        # Nor is a shop's "living", said alone, a wish for a living person.
        is_mistaken = span.end - span.start == length and sentence.says("human", "restart")
        if (asked and asked.name in span.slots("value")) or (is_mistaken and span.slots("value")):
            is_alone = words.are_ordinary(0, span.start) and words.are_ordinary(span.end, length)
            is_plain = span.role == "want" and span.roles["not"] < 0.1 and len(sentence.spans) == 1
            is_plain = is_plain and is_alone and not sentence.says("no", "any", "other")
            if is_plain or span.end - span.start == length:
                return replace(span, kind="value", role="want", probability=1.0, roles={})
    return None


def _whole_answer(sentence: Sentence, kind: str) -> Span | None:
    words, meant = sentence.words, [span for span in sentence.spans if span.is_meant]
    kept = [n for n, word in enumerate(words.plain) if word not in BREAKS]
    # "Friday, four" is two answers, but "Tom, Priya and me" is one.
    parts = {"people": ("people", "person"), "phone": _NUMERIC}.get(kind, ())
    is_one = len(meant) < 2 or all(span.kind in parts for span in meant)
    # "As soon as possible" orders the rows, where they have dates.
    asked = sentence.setting.prompted
    is_rank = asked and asked.is_searched and words.tagged("extreme", 0, len(words))
    if (
        is_rank
        and kind in ("date", "time")
        and not any(map(str.isdigit, words.text))
        and len(meant) < 2
    ):
        return Span(0, len(words), words.text, "rank")
    if not (kept and is_one) or any(span.op != "=" for span in meant):
        return None
    span = sentence.tagged.span(kept[0], kept[-1] + 1)
    whole = Span(span.start, span.end, span.text, kind, direction=span.direction)
    return whole if _is_of_kind(sentence, span.text, kind) else None


def _is_of_kind(sentence: Sentence, text: str, kind: str) -> bool:
    locale = sentence.setting.language.locale
    match kind:
        case "date" | "time":
            return sentence.setting.when(text, kind) is not None
        case "people":
            return read_party(text, locale) is not None
        case "number":
            return (amount := read_amount(text, locale)) is not None and not amount.unit
        case "phone":
            return read_phone(text, locale) is not None
    return kind == "option" and _is_bare(sentence, text)


def _is_bare(sentence: Sentence, text: str) -> bool:
    words = sentence.setting.language.values.plain(text)
    return len(words) == 1 and words[0].isdecimal()
