"""Reads wishes that point at something else: another subtask, an extreme, a place in a list."""

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.state.acts import Item
from nextact.dialogue.state.conditions import DIRECTIONS
from nextact.reading.words.fields import Field
from nextact.reading.words.guesses import Rivals, surely
from nextact.reading.words.lexicon import NOUN, lexicon_of
from nextact.reading.words.sentence import Sentence
from nextact.reading.words.spans import Span


def read_pointers(sentence: Sentence) -> None:
    for span in sentence.open("same"):
        sentence.state(span, _reference(sentence, span))
        if not span.is_read:
            _keep_detail(sentence, span)
    _read_yonder(sentence)
    for span in sentence.open("option", "rank", "number", "time", "date"):
        if option := _option(sentence, span):
            # "Not the first one" chooses nothing.
            span.is_read = True
            if span.role != "not":
                sentence.state(span, surely(Item("option", str(option))), "choose")
    for span in sentence.spans:
        if span.is_meant and not span.is_read and span.kind in ("rank", "value", "option", "slot"):
            _read_rank(sentence, span)


def _keep_detail(sentence: Sentence, span: Span) -> None:
    """The "same time" of "Friday instead, same time" is the booking's own."""
    setting, mentions = sentence.setting, sentence.mentions_within(span)
    labels = [m.slot for _, own in mentions for m in own.meanings if m.kind == "label"]
    if name := next((slot for slot in labels if slot in setting.details), None):
        sentence.state(span, surely(Item(name, setting.details[name])))
    elif not setting.domain.details.keys().isdisjoint(labels):
        # A booking that is yet to be found keeps all that the user does not change.
        span.is_read = setting.is_finding or sentence.says("change")


def _read_yonder(sentence: Sentence) -> None:
    """ "A hotel there" is one in the city that the last subtask was about."""
    setting, words, language = sentence.setting, sentence.words, sentence.words.language
    said = {slot for span in sentence.spans for slot in span.slots("value")}
    fields = _whereabouts([field for field in setting.fields.values() if field.takes_wishes])
    if setting.is_started or sentence.statements or not fields or fields[0].name in said:
        return
    for place, word in enumerate(words.plain):
        beside = words.plain[max(place - 1, 0) : place + 2]
        if word in language.yonder and language.not_yonder.isdisjoint(beside):
            span, slot = Span(place, place + 1, word, "same"), fields[0].slot
            for items, _ in _linked(sentence, span, fields[0]):
                value = setting.value_at((items[0].value or "").removeprefix("@") or ".")
                if value and slot.vocabulary and slot.vocabulary.find(value):
                    sentence.spans = [own for own in sentence.spans if own.text != word]
                    sentence.state(span, surely(*items))


def _reference(sentence: Sentence, span: Span) -> Rivals:
    """ "Near the hotel", "nearby", "on the same day"."""
    setting, within = sentence.setting, list(sentence.mentions_within(span))
    fields = [field for field in setting.fields.values() if field.takes_wishes]
    own = [m for name, mention in within if name == setting.domain.name for m in mention.meanings]
    if values := [m for m in own if m.kind == "value" and setting.fields[m.slot].is_searched]:
        # "Near the harbour"
        return surely(Item(values[0].slot, values[0].value))
    slots = [meaning.slot for meaning in own if meaning.kind == "label"]
    named = [field for field in fields if field.name in slots]
    chosen = sorted(named, key=lambda field: (field not in setting.asked, slots.index(field.name)))
    chosen = chosen or _whereabouts(fields) or setting.asked
    return next(filter(None, (_linked(sentence, span, field) for field in chosen)), [])


def _linked(sentence: Sentence, span: Span, field: Field) -> Rivals:
    """To the row or the subtask that the words name, or else to the latest that has a value."""
    setting, others = sentence.setting, sentence.others
    # "The same area as the hotel" goes on beyond the span.
    longer = sentence.tagged.span(span.start, min(span.end + 3, len(sentence.words)))
    for name, mention in sentence.mentions_within(longer):
        other = setting.domains[name]
        rows = [
            n for m in mention.meanings if m.slot == NAME for n in other.catalogue.named(m.value)
        ]
        if rows and (slot := _counterpart(sentence, field, other)) in other.slots:
            return surely(Item(field.name, other.catalogue.rows[rows[0]][slot]))
        if NOUN in mention.meanings and other in others:
            others = [other]
    links = [f"{o.name}.{slot}" for o in others if (slot := _counterpart(sentence, field, o))]
    links.sort(key=lambda link: not setting.value_at(link) and setting.is_started)
    return surely(Item(field.name, f"@{links[0]}")) if links else []


def _whereabouts(fields: list[Field]) -> list[Field]:
    """The slots that say where a row is, or else where it leads."""
    places = [field for field in fields if field.type == "choice" and "from" not in field.kinds]
    return [f for f in places if "area" in f.kinds] or [f for f in places if "to" in f.kinds]


def _counterpart(sentence: Sentence, field: Field, other: Domain) -> str:
    """The slot of another domain that holds the same thing."""
    suggested = (link.rpartition(".") for link in field.slot.suggest)
    fields = lexicon_of(other, sentence.setting.language).fields
    alike = [
        f
        for f in fields.values()
        if f.takes_wishes and f.answer_kind in (field.answer_kind, "place", "value")
    ]
    candidates = [
        *(slot for domain, _, slot in suggested if domain == other.name),
        *(f.name for f in alike if f.name == field.name),
        *(f.name for f in alike if f.kinds & field.kinds),
        *(f.name for f in _whereabouts(alike) if field.kinds & {"area", "to"}),
    ]
    return candidates[0] if candidates else ""


def _option(sentence: Sentence, span: Span) -> int:
    """Counting from 1, and 0 if the span picks nothing."""
    setting, words = sentence.setting, sentence.words
    if not (options := setting.options) or span.role not in ("want", "not", "ask"):
        return 0
    said = [word for word in setting.language.values.plain(span.text) if word[0].isdigit()]
    is_listed = setting.prompt.type == "list" and span.kind == "number" and len(words) < 4
    # To a list of rows, a bare "the 2nd" is no date.
    if setting.prompt.type == "list" and span.kind == "date" and said and said[0][:-1].isdecimal():
        is_bare = (
            words.are_ordinary(span.start, span.end - 1) and words.plain[span.start - 1] != "on"
        )
        is_listed = is_bare and said[0].endswith(".") and int(said[0][:-1]) <= len(options)
    if said and (span.kind == "option" or is_listed):
        number = said[0].rstrip(".")
        if said[0] != "1" or not words.tagged("option", span.start, span.end):
            return int(number) if number.isdecimal() and len(number) < 3 else 0
    order = sorted(range(len(options)), key=lambda n: [*options[n].values()])
    places = {"first": 0, "middle": len(options) // 2, "last": len(options) - 1}
    places = places if span.kind == "option" else {}
    if setting.prompt.type in ("refused", "select") and span.kind in ("option", "rank"):
        places |= {"earlier": order[0], "later": order[-1]}
    keys = words.tagged("option", span.start, span.end)
    return next((places[key] + 1 for key in keys if key in places), 0)


def _read_rank(sentence: Sentence, span: Span) -> None:
    """ "The cheapest" is a preference, and "cheaper" a bound that the row on offer sets."""
    setting, words = sentence.setting, sentence.words
    # In "the highest rating" the span may be the label alone, cut out of the tagger's own.
    ranks = (own for own in sentence.tagged.spans if own.kind == "rank" and span.slots("label"))
    start = next((own.start for own in ranks if own.start < span.start < own.end), span.start)
    extremes, relatives = (words.tagged(own, start, span.end) for own in ("extreme", "relative"))
    if not (extremes or relatives):
        return
    way, _, topic = (extremes or relatives)[0].partition(" ")
    fields = _ordered(sentence, span, topic)
    if not setting.can_compare:
        # With one row shown, "which is the cheapest?" asks for the cheapest.
        span.role = "want" if span.role == "ask" and span.kind == "rank" else span.role
        sentence.acts["compare"] = 0.0
    if (span.kind, span.role) == ("rank", "ask") or sentence.says("compare"):
        about = fields or [field for field in setting.fields.values() if topic in field.kinds]
        sentence.state(span, surely(*[Item(field.name) for field in about[:1]]), "compare")
    elif fields and extremes and span.role == "not":
        span.is_read = True
    elif fields and extremes:
        # The best price is the lowest.
        way = DIRECTIONS[0] if topic == "rating" and "price" in fields[0].kinds else way
        sentence.state(span, [((Item(f.name, way),), 1 / len(fields)) for f in fields], "prefer")
    elif fields and fields[0].takes_conditions and setting.row:
        value = fields[0].slot.canonical(setting.row[fields[0].name])
        sentence.state(span, surely(Item(fields[0].name, value, way)) if value else [], "inform")


def _ordered(sentence: Sentence, span: Span, topic: str) -> list[Field]:
    """The slots that a word about this topic, such as "price", may rank the rows by."""
    setting = sentence.setting
    ordered = [f for f in setting.fields.values() if f.slot.is_ordered and not f.detail]
    # A price range is ranked by its prices, so those are no rival to it.
    measured = {field.slot.numbers for field in ordered}
    fields = [field for field in ordered if topic in field.kinds and field.name not in measured]
    fields = sentence.labelled(span, fields) or sentence.labelled(span, ordered) or fields
    asked = [f for f in (fields if topic else fields or ordered) if f in setting.asked]
    leaving = [field for field in fields if "from" in field.kinds and field.type == "time"]
    # Rows that take place at some moment are ordered by day and time at once.
    at_once = [field for field in fields if field.slot in setting.domain.moment_slots[:1]]
    return asked or leaving or at_once or fields
