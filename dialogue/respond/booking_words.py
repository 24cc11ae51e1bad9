"""Plain English for a booking's acts."""

from collections.abc import Mapping, Sequence

from nextact.dialogue.domain.domain import Domain, Domains, Slot
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.respond.transactions import is_another
from nextact.dialogue.state.acts import Item
from nextact.dialogue.state.bookings import MAKE, Call, Terms
from nextact.dialogue.state.memory import Utterance
from nextact.dialogue.state.phrasing import fill, listed, quantity
from nextact.dialogue.state.record import Turn

_ANYTHING_ELSE = "Is there anything else that I can help you with?"
_NOTICES = {
    "kept": "Your booking stays as it was.",
    "nothing_booked": "Nothing is booked yet.",
    "already_booked": "You have that booking already, so this would be another.",
}
_KINDS_OF_VALUE = {
    "integer": "a whole number", "number": "a number", "date": "a date", "time": "a time",
    "phone": "a phone number", "email": "an email address", "text": "some words",
}  # fmt: skip


def booking_words(turn: Turn, said: Utterance) -> str:
    (kind, items), is_last = said.act, said is turn.said
    domain = turn.understood.domains.get(said.subtask or "")
    more = f" {_ANYTHING_ELSE}" * is_last
    if kind == "call":
        return "One moment, please."
    if kind in ("refused", "failed"):
        return _setback(turn, said, domain, is_last)
    if kind == "cancelled":
        has_another = turn.state.ledger.latest_in(said.subtask or "") is not None
        dropped = "Nothing more is booked." if has_another else "Nothing is booked."
        is_done = turn.understood.answered is not None and not turn.understood.dropped
        return (
            "That booking is cancelled." if items or is_done else f"All right. {dropped}"
        ) + more
    if kind == "completed":
        call = turn.understood.answered
        done = "That is changed." if call and call.terms.kind != MAKE else "That is booked."
        return " ".join([done, *_facts(domain, items)]) + more
    if domain is None:
        return ""
    if kind == "answer":
        return " ".join(_facts(domain, items))
    if kind == "notice":
        return _notice(domain, turn.understood.domains, {s: v or "" for s, v, _ in items})
    if kind == "review" and turn.review:
        return _review(domain, turn.review, is_another(turn.review, turn.state))
    return _question(domain, kind, items)


def _slot(domain: Domain | None, name: str) -> Slot:
    """A backend may give facts that the domain does not list."""
    return (domain and domain.all_slots.get(name)) or Slot(name, name.replace("_", " "))


def _facts(domain: Domain | None, items: Sequence[Item]) -> list[str]:
    slots = [(_slot(domain, name), value or "") for name, value, _ in items]
    return [f"The {slot.label} is {quantity(slot, value)}." for slot, value in slots]


def _detail(domain: Domain | None, name: str, value: str) -> str:
    slot = _slot(domain, name)
    spoken = quantity(slot, value)
    return fill(slot.phrase, spoken) if slot.phrase else f"with {spoken} as the {slot.label}"


def _details(domain: Domain | None, details: Mapping[str, str]) -> str:
    return ", ".join(_detail(domain, *pair) for pair in details.items())


def _doing(domain: Domain, transaction: str) -> str:
    return domain.transactions[transaction].label or transaction.replace("_", " ")


def _review(domain: Domain, terms: Terms, another: bool) -> str:
    what = terms.row[NAME] if terms.row else f"the {domain.noun}"
    details = _details(domain, terms.details)
    if terms.kind == MAKE:
        opening = "This would be another booking. " * another
        text = f"{opening}Shall I {_doing(domain, terms.transaction)} {what} {details}"
    elif terms.kind == "change":
        text = f"Shall I change your booking, so that it is {what} {details}"
    else:
        text = f"Shall I cancel your booking of {what} {details}"
    return f"{text.rstrip()}?"


def _question(domain: Domain, kind: str, items: Sequence[Item]) -> str:
    slot = _slot(domain, items[0].slot)
    if kind == "request" and len(items) > 1:
        labels = [f"the {_slot(domain, item.slot).label}" for item in items]
        return f"What should I change: {listed(labels, 'or')}?"
    if kind == "request":
        return slot.question or f"What is the {slot.label}?"
    if slot.name not in domain.details:
        doing = [_doing(domain, value or "") for _, value, _ in items]
        return f"Would you like me to {listed(doing, 'or')}?"
    return f"Is that {listed([_detail(domain, slot.name, v or '') for _, v, _ in items], 'or')}?"


def _setback(turn: Turn, said: Utterance, domain: Domain | None, is_last: bool) -> str:
    subtask = turn.state.subtasks.get(said.subtask or "")
    draft = subtask.draft if subtask else None
    call: Call | None = turn.understood.answered or (draft.setback if draft else None)
    result = call.result if call else None
    reason = f" {result.reason.rstrip('.')}." if result and result.reason else ""
    stands = _NOTICES["kept"] if call and call.terms.kind != MAKE else "Nothing is booked."
    if said.act.type == "failed":
        return f"Sorry, that did not go through. {stands}" + " Shall I try again?" * is_last
    text = f"Sorry, that is not possible.{reason} {stands}"
    if not is_last:
        return text
    if result and result.alternatives:
        options = listed([_details(domain, each) for each in result.alternatives], "or")
        question = "Would that do?" if len(result.alternatives) == 1 else "Which would you like?"
        return f"{text} It would be possible {options}. {question}"
    return f"{text} {'What would you like to change?' if draft else _ANYTHING_ELSE}"


def _notice(domain: Domain, domains: Domains, said: Mapping[str, str]) -> str:
    about = said["about"]
    if about in _NOTICES:
        return _NOTICES[about]
    if about == "not_allowed":
        return f"Sorry, I cannot {said['kind']} that booking."
    slot = _slot(domain, said["detail"])
    if about == "not_known":
        return f"I do not have the {slot.label}."
    if about == "invalid":
        return _invalid(domain, slot, said["reason"])
    other_name, _, other_slot = said["link"].rpartition(".")
    other = domains[other_name]
    linked = f"the {other.noun}'s {_slot(other, other_slot).label}"
    own, relation = f"{domain.noun}'s {slot.label}", said["kind"].removeprefix("not_")
    if about == "clash":
        return f"The {own}, {said['value']}, is {relation} {linked}, {said['linked']}."
    return f"Your {own} is booked as {said['value']}, but {linked} is now {said['linked']}."


def _invalid(domain: Domain, slot: Slot, reason: str) -> str:
    detail = domain.details[slot.name]
    if reason == "past":
        return "Sorry, that date is in the past."
    if reason == "condition":
        return f"Sorry, I need one exact {slot.label}."
    if reason == "range":
        least, most = detail.min, detail.max
        span = (
            f"from {least} to {most}"
            if least and most
            else f"at most {most}"
            if most
            else f"at least {least}"
        )
        return f"Sorry, the {slot.label} must be {span}."
    needed = listed(detail.values, "or") if detail.values else _KINDS_OF_VALUE[detail.type]
    return f"Sorry, the {slot.label} must be {needed}."
