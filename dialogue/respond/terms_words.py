"""A row, and a booking's details and facts, as the phrases that several acts share."""

from collections.abc import Collection, Mapping, Sequence

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.live import is_unnamed
from nextact.dialogue.domain.spelling import is_blank
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.phrases.voice import Voice
from nextact.dialogue.state.acts import Item
from nextact.dialogue.state.ledger import Terms


def detail_phrases(voice: Voice, details: Mapping[str, str]) -> tuple[str, list[str]]:
    """The details that have a phrase, as in "for 2 people on Friday", and the others by label."""
    phrased, others = [], []
    for name, value in details.items():
        term = voice.glossary.term(name)
        if phrase := voice.own_phrase(term, value):
            phrased.append(phrase)
        else:
            spoken = voice.value(term, value)
            others.append(voice.part("detail_other", value=spoken, label=term.label))
    return " ".join(phrased), others


def details_words(voice: Voice, details: Mapping[str, str]) -> str:
    """Both of those as one phrase."""
    first, others = detail_phrases(voice, details)
    rest = voice.part("detail_others", details=voice.all_of(others)) if others else ""
    return voice.part("detail_join", details=first, others=rest) if first and rest else first + rest


def details_after_row(voice: Voice, details: Mapping[str, str]) -> str:
    """What follows a row's name, as " for 2 people on Friday" does. Empty if there are none."""
    return voice.part("review_details", details=details_words(voice, details)) if details else ""


def fact_sentences(voice: Voice, items: Sequence[Item]) -> list[str]:
    """One for each fact that a backend gave, such as "The reference is A1"."""
    facts = [(voice.glossary.term(name), value or "") for name, value, _ in items]
    return [
        voice.say("booking_fact", label=term.label, value=voice.value(term, v).removesuffix("."))
        for term, v in facts
    ]


def terms_row_words(
    voice: Voice, domain: Domain, terms: Terms, skipped: Collection[str] = ()
) -> str:
    if terms.row is None:
        return voice.part("the_noun")
    transaction = domain.transactions.get(terms.transaction)
    return row_words(
        voice, domain, terms.row, transaction.read_back if transaction else None, skipped
    )


def row_words(
    voice: Voice,
    domain: Domain,
    row: Mapping[str, str],
    slots: Sequence[str] | None = None,
    skipped: Collection[str] = (),
) -> str:
    """Its name with these slots, or else with all that tells it from its neighbours."""
    said = _telling_slots(voice, domain, row) if slots is None else slots
    items = [
        Item(slot, row[slot])
        for slot in domain.slots
        if slot in said and slot not in (NAME, *skipped) and not is_blank(row.get(slot, ""))
        if row[slot] != row[NAME]
    ]
    return row_with(voice, domain, row, items)


def row_with(voice: Voice, domain: Domain, row: Mapping[str, str], items: Sequence[Item]) -> str:
    """Its name with these values: "Dr Patel on Friday at 10:00", or "Lotus Leaf with Thai food"."""
    moment = [slot.name for slot in domain.moment_slots]
    runs_on, others = voice.running_on(items)
    for item in [item for item in others if item.slot in moment]:
        term = voice.glossary.terms[item.slot]
        runs_on += voice.part(f"row_{term.slot.type}", value=voice.value(term, item.value or ""))
        others.remove(item)
    name = (voice.part("the_noun") if is_unnamed(row) else row[NAME]) + runs_on
    features = voice.all_of(voice.phrases(voice.lacks_last(others)))
    return voice.part("list_option", name=name, features=features) if others else name


def _telling_slots(voice: Voice, domain: Domain, row: Mapping[str, str]) -> Collection[str]:
    """The slots that a listener needs, besides its name, to know which row is meant."""
    catalogue = domain.catalogue
    if domain.is_live or is_unnamed(row) or domain.moment_slots:
        # Its neighbours are not all known, or it is an appointment, whose name says little.
        return domain.search_slots
    searched = map(domain.slots.__getitem__, domain.search_slots)
    slots = {slot.name for slot in searched if slot.type == "time" and slot.means == "="}
    # In a timetable, a name such as "TR0767" tells nobody what they are agreeing to.
    journey = [
        term.slot for name, term in voice.glossary.terms.items() if term.runs_on and row.get(name)
    ]
    if slots or any(slot.type in ("time", "date") for slot in journey):
        slots.update(slot.name for slot in journey)
    twins, columns = catalogue.named(row[NAME]), catalogue.rows.columns
    for slot in (*domain.search_slots, *domain.info_slots) if len(twins) > 1 else ():
        alike = [n for n in twins if columns[slot][n] == row.get(slot)]
        if len(alike) < len(twins):
            slots.add(slot)
            twins = alike
    return slots
