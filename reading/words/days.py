"""Says which slot a date is for: a day, a weekday, a day of return, or the nights of a stay."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta

from nextact.dialogue.domain.parsers.dates import Days, nearest_weekday
from nextact.dialogue.domain.parsers.terms import Weekday, terms_of
from nextact.dialogue.domain.parsers.when import PARTS, When
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.state.acts import Item
from nextact.reading.words.fields import Field
from nextact.reading.words.guesses import GUESS, Rivals, scaled, surely
from nextact.reading.words.sentence import Sentence
from nextact.reading.words.spans import Span

_VERB_REACH = 3


def days_for(sentence: Sentence, span: Span, found: Mapping[Span, When]) -> Rivals:
    """`found` has each date and time of the sentence."""
    setting, days = sentence.setting, found[span].days
    fields = setting.of_type("date", "weekday")
    returns = [field for field in fields if "back" in field.kinds]
    ends = returns or setting.of_kind("nights")
    wanted = [own for own, when in found.items() if when.days and own.role != "not"]
    if ends and span in wanted and _is_an_end(sentence, span, wanted, returns):
        first = setting.held_day if span is wanted[0] else found[wanted[0]].days[0].first
        return _end_of_stay(ends[0], first, days[0].first, span.text)
    may_be_past = any(f.is_searched or (f.detail and f.detail.past) for f in fields)
    if (
        days[0].last < setting.now.date()
        and span.text.isalpha()
        and not (may_be_past or setting.asked)
    ):
        # "Yesterday" is no day to book for.
        span.is_read = True
        return []
    days = _near_the_booking(sentence, span) or days
    if setting.domain.week and (both := _date_and_weekday(sentence, span, days, found[span])):
        return both
    rivals: dict[tuple[Item, ...], float] = {}
    starts = [field for field in fields if field not in returns] or fields
    # Where rows have both, "Monday" is a weekday and "the 5th" a date.
    kind = "date" if any(map(str.isdigit, span.text)) and not found[span].clock else "weekday"
    starts = [field for field in starts if field.type == kind] or starts
    # The bound of "Monday after 6 pm" is on the time.
    op = "=" if found[span].clock else span.op
    for field, weight in sentence.likeliest(span, starts):
        for own in days:
            items = _items(field, own, op)
            rivals[items] = rivals.get(items, 0.0) + own.probability * weight
    # A booking needs one day, so "after Friday" is only a hint.
    is_vague = op != "=" and not any(f.is_searched or f.weekdays for f in fields)
    return scaled([*rivals.items()], GUESS if is_vague else 1.0)


def _near_the_booking(sentence: Sentence, span: Span) -> list[Days]:
    """The Friday of "Friday instead" is the one nearest to the date that it replaces."""
    setting, held = sentence.setting, sentence.setting.day_to_replace
    is_instead = setting.is_in_booking or (setting.is_correcting and not sentence.says("book"))
    if held is None or span.role != "want" or not (is_instead or sentence.says("change")):
        return []
    match [term for term in terms_of(span.text, setting.language.locale) if term not in PARTS]:
        case [Weekday(weekday)]:
            day = nearest_weekday(held, weekday)
            return [Days(day, day)] if day > setting.now.date() else []
    return []


def _date_and_weekday(sentence: Sentence, span: Span, days: Sequence[Days], when: When) -> Rivals:
    """Where rows are open on some weekdays, a day is the booking's date, and also finds a row."""
    setting, week = sentence.setting, sentence.setting.domain.week
    assert week is not None
    is_wanted = span.role == "want" or (span.op != "=" and when.clock)
    # "Wednesdays" and "next week" are no dates.
    is_one = days[0].first == days[0].last and not _is_recurring(sentence, span)
    is_another = any(f.type == "date" and f.name != week.detail for f in setting.asked)
    if not (is_wanted and is_one) or is_another:
        return []
    finds_a_row = week.finds_rows and not _is_row_settled(sentence)
    fields = [setting.fields[name] for name in (week.detail, week.slot.name)[: 1 + finds_a_row]]
    return [
        (tuple(i for f in fields for i in _items(f, own, "=")), own.probability) for own in days
    ]


def _is_recurring(sentence: Sentence, span: Span) -> bool:
    words, language = sentence.words, sentence.setting.language
    plurals = {form for day in language.values.weekdays for form in language.inflected(day)}
    return not plurals.isdisjoint(words.plain[span.start : span.end])


def _is_row_settled(sentence: Sentence) -> bool:
    """Whether the user has their row, so that a day must not start a search for another."""
    setting = sentence.setting
    values = [m for s in sentence.spans if s.is_meant for m in s.meanings if m.kind == "value"]
    if names := [meaning.value for meaning in values if meaning.slot == NAME]:
        # Rows of one name may differ in their day.
        return setting.domain.repeated_names.isdisjoint(names)
    name = setting.history.last_name or (setting.booked.terms.name if setting.booked else "")
    if values or sentence.says("other") or name in setting.domain.repeated_names:
        return False
    is_asked = any(field.detail for field in setting.asked)
    is_amending = setting.is_finding or (
        sentence.says("change", "cancel") and not setting.belief.slots
    )
    is_named = bool(name) and name == setting.belief.name
    return is_asked or is_amending or is_named or setting.is_correcting


def _is_an_end(sentence: Sentence, span: Span, wanted: list[Span], returns: list[Field]) -> bool:
    """Whether it is the last day of a stay or a hire, or the day of the way back."""
    if len(wanted) > 1 and any(own.direction or own.op != "=" for own in wanted):
        is_reversed = returns and [own.direction for own in wanted[:2]] == ["to", "from"]
        return span is wanted[0 if is_reversed else 1]
    verbs = sentence.words.tagged("kind", max(span.start - _VERB_REACH, 0), span.start)
    # Whoever "arrives" begins a stay, and whoever "leaves" a hotel ends one.
    if "to" in verbs or "back" in verbs or ("from" in verbs and not returns):
        return "to" not in verbs
    is_led = sentence.words.plain[span.start - 1] in sentence.words.language.directions
    # The tagger alone cannot be trusted that "starting on Sunday" is no end.
    if span.direction and (is_led or returns):
        return span.direction == "to"
    asked = [field for field in sentence.setting.asked if field.type == "date"]
    return bool(returns) and (span is not wanted[0] or asked == returns)


def _end_of_stay(field: Field, first: date | None, last: date, text: str) -> Rivals:
    if first and last <= first and not any(map(str.isdigit, text)):
        # The Monday of "Friday to Monday" is the one after that Friday.
        last = first + timedelta(((last - first).days - 1) % 7 + 1)
    if field.type == "date":
        return surely(Item(field.name, str(last)))
    return surely(Item(field.name, str((last - first).days))) if first else []


def _items(field: Field, days: Days, op: str) -> tuple[Item, ...]:
    first, last, _ = days
    if field.weekdays:
        weekdays = ((first.weekday() + n) % 7 for n in range((last - first).days + 1))
        return tuple(Item(field.name, field.weekdays[day]) for day in dict.fromkeys(weekdays))
    if first != last and op == "=":
        return Item(field.name, str(first), ">="), Item(field.name, str(last), "<=")
    day = last if op in (">", "<=") else first
    return (Item(field.name, str(day), op if field.is_searched else "="),)
