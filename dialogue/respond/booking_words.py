"""The text of a booking's acts: its questions, its review, its outcome, and notices about it."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import zip_longest

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.transactions import PLACEHOLDER
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.phrases.glossary import in_words
from nextact.dialogue.phrases.voice import Voice
from nextact.dialogue.respond.terms_words import (
    details_after_row,
    details_words,
    fact_sentences,
    row_words,
    terms_row_words,
)
from nextact.dialogue.respond.transactions import is_another
from nextact.dialogue.state.acts import Item
from nextact.dialogue.state.draft import CHANGE_OR_ANOTHER
from nextact.dialogue.state.ledger import CHANGE, MAKE, Ledger, Result, Terms
from nextact.dialogue.state.memory import Utterance
from nextact.dialogue.state.record import Turn

_CLASHES = {"not_before": "clash_before", "not_after": "clash_after"}
_MAX_SPOKEN_VALUES = 8
_PLAIN_NOTICES = (
    "kept", "already_booked", "trying_again", "no_keys", "nothing_to_compare", "one_at_a_time",
    "too_many", "next_line", "cancelled", "nothing_booked_now",
)  # fmt: skip


def booking_words(turn: Turn, said: Utterance, voice: Voice, choices: Sequence[str] = ()) -> str:
    (kind, items), is_last = said.act, said is turn.said
    domain = turn.understood.domains.get(said.subtask or "")
    if kind == "call":
        sentences = [voice.say("call")]
    elif kind in ("refused", "failed"):
        sentences = _setback(turn, said, voice, is_last)
    elif kind in ("completed", "cancelled"):
        sentences = _outcome(turn, said, voice) + [voice.say("anything_else")] * is_last
    elif domain is None:
        sentences = []
    elif kind == "answer":
        sentences = fact_sentences(voice, items)
    elif kind == "notice":
        sentences = [_notice(turn, domain, voice, {slot: v or "" for slot, v, _ in items})]
    elif kind == "review" and turn.review:
        is_new = not any(Item("about", "already_booked") in each.act.items for each in turn.first)
        another = [voice.say("review_another")] * (is_another(turn.review, turn.state) and is_new)
        sentences = [*another, _review(voice, domain, turn.review, turn.state.ledger)]
    else:
        sentences = [_question(turn, domain, voice, choices)]
    return " ".join(filter(None, sentences))


def _outcome(turn: Turn, said: Utterance, voice: Voice) -> list[str]:
    call = turn.understood.answered
    if said.act.type == "completed":
        kind, name = (call.terms.kind, call.terms.transaction) if call else (MAKE, "")
        return success_sentences(voice, kind, name, said.act.items)
    if said.act.items or (call is not None and not turn.understood.dropped):
        return [voice.say("cancelled")]
    return [voice.say("dropped"), _nothing_booked(turn, voice)]


def success_sentences(
    voice: Voice, kind: str, transaction: str, facts: Sequence[Item]
) -> list[str]:
    """That a booking was made or changed, with what the backend said of it."""
    if kind != MAKE:
        key = "changed"
    else:
        books = any(map(voice.glossary.verb, in_words(transaction).split()))
        key = "completed" if books else "completed_other"
    return [voice.say(key), *fact_sentences(voice, facts)]


def refusal_sentence(voice: Voice, result: Result | None) -> str:
    reason = result.reason.strip().rstrip(".!") if result else ""
    return voice.say("refused_because" if reason else "refused", reason=reason)


def _nothing_booked(turn: Turn, voice: Voice, key: str = "nothing_booked") -> str:
    """It must not sound as if an earlier booking were gone."""
    return voice.say("nothing_more_booked" if turn.state.ledger.bookings else key)


def _action(voice: Voice, transaction: str, name: str | None, values: Mapping[str, str]) -> str:
    """What follows "Shall I": "book a table at Lotus Leaf", or "book a taxi"."""
    label, known = voice.glossary.actions.get(transaction), voice.glossary.verb(transaction)
    if label and "{" in label:
        terms = {slot: voice.glossary.term(slot) for slot in PLACEHOLDER.findall(label)}
        words = {
            slot: voice.value(term, values[slot])
            if values.get(slot)
            else voice.part("value_any", label=term.label)
            for slot, term in terms.items()
        }
        words[NAME] = name or voice.part("the_noun")
        label = PLACEHOLDER.sub(lambda found: words[found[1]], label)
        if NAME in terms or not name:
            return label
        return voice.part("action_with_row", action=label, name=name)
    verb = label or known or in_words(transaction)
    if name:
        return voice.part("action_on_row", verb=verb, name=name)
    if " " in verb:
        return verb
    return voice.part("action_on_noun" if label or known else "action_unknown", verb=verb)


def row_acknowledged(voice: Voice, domain: Domain, name: str) -> str:
    """To a user who has named a row, and has not said what they want with it."""
    actions = [_action(voice, transaction, name, {}) for transaction in domain.transactions]
    if not actions:
        return voice.say("ask_about_row", name=name)
    return voice.say("act_on_row", actions=voice.one_of(actions))


def _review(voice: Voice, domain: Domain, terms: Terms, ledger: Ledger) -> str:
    # What the transaction's label says is not said a second time.
    label = voice.glossary.actions.get(terms.transaction, "") if terms.kind == MAKE else ""
    values = {**(terms.row or {}), **terms.details}
    in_label = {slot: values.get(slot, "") for slot in PLACEHOLDER.findall(label) if slot != NAME}
    name = terms_row_words(voice, domain, terms, in_label) if terms.row else None
    details = details_after_row(
        voice, {s: v for s, v in terms.details.items() if s not in in_label}
    )
    if terms.kind == MAKE:
        action = _action(voice, terms.transaction, name, in_label)
        return voice.say("review", action=action, details=details)
    booked = ledger.booking(terms.previous)
    stays = booked is not None and booked.terms.is_for(terms.row, domain)
    is_a_move = terms.kind == CHANGE and name and not (stays and details)
    key = "review_move" if is_a_move else f"review_{terms.kind}"
    return voice.say(key, name=name or voice.part("the_noun"), details=details)


def _question(turn: Turn, domain: Domain, voice: Voice, choices: Sequence[str]) -> str:
    if turn.said.act == CHANGE_OR_ANOTHER:
        return voice.say("change_or_another")
    (kind, items), glossary = turn.said.act, voice.glossary
    term, values = glossary.term(items[0].slot), [item.value or "" for item in items]
    if kind == "request" and (len(items) == 1 or _asks_for_two(turn, domain)):
        return voice.question([item.slot for item in items], choices)
    if kind == "request":
        labels = [voice.part("the_label", label=glossary.term(item.slot).label) for item in items]
        return voice.say("what_to_change", labels=voice.one_of(labels))
    if term.slot.name not in domain.details:
        name = turn.state.subtasks[domain.name].history.last_name
        actions = [_action(voice, transaction, name, {}) for transaction in values]
        return voice.say("which_transaction", actions=voice.one_of(actions))
    if kind == "confirm" and len({item.slot for item in items}) == 2:
        terms = [(glossary.term(slot), value or "") for slot, value, _ in items]
        say = partial(voice.say, "detail_confirm_value")
        return voice.both(*[say(label=own.label, values=voice.value(own, v)) for own, v in terms])
    phrases = [phrase for value in values if (phrase := voice.own_phrase(term, value))]
    if len(phrases) == len(values):
        return voice.say(f"detail_{kind}", details=voice.one_of(phrases))
    spoken = voice.one_of([voice.value(term, value) for value in values])
    return voice.say("detail_confirm_value", label=term.label, values=spoken)


def _asks_for_two(turn: Turn, domain: Domain) -> bool:
    """A request for several details that have values already asks which of them to change."""
    items, subtask = turn.said.act.items, turn.state.subtasks[domain.name]
    is_new = not any(subtask.heard(item.slot) for item in items)
    return bool(turn.state.echo) and len(items) == 2 and is_new


def _setback(turn: Turn, said: Utterance, voice: Voice, is_last: bool) -> list[str]:
    """A call was refused or has failed: that, what still stands, and what the user can do now."""
    subtask = turn.state.subtasks.get(said.subtask or "")
    draft = subtask.draft if subtask else None
    # A cancellation that was refused leaves no draft, and the user may ask to hear it again.
    latest = next(reversed(turn.state.ledger.calls.values()), None)
    call = turn.understood.answered or (draft.setback if draft else latest)
    result = call.result if call else None
    is_amendment = call is not None and call.terms.previous is not None
    stands = voice.say("kept") if is_amendment else _nothing_booked(turn, voice)
    if said.act.type == "failed":
        return [voice.say("failed"), stands] + [voice.say("try_again")] * is_last
    sentences = [refusal_sentence(voice, result), stands]
    if is_last and result and result.alternatives and said.subtask:
        domain, options = turn.understood.domains[said.subtask or ""], []
        for details, row in zip_longest(result.alternatives, result.rows):
            parts = (row_words(voice, domain, row) if row else "", details_words(voice, details))
            options.append(" ".join(filter(None, parts)))
        key = "alternative_rows" if result.rows else "alternatives"
        sentences.append(voice.say(key, len(options), options=voice.one_of(options)))
    elif is_last:
        sentences.append(voice.say("change_something" if draft else "anything_else"))
    return sentences


def _notice(turn: Turn, domain: Domain, voice: Voice, said: Mapping[str, str]) -> str:
    about = said["about"]
    if about == "nothing_booked":
        return _nothing_booked(turn, voice, "nothing_booked_yet")
    if about in _PLAIN_NOTICES:
        return voice.say(about)
    if about == "not_found":
        return voice.say(f"not_found_{said['kind']}")
    if about == "not_allowed":
        return voice.say(f"cannot_{said['kind']}")
    if about == "too_small":
        most = voice.value(voice.glossary.term(said["slot"]), said["holds"])
        return voice.say("too_small", name=said["name"], value=most)
    if about == "closed":
        return _closed(domain, voice, said)
    term = voice.glossary.term(said["detail"])
    if about == "not_known":
        return voice.say("booking_fact_unknown", label=term.label)
    if about == "invalid" and said["reason"] == "past":
        return voice.say("invalid_past_time" if term.slot.type == "time" else "invalid_past")
    if about == "invalid":
        return _invalid(domain, voice, said["detail"], said["reason"])
    name, _, slot = said["link"].rpartition(".")
    other = Voice(turn.understood.domains[name], voice.locale, voice.today)
    linked = other.glossary.term(slot)
    return voice.say(
        _CLASHES[said["kind"]] if about == "clash" else "link_moved",
        label=term.label,
        value=voice.value(term, said["value"]),
        other_noun=other.glossary.noun,
        other_label=linked.label,
        other_value=other.value(linked, said["linked"]),
    )


def _closed(domain: Domain, voice: Voice, said: Mapping[str, str]) -> str:
    week = next((each for each in domain.weeks if each.slot.name == said.get("slot")), None)
    if not (week and week.open_days(said["days"])):
        return voice.say("nomatch_withheld", name=said["name"])
    term = voice.glossary.terms[week.slot.name]
    days = voice.all_of([voice.value(term, day) for day in week.parts(said["days"])])
    key = "closed_on" if week.lists_days_off else "open_only_on"
    return voice.say(key, name=said["name"], days=days)


def _invalid(domain: Domain, voice: Voice, name: str, reason: str) -> str:
    detail, term = domain.details[name], voice.glossary.term(name)
    values = {"least": detail.min or "", "most": detail.max or ""}
    values = {key: voice.value(term, value) for key, value in values.items()}
    if reason == "range" and not (detail.min and detail.max):
        is_moment = detail.type in ("date", "time")
        keys = ("too_late", "too_early") if is_moment else ("too_high", "too_low")
        reason = keys[detail.min is not None]
    elif reason == "type" and len(detail.values) > _MAX_SPOKEN_VALUES:
        reason = "unlisted"
    elif reason == "type":
        reason = detail.taken_as
        values["values"] = voice.one_of([voice.value(term, each) for each in detail.values])
    return voice.say(f"invalid_{reason}", 0, label=term.label, **values)
