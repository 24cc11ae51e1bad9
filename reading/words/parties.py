"""Reads how many people a booking or a search is for."""

from nextact.dialogue.domain.parsers.counts import Party, read_party
from nextact.dialogue.state.acts import Item
from nextact.reading.words.ages import ages_in
from nextact.reading.words.guesses import Rivals, surely
from nextact.reading.words.language import words_of
from nextact.reading.words.mentions import BREAKS
from nextact.reading.words.sentence import Sentence
from nextact.reading.words.spans import Span


def read_parties(sentence: Sentence) -> None:
    locale = sentence.setting.language.locale
    _read_party_with_ages(sentence)
    _set_part_aside(sentence)
    wanted = [span for span in sentence.open("people") if span.role == "want"]
    # "Two adults" and "a child" are one party, but "five or six" is not.
    if wanted[1:] and read_party(
        whole := sentence.words.said(wanted[0].start, wanted[-1].end), locale
    ):
        wanted[0].end, wanted[0].text = wanted[-1].end, whole
        sentence.spans = [span for span in sentence.spans if span not in wanted[1:]]
    for span in sentence.open("people"):
        texts = sentence.tagged.texts_around(span, sentence.spans)
        if party := next(filter(None, (read_party(text, locale) for text in texts)), None):
            sentence.state(span, _placed(sentence, span, party))


def _read_party_with_ages(sentence: Sentence) -> None:
    """An age is no party size, so the party is counted with its ages left out."""
    words, setting = sentence.words, sentence.setting
    wanted = [span for span in sentence.open("people") if span.role == "want"]
    if not wanted or not (ages := [*ages_in(sentence, wanted[0].start)]):
        return
    takes_an_age = any("age" in words_of(field.name) for field in setting.of_type("number"))
    for span in sentence.open("people", *["number"] * (not takes_an_age)):
        if any(age.start <= span.start and span.end <= age.end for age in ages):
            span.role = "aside"
    if not (wanted := [span for span in wanted if span.is_meant]):
        return
    first, last = wanted[0], wanted[-1]
    said = dict(enumerate(words.typed))
    for start, end, noun in ages:
        said |= dict.fromkeys(range(start, end), "") | {start: noun}
    # The noun of "two under 12s" may stand just outside the span.
    end = last.end + any(age.start == last.end for age in ages)
    text = " ".join(said[place] for place in range(first.start, end))
    if party := read_party(text, setting.language.locale):
        first.end, first.text = last.end, words.said(first.start, last.end)
        first.probability = max(span.probability for span in wanted)
        sentence.spans = [span for span in sentence.spans if span not in wanted[1:]]
        sentence.state(first, _placed(sentence, first, party))


def _set_part_aside(sentence: Sentence) -> None:
    """In "six, two in wheelchairs" and "six, two vegetarians", the two are among the six."""
    words, spans, values = sentence.words, sentence.spans, sentence.words.language.values
    for whole in list(sentence.open("people")):
        place = whole.end + 1
        if place + 1 >= len(words) or words.plain[whole.end] != "," or whole.role != "want":
            continue
        part = next((span for span in spans if span.start == place), None)
        end = part.end if part else place + 1
        counted = values.counts.rewritten(values.plain(words.said(place, end)))
        # Before an unknown word, as in "four adults, two bairns", they may be more people.
        is_known = end > place + 1 or any(span.start == end and span.meanings for span in spans)
        goes_on = end < len(words) and words.plain[end] not in BREAKS
        is_described = goes_on and (is_known or words.are_ordinary(end, end + 1))
        is_party = not part or (part.kind, part.role) == ("people", "want")
        if is_party and is_described and len(counted) == 1 and counted[0].isdecimal():
            sentence.spans = [span for span in spans if span is not part]
            sentence.spans.append(Span(place, end, words.said(place, end), "extra"))


def _placed(sentence: Sentence, span: Span, party: Party) -> Rivals:
    setting, size = sentence.setting, party.size
    if not (fields := sentence.likeliest(span, setting.of_kind("people"))):
        return []
    field, children = fields[0][0], setting.of_kind("children")
    before = sentence.words.plain[max(span.start - 2, 0) : span.start]
    if party.is_shift or (setting.is_correcting and setting.language.adding.intersection(before)):
        if field.name not in setting.details:
            return []
        size += int(setting.details[field.name])
    op = span.op if field.is_searched else "="
    if children and party.children:
        adults = field.items([(op, str(size - party.children))])
        return surely(*adults, Item(children[0].name, str(party.children)))
    return surely(*field.items([(op, str(size))]))
