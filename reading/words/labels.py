"""Reads the names of slots: a question, a facility, a slot left open, or a detail to change."""

from nextact.dialogue.domain.wishes import DONTCARE
from nextact.dialogue.state.acts import Item
from nextact.reading.words.fields import Field
from nextact.reading.words.guesses import surely
from nextact.reading.words.lexicon import key_of
from nextact.reading.words.sentence import Sentence
from nextact.reading.words.spans import Span

_NAMING = ("label", "asks", "open")


def read_labels(sentence: Sentence) -> None:
    stated = {item.slot for each in sentence.statements for item in each.items}
    for span in sentence.spans:
        if span.is_meant and not span.is_read and span.slots(*_NAMING):
            field, span.is_read = _meant(sentence, span), True
            # The "food" of "Thai food" says nothing more.
            if stated.isdisjoint(span.slots(*_NAMING)) or (
                span.role == "ask" and not field.takes_wishes
            ):
                _read_label(sentence, span, field)


def _meant(sentence: Sentence, span: Span) -> Field:
    """The likeliest of the slots that words such as "where" or "the price" fit."""
    setting, text = sentence.setting, key_of(span.text)

    def rank(field: Field) -> tuple[bool, ...]:
        is_exact = text in (key_of(field.label), key_of(field.name))
        if span.role != "ask":
            return not field.takes_wishes, field not in setting.asked, not is_exact
        is_known = field.name in setting.details or not field.detail
        # An address says more than an area, and a price more than a price range.
        is_coarse = field.is_searched and field.slot.type != "number"
        return not is_exact, not is_known, is_coarse, "time" not in field.kinds

    field = min((setting.fields[slot] for slot in span.slots(*_NAMING)), key=rank)
    is_unknown = field.detail and field.type == "time" and field.name not in setting.details
    is_of_the_row = sentence.has_row and setting.language.mine.isdisjoint(sentence.words.plain)
    if span.role == "ask" and is_unknown and is_of_the_row:
        # With no time booked, "what times does she do?" asks for the row's hours.
        return next((own for own in setting.fields.values() if "hours" in own.kinds), field)
    return field


def _read_label(sentence: Sentence, span: Span, field: Field) -> None:
    setting, role = sentence.setting, span.role
    if role == "any" and not (span.slots("open") or sentence.may_leave_open):
        role = "ask" if sentence.has_row and not setting.prompted else "aside"
    # After "there is none", "try another area" leaves the area open.
    gives_way = setting.context == "nomatch" and field.is_searched and not sentence.told
    may_be_open = field.takes_wishes or field.takes_conditions
    if role == "ask" and (lookup := _lookup_by(sentence, field)):
        sentence.state(span, surely(Item(lookup)), "begin")
    elif field.yes_no and (role in ("want", "not") or (role == "ask" and not sentence.has_row)):
        sentence.state(span, surely(Item(field.name, field.yes_no[role == "not"])), "inform")
    elif role == "ask" or (role == "want" and not field.takes_wishes):
        if not _asks_nothing_more(sentence, span, field):
            sentence.state(span, surely(Item(field.name)), "request")
    elif (role == "any" and may_be_open and not setting.is_asked_for_a_key) or (
        gives_way and sentence.may_leave_open
    ):
        sentence.state(span, surely(Item(field.name, DONTCARE)), "inform")
    elif field.detail and (
        role in ("fix", "not") or setting.is_amending or sentence.says("change")
    ):
        sentence.state(span, surely(Item(field.name)), "change")


def _lookup_by(sentence: Sentence, field: Field) -> str | None:
    """Whoever asks about their "prescription" wants the lookup that alone needs one."""
    domain = sentence.setting.domain
    if any(field.name in {*own.needed, *own.keys} for own in domain.transactions.values()):
        return None
    lookups = domain.lookups.items()
    return next((name for name, own in lookups if any(field.name in n for n in own.needs)), None)


def _asks_nothing_more(sentence: Sentence, span: Span, field: Field) -> bool:
    """As the "when" of "when do they close", and the "night" of "how much is it a night"."""
    if field.is_searched and sentence.says("list"):
        return True
    is_unknown = bool(field.detail) and field.name not in sentence.setting.details
    others = [own for own in sentence.spans if own is not span and own.slots(*_NAMING)]
    facts = sentence.setting.domain.slots.keys()
    leads_on = any(0 <= own.start - span.end < 4 and facts & own.slots("label") for own in others)
    # "What kind of prices" asks about the prices alone.
    is_a_lead = sentence.words.plain[span.end : span.end + 1] == ["of"]
    is_a_lead = is_a_lead and sentence.words.are_ordinary(span.start, span.end)
    is_a_lead = is_a_lead and any(own.start == span.end + 1 and own.role == "ask" for own in others)
    return bool(is_a_lead or (is_unknown and others) or (leads_on and not span.slots("label")))
