"""Reads numbers, and says which slot each is for."""

from nextact.dialogue.domain.parsers.counts import Amount, read_amount
from nextact.dialogue.domain.parsers.terms import terms_of
from nextact.dialogue.domain.parsers.times import clock_in
from nextact.dialogue.domain.quantities import canonical, is_unit, measure, unit_ratio
from nextact.dialogue.state.acts import Item
from nextact.reading.words.clocks import times_for
from nextact.reading.words.fields import Field
from nextact.reading.words.guesses import GUESS, LEANING, Rivals, surely
from nextact.reading.words.sentence import Sentence, Statement, Weighted
from nextact.reading.words.spans import Span

# A number before one of these is theirs, whether or not the domain has such a slot.
_COUNTED = frozenset({"people", "children", "nights", "rooms", "beds", "baths"})
_WEEKS = ("week", "weeks")
# Two numbers with no more words than this between them may be of one slot.
_NEIGHBOURS = 3


def read_amounts(sentence: Sentence) -> None:
    for span in sentence.open("number", "value", "people", "date", "time"):
        _take_in_unit(sentence, span)
        amount = read_amount(span.text, sentence.setting.language.locale)
        if amount and _may_be_a_number(sentence, span, amount):
            if span.op != "=" and len(amount.bounds) == 1:
                amount = amount._replace(bounds=((span.op, amount.bounds[0][1]),))
            sentence.state(span, _placed(sentence, span, amount))
    _join_bounds(sentence)


def _take_in_unit(sentence: Sentence, span: Span) -> None:
    """The tagger may leave the "km" of "7 km" outside, and 7 of anything else is another wish."""
    following = sentence.words.plain[span.end : span.end + 1]
    if span.kind == "number" and span.text[-1].isdigit() and any(map(is_unit, following)):
        for other in sentence.spans:
            other.is_read |= (other.start, other.end) == (span.end, span.end + 1)
        span.end, span.text = span.end + 1, sentence.words.said(span.start, span.end + 1)


def _may_be_a_number(sentence: Sentence, span: Span, amount: Amount) -> bool:
    """A date or a party that was refused may be "3 days". It is never just its first number."""
    unit_words = len(amount.unit.split())
    if span.kind in ("date", "time"):
        return unit_words == 1 and not sentence.setting.when(span.text, "time")
    return span.kind != "people" or unit_words <= 1


def _placed(sentence: Sentence, span: Span, amount: Amount) -> Rivals:
    setting = sentence.setting
    clock = None if amount.unit else clock_in(terms_of(span.text, setting.language.locale))
    times = times_for(sentence, span, clock) if clock and span.kind != "people" else []
    if times and setting.context == "ask time":
        return times
    fields = _fields(sentence, span, amount)
    if not fields and amount.is_bare and setting.is_correcting:
        return _corrected(sentence, amount.bounds[0][1], times)
    said = sentence.words.plain[max(span.start - 1, 0) : span.start + 1]
    if not setting.language.roughly.isdisjoint(said) and span.op == "=":
        # A search for exactly 20 is not what "around 20" asks for.
        fields = [
            (f, p * (GUESS if f.is_searched and f.slot.means == "=" else 1)) for f, p in fields
        ]
    return [own for field, p in fields for own in _for_field(sentence, amount, field, p)]


def _for_field(sentence: Sentence, amount: Amount, field: Field, weight: float) -> Rivals:
    bounds, held = amount.bounds, sentence.setting.details.get(field.name)
    if amount.unit in _WEEKS and "nights" in field.kinds:
        bounds = tuple((op, f"{7 * float(number):g}") for op, number in bounds)
    if said := next((each for each in amount.unit.split() if unit_ratio(each, field.unit)), ""):
        bounds = tuple((op, canonical("number", n + said, field.unit) or n) for op, n in bounds)
    if amount.is_shift:
        bounds = tuple((op, f"{float(held) + float(number):g}") for op, number in bounds if held)
    if "rating" in field.kinds and not field.takes_wishes:
        # Whoever asks for four stars will take five.
        bounds = tuple((">=" if op == "=" else op, number) for op, number in bounds)
    if field.detail and bounds and bounds[0][0] != "=":
        # A detail holds one number, so a bound is only a hint.
        bounds, weight = (("=", bounds[0][1]),), weight * GUESS
    return [(field.items(bounds), weight)] if bounds else []


def _fields(sentence: Sentence, span: Span, amount: Amount) -> Weighted:
    """By its label or its unit, the number beside it, the question, or else its size."""
    setting, numbers = sentence.setting, [number for _, number in amount.bounds]
    named, possible = _by_label_or_unit(sentence, span, amount)
    found = named or _of_a_neighbour(sentence, span, amount)
    found = found or [field for field in possible if field is setting.prompted]
    sure = 1.0
    if not found and amount.bounds[0][0] != "=":
        found = [field for field in possible if field.is_searched and field.slot.is_ordered]
        # It may be a bound on something else: "over 12 bottles".
        sure = GUESS if amount.unit else 1.0
    if not found and len(numbers[0]) == 4:
        found = [field for field in possible if "age" in field.kinds and field.spans(numbers)]
    if not found and not setting.is_correcting:
        found = [field for field in possible if "quantity" in field.kinds][:1]
    if len(found) > 1:
        found = [field for field in found if field.spans(numbers)] or found
        found = [field for field in found if field in setting.asked] or found
    return [(field, sure / len(found)) for field in found]


def _by_label_or_unit(
    sentence: Sentence, span: Span, amount: Amount
) -> tuple[list[Field], list[Field]]:
    """The slots that the words name, and all those that they leave possible."""
    setting, units = sentence.setting, amount.unit.split()
    fields = setting.of_type("number")
    in_unit = [field for field in fields if any(map(field.is_in, units))]
    in_unit += setting.of_kind("nights") if amount.unit in _WEEKS else []
    kinds = set(sentence.words.tagged("kind", span.start, span.end + 1))
    is_counted = kinds & _COUNTED and (units or span.op == "=")
    if not in_unit and (any(map(is_unit, units)) or is_counted):
        fields = [field for field in fields if field.kinds & kinds]
    # A mere fact takes a number only beside its label.
    facts = [f for f in setting.fields.values() if f.slot.is_ordered and not f.takes_wishes]
    return sentence.labelled(span, in_unit or [*fields, *facts]) or in_unit, fields


def _of_a_neighbour(sentence: Sentence, span: Span, amount: Amount) -> list[Field]:
    """The 10 of "10 or 12 pounds" goes where the 12 goes, and likewise in "£10 or 12"."""
    for other in () if amount.unit else sentence.spans:
        gap = max(other.start - span.end, span.start - other.end)
        is_alike = other.kind == "number" and (other.op == "=") == (span.op == "=")
        if is_alike and 0 < gap <= _NEIGHBOURS:
            own = read_amount(other.text, sentence.setting.language.locale)
            if own and (named := _by_label_or_unit(sentence, other, own)[0]):
                return named
    return []


def _corrected(sentence: Sentence, number: str, times: Rivals) -> Rivals:
    """A bare number is about the detail that it replaces, or else the one that it is nearest."""
    setting, found = sentence.setting, []
    replaced = (span.text for span in sentence.spans if span.role in ("old", "not"))
    old = [own.bounds[0][1] for t in replaced if (own := read_amount(t, setting.language.locale))]
    counts = [Item(field.name, number) for field in setting.of_type("number")]
    for item in (*counts, *(times[0][0] if times else ())):
        field, value = setting.fields[item.slot], item.value or ""
        offered = [own[field.name] for own in setting.options if field.name in own]
        held = offered or [setting.details.get(field.name, "")]
        if field.detail and all(map(field.detail.accepted, [*held, value])):
            scale, step = field.slot.scale, 60 if field.type == "time" else 1
            distance = min(abs(measure(scale, value) - measure(scale, own)) for own in held) / step
            if held[0] in old or (offered and not distance):
                return surely(item)
            # Nobody corrects a detail to what it is.
            found.append((distance or float("inf"), item))
    shares = (LEANING, 1 - LEANING) if len(found) > 1 else (1.0,)
    return [((item,), share) for (_, item), share in zip(sorted(found), shares, strict=False)]


def _join_bounds(sentence: Sentence) -> None:
    """Of numbered choices, "between 2 and 4 stars" means those that both bounds allow."""
    bounded = [span for span in sentence.spans if span.is_read and span.op != "="]
    if [span.kind for span in bounded] == ["number"] * 2 and len(sentence.statements) > 1:
        lower, upper = sentence.statements[-2:]
        sizes = {item.op[0]: item.value for item in (*lower.items, *upper.items) if item.op != "="}
        is_one_slot = lower.items[0].slot == upper.items[0].slot and sizes.keys() == {"<", ">"}
        if is_one_slot and float(sizes["<"] or 0) < float(sizes[">"] or 0):
            # No condition says "under 20 or over 30".
            del sentence.statements[-2:]
            bounded[0].is_read = bounded[1].is_read = False
        elif shared := tuple(item for item in lower.items if item in upper.items):
            sentence.statements[-2:] = [Statement(lower.act, [(shared, lower.rivals[0][1])])]
