"""The text of topics, lookups, comparisons and bookings that are told or picked."""

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.transactions import PLACEHOLDER
from nextact.dialogue.domain.wishes import NAME, Order
from nextact.dialogue.phrases.glossary import in_words
from nextact.dialogue.phrases.voice import Voice
from nextact.dialogue.respond.terms_words import (
    details_after_row,
    fact_sentences,
    row_words,
    terms_row_words,
)
from nextact.dialogue.state.acts import Item
from nextact.dialogue.state.draft import CHANGE_OR_ANOTHER
from nextact.dialogue.state.ledger import LOOKUP, Terms
from nextact.dialogue.state.memory import Utterance, rows_of
from nextact.dialogue.state.record import Turn


def desk_words(turn: Turn, said: Utterance, voice: Voice) -> str | None:
    """None if the act is not one of these."""
    (kind, items), understood = said.act, turn.understood
    if not items or (domain := understood.domains.get(said.subtask or "")) is None:
        return None
    about, value = items[0].slot, items[0].value or ""
    if kind == "answer" and len(said.keys) > 1:
        return _comparison(voice, domain, said)
    if said is understood.topic_question:
        topic = domain.topics[value]
        return voice.say("confirm_topic", topic=topic.label or in_words(value))
    is_picking = kind == "select" and about == "booking" and said.act != CHANGE_OR_ANOTHER
    if is_picking and understood.bookings:
        options = [_described(voice, domain, call.terms) for call in understood.bookings]
        return voice.say("which_booking", options=voice.one_of(options))
    if kind != "say":
        return None
    if about == "topic":
        return _translated_answer(domain, value, voice) or domain.topics[value].answer
    if about == LOOKUP:
        template = _translated_answer(domain, value, voice) or domain.lookups[value].answer
        return _lookup(voice, template, items[1:])
    call = understood.bookings[int(value) - 1]
    key = "booked" if turn.state.ledger.is_certain(call) else "booked_perhaps"
    words = voice.say(key, booking=_described(voice, domain, call.terms))
    return " ".join([words, *fact_sentences(voice, [Item(*fact) for fact in call.facts.items()])])


def _described(voice: Voice, domain: Domain, terms: Terms) -> str:
    """A booking as a noun phrase: "Lotus Leaf for 2 people on Friday"."""
    return terms_row_words(voice, domain, terms) + details_after_row(voice, terms.details)


def _translated_answer(domain: Domain, name: str, voice: Voice) -> str | None:
    translation = domain.wording.translations.get(voice.locale)
    return translation.answers.get(name) if translation else None


def _lookup(voice: Voice, template: str | None, items: tuple[Item, ...]) -> str:
    """If the backend left out a fact that the answer needs, those that it gave are read out."""
    facts = {slot: voice.value(voice.glossary.term(slot), value or "") for slot, value, _ in items}
    if template and facts.keys() >= {*PLACEHOLDER.findall(template)}:
        return PLACEHOLDER.sub(lambda found: facts[found[1]], template)
    return " ".join(fact_sentences(voice, items)) or voice.say("lookup_empty")


def _comparison(voice: Voice, domain: Domain, said: Utterance) -> str:
    """Each row's own value. Which is lowest is said only if every row has exactly one."""
    catalogue = domain.catalogue
    rows = rows_of(domain, said.keys)
    slots = list(dict.fromkeys(item.slot for item in said.act.items))[1:]
    names = [row_words(voice, domain, catalogue.rows[row], skipped=slots) for row in rows]
    sentences = []
    for slot in slots:
        values = [catalogue.spoken_values(row, slot) for row in rows]
        sentences += [voice.fact(name, slot, own) for name, own in zip(names, values, strict=True)]
        measures = [domain.slots[slot].measure(own[0]) if len(own) == 1 else None for own in values]
        sizes = [size for size in measures if size is not None]
        if slot == NAME or len(sizes) < len(rows):
            continue
        if min(sizes) == max(sizes):
            sentences.append(voice.say("compare_same", label=voice.glossary.terms[slot].label))
        elif sizes.count(min(sizes)) == 1 and domain.slots[slot] not in domain.moment_slots[1:]:
            extreme, name = voice.extreme(Order(slot)), names[sizes.index(min(sizes))]
            sentences.append(voice.say("compare_best", name=name, extreme=extreme))
    if domain.is_live:
        # A row with no name is "the appointment", which must open a sentence with a capital.
        sentences = [each[:1].upper() + each[1:] for each in sentences]
    return " ".join(sentences) or voice.say("compare_alike")
