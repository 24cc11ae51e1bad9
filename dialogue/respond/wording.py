"""The text of every system act. The sentences themselves are in the locales and domain files."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.live import is_unnamed
from nextact.dialogue.domain.spelling import NOT_AVAILABLE
from nextact.dialogue.domain.wishes import DONTCARE, NAME, Condition, Order, Wish
from nextact.dialogue.phrases.glossary import glossary_of, locale_of
from nextact.dialogue.phrases.voice import Voice, is_feature
from nextact.dialogue.respond.booking_words import booking_words, row_acknowledged
from nextact.dialogue.respond.desk_words import desk_words
from nextact.dialogue.respond.terms_words import detail_phrases, row_with, row_words
from nextact.dialogue.state.acts import BOOKING_TYPES, NULL, Act, Item
from nextact.dialogue.state.conditions import order_in, wishes_in
from nextact.dialogue.state.draft import is_about_booking
from nextact.dialogue.state.inputs import Tracked
from nextact.dialogue.state.ledger import LOOKUP, MAKE
from nextact.dialogue.state.memory import Utterance, rows_of
from nextact.dialogue.state.record import Turn
from nextact.dialogue.state.relaxing import relaxation_of
from nextact.dialogue.state.view import View

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_QUESTIONS = ("request", "confirm", "select", "review")
_NEED_NO_ANSWER = ("bye", "handoff", "call", "wait")
_HANDOFF_SENTENCES = {
    "asked": "handoff_asked",
    "backend": "handoff_backend",
    "unanswered": "handoff_unanswered",
    "topic": "handoff_topic",
    "not_found": "handoff_topic",
}
# As many as a listener can keep in mind.
_MAX_SPOKEN_CHOICES, _MAX_QUOTED_WORDS = 4, 12


def words_for(turn: Turn, choices: Sequence[str] = ()) -> str:
    """All that the turn says, in one language. `choices` are the answers left to its question."""
    first, said = turn.first, turn.said
    locale = locale_of(turn.state, turn.understood.domains, said.subtask)
    # A plea to spell is the one earlier act that is said last.
    earlier = [each for each in first if each.act.type != "spell"]
    sentences = [_earlier_words(turn, each, _voice(turn, each, locale)) for each in earlier]
    voice, repeats = _voice(turn, said, locale), _repeats(turn, said)
    if said.act.type not in _NEED_NO_ANSWER and (repeats or turn.understood.given.reading):
        sentences.insert(0, _opening(turn, voice, repeats, has_news=bool(sentences)))
    if turn.state.inquiries and not earlier and _begins_a_find(turn):
        sentences.append(voice.say("finding"))
    voice.repeats = repeats
    few = choices if 1 < len(choices) <= _MAX_SPOKEN_CHOICES else ()
    sentences.append(_last_words(turn, voice, few))
    if len(earlier) < len(first):
        sentences.append(_plea_to_spell(turn.understood.domains[said.subtask or ""], said, voice))
    return without_control_characters(" ".join(filter(None, sentences)))


def _opening(turn: Turn, voice: Voice, repeats: int, has_news: bool) -> str:
    """What the reply begins with if words went unread, or if it asks the same again."""
    if unread := _unread_words(turn):
        # Otherwise the user would take the reply to go by those words too.
        return voice.say("unused", words=unread)
    if turn.understood.given.interrupted and turn.review and repeats:
        return voice.say("again_interrupted")
    if repeats and turn.said.act.type in _QUESTIONS and not has_news:
        voice.repeats = repeats - 1
        return voice.say(_why_again(turn))
    return voice.say("unheard") if _was_unheard(turn) else ""


def _begins_a_find(turn: Turn) -> bool:
    """Whether the reply asks for the first key to an earlier booking."""
    inquiry, before = turn.state.inquiries[-1], turn.understood.state.last.act
    if turn.decision.rule != "ask_for_a_key" or inquiry.purpose in (MAKE, LOOKUP):
        return False
    keys = inquiry.key_names(turn.understood.domains[inquiry.domain])
    return before.type not in ("call", "wait") and keys.isdisjoint(i.slot for i in before.items)


def without_control_characters(text: str) -> str:
    """Values come from callers and from tables, and the text goes to terminals and to speech."""
    return _CONTROL.sub(" ", text)


def _voice(turn: Turn, said: Utterance, locale: str) -> Voice:
    """An act about no domain is worded by the running one, or by the only one."""
    state, domains = turn.state, turn.understood.domains
    name = said.subtask or state.running
    if name is None and len(offered := state.subtasks or domains) == 1:
        name = next(iter(offered))
    domain = domains[name] if name and name in domains else None
    if domain and domain.is_text:
        # Its tracker reads one language, and the system's words too.
        locale = domain.locale
    return Voice(domain, locale, turn.understood.today)


def _repeats(turn: Turn, said: Utterance) -> int:
    """How often running this was said before. Whoever asks for a repeat gets the same words."""
    if said.act.type == "call" and turn.call:
        return max(turn.state.turns - 1 - turn.call.turn, 0)
    if not turn.state.stuck or turn.decision.rule == "repeat":
        return 0
    domain = turn.understood.domains.get(said.subtask or "")
    return 0 if domain and domain.is_text else turn.state.stuck


def _why_again(turn: Turn) -> str:
    understood = turn.understood
    if understood.is_silent:
        return "again_silence"
    is_unheard = any(each["code"] == "not_understood" for each in understood.warnings.found)
    return "again_unheard" if is_unheard else "again"


def _unread_words(turn: Turn) -> str:
    """The first words that might matter and were not read. A long stretch is cut short."""
    found = (each for each in turn.understood.warnings.found if each["code"] == "partly_understood")
    return " ".join(next(found, {}).get("value", "").split()[:_MAX_QUOTED_WORDS])


def _was_unheard(turn: Turn) -> bool:
    """Whether there were words, of which the reader made nothing at all."""
    understood, reading = turn.understood, turn.understood.given.reading
    if reading is None or isinstance(reading.evidence, Tracked) or understood.is_silent:
        return False
    return all(act == NULL for guess in reading.evidence for act in guess.acts)


def _earlier_words(turn: Turn, said: Utterance, voice: Voice) -> str:
    """Of an act that comes before the reply's last."""
    if words := desk_words(turn, said, voice):
        return words
    if said.act.type == "nomatch":
        return voice.say("gone", name=said.act.items[1].value or "")
    if said.act.type == "echo":
        return _echo(voice, turn.understood.domains[said.subtask or ""], said.act.items)
    if said.act.type == "answer" and said.row is not None:
        return _words(voice, turn.understood.domains[said.subtask or ""], said)
    return booking_words(turn, said, voice)


def _echo(voice: Voice, domain: Domain, items: Sequence[Item]) -> str:
    wishes = [item for item in items if item.slot in domain.slots]
    details = {slot: value or "" for slot, value, _ in items if slot not in domain.slots}
    phrased, others = detail_phrases(voice, details)
    parts = [voice.wishes(wishes) if wishes else "", phrased, *others]
    return voice.say("echo", heard=voice.all_of([part for part in parts if part]))


def _plea_to_spell(domain: Domain, request: Utterance, voice: Voice) -> str:
    name = request.act.items[0].slot
    is_phone = name in domain.details and domain.details[name].type == "phone"
    has_digits = is_phone or domain.all_slots[name].is_ordered
    return voice.say("spell_digits" if has_digits else "spell_letters")


def _last_words(turn: Turn, voice: Voice, choices: Sequence[str]) -> str:
    """Of the reply's last act, which is the one that awaits the user."""
    said, kind = turn.said, turn.said.act.type
    domain = turn.understood.domains[said.subtask] if said.subtask else None
    if turn.handoff_reason:
        return voice.say(_HANDOFF_SENTENCES.get(turn.handoff_reason, "handoff"))
    if (turn.understood.bookings or turn.state.is_aside) and (own := desk_words(turn, said, voice)):
        return own
    if kind in BOOKING_TYPES or (domain and is_about_booking(said.act, domain)):
        return booking_words(turn, said, voice, choices)
    if kind in ("wait", "bye"):
        return voice.say(kind)
    if kind == "hello" and len(turn.state.subtasks) == 1:
        return _greeting(voice)
    if domain is None or kind == "hello":
        return voice.say("hello" if kind == "hello" else "invitation", topics=_topics(turn, voice))
    if kind == "reqmore" and len(turn.state.subtasks) > 1:
        return voice.say("anything_else_about")
    if kind == "list":
        return _list(voice, turn.decision.situation.view(domain.name), said)
    subtask = turn.state.subtasks[domain.name]
    if kind == "nomore" and subtask.rows and subtask.rows.more:
        return voice.say("nomore_in_sight", wanted=voice.wanted(said.act.items))
    if subtask.draft and subtask.draft.moves and _asks_for_the_day(domain, said.act):
        return voice.say("request_new_day")
    is_bare = kind == "answer" and len(said.act.items) == 1 and not domain.is_live
    if is_bare and NAME not in turn.decision.situation.view(domain.name).requested:
        return row_acknowledged(voice, domain, said.act.items[0].value or "")
    words = _words(voice, domain, said, choices)
    if kind == "offer" and (order := (view := turn.decision.situation.view(domain.name)).order):
        # So that a preference that was misheard can be noticed.
        is_best = said.row == next(domain.catalogue.ordered(view.matches, order), None)
        if is_best and domain.catalogue.cell_value(said.row or 0, order.slot):
            words += " " + voice.say("offer_best", extreme=voice.extreme(order))
    return words


def _asks_for_the_day(domain: Domain, act: Act) -> bool:
    return any(act == Act("request", (Item(day.name),)) for day in domain.moment_slots[:1])


def greeting(domain: Domain) -> str:
    return _greeting(Voice(domain, domain.locale))


def _greeting(voice: Voice) -> str:
    return voice.glossary.greeting or voice.say("hello", topics=voice.glossary.plural)


def _topics(turn: Turn, voice: Voice) -> str:
    """Each domain's plural, unless that would not tell it from another."""
    subtasks, domains = turn.state.subtasks, turn.understood.domains
    names = [name for name, subtask in subtasks.items() if not subtask.closed]
    plurals = [domain.plural for domain in domains.values()]
    return voice.all_of(
        [
            own.name if plurals.count(own.plural) > 1 else glossary_of(own, voice.locale).plural
            for own in map(domains.__getitem__, names or subtasks or turn.decision.invited_to)
        ]
    )


def words_in(domain: Domain, said: Utterance) -> str:
    """The text of an act about one domain, in that domain's own language."""
    return _words(Voice(domain, domain.locale), domain, said)


def _words(voice: Voice, domain: Domain, said: Utterance, choices: Sequence[str] = ()) -> str:
    kind, items = said.act
    if said.text:
        return said.text
    if kind == "reqmore":
        return voice.say("anything_else")
    if kind == "request" and items:
        asked = items if len(items) == 2 and not domain.is_text else items[:1]
        return voice.question([item.slot or NAME for item in asked], choices)
    if said.row is not None and (domain.is_live or is_unnamed(domain.catalogue.rows[said.row])):
        return _about_a_live_row(voice, domain, said.act, domain.catalogue.rows[said.row])
    if not items or kind not in _WORDERS:
        return voice.say("tell_me_more")
    return _WORDERS[kind](voice, domain, items)


def _about_a_live_row(voice: Voice, domain: Domain, act: Act, row: Mapping[str, str]) -> str:
    """Its name may be an id, or be shared by many, so an offer describes it."""
    kind, (name, *items) = act
    if kind == "offer":
        name = Item(NAME, row_words(voice, domain, row))
        return _offer(voice, domain, [name, *(i for i in items if i.slot in domain.info_slots)])
    return _answer(
        voice, domain, [Item(NAME, voice.part("the_noun")) if is_unnamed(row) else name, *items]
    )


def _confirm(voice: Voice, domain: Domain, items: Sequence[Item]) -> str:
    if len(items) == 1 and items[0].value == DONTCARE and items[0].slot:
        return voice.say("confirm_any", label=voice.glossary.terms[items[0].slot].label)
    if len(items) == 1 and items[0].slot == NAME:
        return voice.say("confirm_name", name=items[0].value or "")
    order = order_in(items[0], domain)
    return voice.say("confirm", wishes=voice.extreme(order) if order else voice.wishes(items))


def _select(voice: Voice, domain: Domain, items: Sequence[Item]) -> str:
    names = [value for slot, value, _ in items if slot == NAME and value]
    return voice.say("select", wishes=voice.one_of(names or voice.phrases(items)))


def _offer(voice: Voice, domain: Domain, items: Sequence[Item]) -> str:
    features, facts, statements = [], [], []
    runs_on, others = voice.running_on(items[1:])
    for slot, value, _ in voice.lacks_last(others):
        term, value = voice.glossary.terms[slot], value or DONTCARE
        if value in (NOT_AVAILABLE, items[0].value):
            continue
        if value != DONTCARE and (own := voice.statement(term, items[0].value or "", value)):
            statements.append(own)
        elif value == DONTCARE or is_feature(term, value):
            features.append(voice.phrase(term, value))
        else:
            facts.append(voice.part("offer_fact", label=term.label, value=voice.value(term, value)))
    sentences = [
        voice.say("offer", name=f"{items[0].value}{runs_on}"),
        voice.say("offer_has", features=voice.all_of(features)) if features else "",
        voice.say("offer_facts", facts=voice.all_of(facts)) if facts else "",
        *statements,
    ]
    return " ".join(filter(None, sentences))


def _answer(voice: Voice, domain: Domain, items: Sequence[Item]) -> str:
    name = items[0].value or ""
    sentences = [
        voice.fact(name, slot, [item.value or "" for item in own], domain.is_text or not place)
        for place, (slot, own) in enumerate(groupby(items[1:], lambda item: item.slot))
    ]
    return " ".join(sentences) or voice.say("named", name=name)


def _nomatch(voice: Voice, domain: Domain, items: Sequence[Item]) -> str:
    for name in (value or "" for slot, value, _ in items[1:] if slot == NAME):
        is_withheld = domain.name_slot.vocabulary and domain.name_slot.vocabulary.find(name)
        return voice.say("nomatch_withheld" if is_withheld else "nomatch_name", name=name)
    slots, nearest = relaxation_of(domain, items)
    sentences = [voice.say("nomatch", wanted=voice.wanted(items))]
    if labels := [voice.glossary.terms[slot].label for slot in slots if slot not in nearest]:
        changes = [voice.part("relax_slot", label=label) for label in labels]
        changes += voice.phrases([Item(*pair) for pair in nearest.items()])
        sentences.append(voice.say("relax", changes=voice.all_of(changes)))
    elif nearest:
        wishes = wishes_in(items)
        facts = [_nearest(voice, slot, wishes[slot], value) for slot, value in nearest.items()]
        sentences.append(voice.say("relax_nearest", facts=voice.all_of(facts)))
    elif domain.is_live:
        # The backend may well have rows for other wishes.
        sentences.append(voice.say("change_something"))
    return " ".join(sentences)


def _nearest(voice: Voice, slot: str, wish: Wish, value: str) -> str:
    slot = voice.glossary.terms[slot].slot.numbers or slot
    term = voice.glossary.terms[slot]
    value = voice.value(term, value)
    if not isinstance(wish, Condition) or (wish.lower and wish.upper):
        return voice.part("nearest", label=term.label, value=value)
    extreme = voice.extreme(Order(slot, descending=wish.lower is not None))
    return voice.part("nearest_extreme", extreme=extreme, label=term.label, value=value)


def _list(voice: Voice, view: View, said: Utterance) -> str:
    """Each name comes with what the rows are ordered by, and with what tells them apart."""
    domain, rows = view.domain, view.domain.catalogue.rows
    shown = rows_of(domain, said.keys)
    order = view.order or domain.rules.order
    slots = [order.slot] if order and order.slot in domain.slots else []
    for slot in domain.search_slots:
        told_apart = len({tuple(rows[row][s] for s in (NAME, *slots)) for row in shown})
        if not (slots and told_apart == len(shown)) and len({rows[r][slot] for r in shown}) > 1:
            slots = list(dict.fromkeys([*slots, slot]))
    options = [_option(voice, domain, row, slots) for row in shown]
    count = view.matches.bit_count()
    if view.subtask.rows and view.subtask.rows.more:
        return voice.say("list_of_more", options=voice.all_of(options))
    key = "list_of_some" if count != len(shown) else "list" if count > 1 else "list_of_one"
    return voice.say(key, count, options=voice.all_of(options))


def _option(voice: Voice, domain: Domain, row: int, slots: Sequence[str]) -> str:
    catalogue = domain.catalogue
    if domain.is_live:
        return row_words(voice, domain, catalogue.rows[row])
    facts = [Item(slot, catalogue.spoken_values(row, slot)[0]) for slot in slots if slot != NAME]
    return row_with(
        voice, domain, catalogue.rows[row], [f for f in facts if f.value != NOT_AVAILABLE]
    )


def _nomore(voice: Voice, domain: Domain, items: Sequence[Item]) -> str:
    names = voice.all_of([value or "" for slot, value, op in items if slot == NAME and op == "!="])
    if domain.is_live:
        return voice.say("nomore_known", wanted=voice.wanted(items))
    return voice.say("nomore", names=names, wanted=voice.wanted(items))


_WORDERS = {
    "confirm": _confirm,
    "select": _select,
    "offer": _offer,
    "answer": _answer,
    "nomatch": _nomatch,
    "nomore": _nomore,
}
