"""Corrects the tagger where it overlooks a word that always matters, or makes too much of one."""

import re
from itertools import pairwise

from nextact.dialogue.domain.parsers.when import PARTS
from nextact.dialogue.domain.quantities import is_unit
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.state.acts import Item
from nextact.dialogue.state.belief import LIKELY
from nextact.models.reader.labels import KINDS
from nextact.reading.words.guesses import GUESS, surely
from nextact.reading.words.lexicon import NOUN
from nextact.reading.words.mentions import BREAKS
from nextact.reading.words.sentence import Sentence, Statement
from nextact.reading.words.spans import Span

# Such as RX2077, but not 7pm or 21st.
_CODE = re.compile(r"[A-Za-z][A-Za-z-]*\d[\w-]*")
# A word of each kind is left to a span of these kinds that it is a part of.
_KNOW_BETTER = {
    "text": ("text", "email", "place"),
    "time": ("time", "date", "name", "place", "text", "same"),
    "rank": ("rank", "option", "time", "date", "name", "text"),
    "number": KINDS,
}
_MAY_BE_A_QUESTION, _MAY_BE_A_CANCELLATION = 0.1, 0.35
# The words of "at least", or of "every other".
_QUALIFIER_REACH = 2


def add_overlooked(sentence: Sentence) -> None:
    """A name in capitals that is asked about, a code, a measure, a part of the day, or a rank."""
    typed, spans = sentence.words.typed, sentence.spans
    free = [n for n in range(1, len(typed)) if not any(s.start <= n < s.end for s in spans)]
    name = [n for n in free if typed[n].istitle() and not sentence.words.are_ordinary(n, n + 1)]
    if 1 < len(name) == name[-1] + 1 - name[0] and any(span.role == "ask" for span in spans):
        spans.append(
            Span(name[0], name[-1] + 1, sentence.words.said(name[0], name[-1] + 1), "name")
        )
    for place, word in enumerate(sentence.words.typed):
        kind = _kind_of(sentence, place)
        own = next((span for span in sentence.spans if span.start <= place < span.end), None)
        if not kind or (own and (own.meanings or own.kind in _KNOW_BETTER[kind])):
            continue
        if own and kind == "text" and own.end - own.start == 1:
            own.kind, own.role, own.probability = kind, "want", 1.0
        elif not own or own.is_meant:
            sentence.spans.append(Span(place, place + 1, word, kind))
    sentence.spans.sort(key=lambda span: span.start)


def keep_doubted_values(sentence: Sentence) -> None:
    """A value that the tagger is in two minds about is asked about, and not dropped unheard."""
    for span in sentence.spans:
        is_doubted = span.role == "aside" and span.kind == "value" and span.probability < LIKELY
        if is_doubted and span.slots("value"):
            span.role, span.probability, span.roles = "want", GUESS, {}


def keep_names_of_rows(sentence: Sentence) -> None:
    """A row may have a person's name, as Miss Daisy has. It is the caller's only if so given."""
    words, setting = sentence.words, sentence.setting
    named = [span for span in sentence.spans if NAME in span.slots("value")]
    for span in named if setting.context != "ask person" else ():
        has_row = setting.has_offer or any(own.kind == "name" for own in named)
        # Once there is a row, "for" says who it is for.
        leads = words.language.introducing | (words.language.leads if has_row else set())
        if span.kind == "person" and not words.before(span.start, leads):
            span.kind = "name"


def keep_what_is_asked_about(sentence: Sentence) -> None:
    """The row of "tell me about Lady Jane" and the fact of "any notes on it?" are no asides."""
    words, setting = sentence.words, sentence.setting
    if len(sentence.spans) != 1 or (span := sentence.spans[0]).role not in ("aside", "ask"):
        return
    if not (words.are_ordinary(0, span.start) and words.are_ordinary(span.end, len(words))):
        return
    is_fact = any(not setting.fields[slot].takes_wishes for slot in span.slots("label"))
    # "What days does he do?" asks for a slot, however the tagger doubts it.
    is_fact |= bool(span.slots("label")) and words.plain[0] in words.language.asking
    if NAME in span.slots("value") and span.role == "aside" and sentence.says("question"):
        span.role, span.probability, sentence.acts["question"] = "want", 1.0, 0.0
    elif is_fact and setting.has_offer and not sentence.says("yes", "no", "thanks", "bye", "book"):
        span.role, span.probability, span.roles = "ask", 1.0, {}


def keep_bases(sentence: Sentence) -> None:
    """A boat "out of Wroxham" is based there, though one "out of the centre" is elsewhere."""
    words, language = sentence.words, sentence.words.language
    for span in sentence.spans:
        is_proper = any(
            text[:1].isupper() for text in (span.text, *(m.value for m in span.meanings))
        )
        is_based = span.role == "not" and is_proper and words.before(span.start, language.based)
        cut = max((n for n in range(span.start) if words.plain[n] in BREAKS), default=0)
        if is_based and language.denying.isdisjoint(words.plain[cut : span.start]):
            span.role, span.direction, span.probability, span.roles = "want", "from", 1.0, {}


def settle_cancellation(sentence: Sentence) -> None:
    """With no verb of cancelling in it, the tagger only leans to "we won't be coming"."""
    is_said = sentence.words.has_any(sentence.words.language.calling_off)
    # "Two can't come" and "we can't make it at seven" may be changes.
    is_bare = not any(sentence.open("date", "time", "people", "number"))
    if is_said and is_bare and sentence.acts["cancel"] > _MAY_BE_A_CANCELLATION:
        sentence.acts |= {"cancel": 1.0, "change": 0.0}


def mend_kinds(sentence: Sentence) -> None:
    """The 4 of "rated at least 4" is no time, and "every other Friday" is no single day."""
    words, setting = sentence.words, sentence.setting
    for label, span in pairwise(sentence.spans):
        types = {setting.fields[slot].type for slot in label.slots("label")}
        is_bare_bound = span.kind == "time" and span.op != "=" and span.text.isdecimal()
        if is_bare_bound and types == {"number"} and span.start - label.end <= _QUALIFIER_REACH:
            span.kind = "number"
    for span in list(sentence.open("date")) if setting.of_type("date") else ():
        for start in range(max(span.start - _QUALIFIER_REACH, 0), span.start):
            is_free = not any(own.start <= start < own.end for own in sentence.spans)
            if is_free and words.plain[start] in words.language.recurring:
                span_before = Span(start, span.start, words.said(start, span.start), "extra")
                sentence.spans.insert(sentence.spans.index(span), span_before)


def keep_wishes_from_keys(sentence: Sentence) -> None:
    """Where a find asks for a name, the tagger hears one in "I want drum lessons" too."""
    words, spans = sentence.words, sentence.spans
    wants = (n for n, word in enumerate(words.plain) if word in words.language.wanting)
    if not sentence.setting.is_finding or (verb := next(wants, None)) is None:
        return
    mentions = sentence.tagged.mentions[sentence.setting.domain.name]
    if not (
        value := next((m for m in mentions if m.start == verb + 1 and m.hint == "value"), None)
    ):
        return
    names = [s for s in spans if s.kind in ("person", "name") and verb < s.start <= value.end]
    if names and all(span.text.islower() for span in names):
        wish = Span(
            value.start, value.end, words.said(*value[:2]), "value", meanings=value.meanings
        )
        kept = [span for span in spans if span not in names and span.start != value.start]
        sentence.spans = sorted([*kept, wish], key=lambda span: span.start)


def add_wish_to_book(sentence: Sentence) -> None:
    """The tagger may miss the verb of "I'd like to book a manicure", beside a name that is new."""
    words, language, context = sentence.words, sentence.words.language, sentence.setting.context
    if not words.has_any(language.book) or language.not_now & {*words.plain}:
        return
    is_otherwise = sentence.says("question", "cancel", "change", "status", "no", "unsure")
    # "Go ahead" takes up an offer. Anywhere else it is a yes, or lets the system speak.
    is_meant = not sentence.says("ok") if language.book & {*words.plain} else context == "offer"
    if is_meant and not is_otherwise and context not in ("review", "cancelling"):
        sentence.acts["book"] = 1.0


def add_wish_for_another(sentence: Sentence) -> None:
    """Told that their row is closed that day, a caller may keep the day and ask for another row.

    The tagger expects a date there, and hears nothing else.
    """
    setting, words, week = sentence.setting, sentence.words, sentence.setting.domain.week
    if not (week and setting.prompted and setting.prompted.name == week.detail):
        return
    before = {words.plain[s.start - 1] for s in sentence.spans if s.start and NOUN in s.meanings}
    if before & words.language.another or words.has_any(words.language.someone_else):
        sentence.acts |= {"other": 1.0, "list": 0.0}
        if (day := setting.held_day) and week.finds_rows and not any(sentence.open("date")):
            item = Item(week.slot.name, setting.fields[week.slot.name].weekdays[day.weekday()])
            sentence.statements.append(Statement("inform", surely(item)))


def pass_over_questions(sentence: Sentence) -> None:
    """At a review, the date of "what is on my calendar for Friday?" is no correction."""
    asks = sentence.acts["question"] > _MAY_BE_A_QUESTION or any(
        s.role == "ask" for s in sentence.spans
    )
    if asks and sentence.setting.context == "review" and not sentence.says("yes", "no", "change"):
        for span in sentence.open("date", "time", "people", "number"):
            span.kind = "extra" if span.role != "ask" else span.kind


def _kind_of(sentence: Sentence, place: int) -> str:
    words, setting = sentence.words, sentence.setting
    if _CODE.fullmatch(words.typed[place]) and setting.domain.asks_questions:
        return "text"
    units = filter(is_unit, words.plain[place + 1 : place + 2] * words.typed[place][0].isdigit())
    if any(field.is_in(unit) for unit in units for field in setting.of_type("number")):
        return "number"
    if sentence.says("hello", "bye", "question") or not any(s.is_meant for s in sentence.spans):
        return ""
    if words.typed[place].casefold() in PARTS.keys() - {"night"} and setting.of_type("time"):
        return "time"
    is_ranked = any(
        field.slot.is_ordered and field.is_searched for field in setting.fields.values()
    )
    extremes = words.tagged("extreme", place, place + 1)
    # The "latest" of "ten at the latest" is a bound.
    is_bound = any(0 <= place - span.end < 3 and span.op != "=" for span in sentence.spans)
    ranks = (span for span in sentence.spans if span.kind == "rank" and not span.slots("value"))
    is_new = not (is_bound or any(ranks))
    return "rank" if is_ranked and is_new and any(" " in each for each in extremes) else ""
