"""A finished turn as plain data: the reply, and the explanation of it."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.respond.glosses import glossed
from nextact.dialogue.respond.transactions import call_body, is_another
from nextact.dialogue.respond.wording import words_for
from nextact.dialogue.state.acts import BOOKING_TYPES, CLOSING_TYPES, Act
from nextact.dialogue.state.belief import Belief
from nextact.dialogue.state.conditions import order_item, wish_text, wish_texts
from nextact.dialogue.state.inputs import as_user_acts
from nextact.dialogue.state.memory import Utterance, rows_of
from nextact.dialogue.state.record import Option, Reasons, Turn
from nextact.dialogue.state.relaxing import relaxation_of
from nextact.dialogue.state.view import Situation, View

# As many buttons as fit under a message.
_MAX_CHOICES = 8


def reply_body(session_id: str, turn: Turn, policy_name: str, version: str) -> dict[str, Any]:
    """All of it, in the form of `reply_types.Reply`."""
    understood, first, said = turn.understood, turn.first, turn.said
    reply = {
        "session_id": session_id,
        "turn": turn.state.turns - 1,
        **acts_body([each.act for each in (*first, said)], said.subtask),
        "handoff": turn.handoff_reason and _handoff(turn),
        "warnings": understood.warnings.found,
    }
    for each in first:
        if each.row is not None and each.subtask:
            # A question about a row was answered before the act that awaits the user.
            reply["entity"] = dict(understood.domains[each.subtask].catalogue.rows[each.row])
    if said.subtask is not None:
        reply |= _from_the_catalogue(turn.decision.situation.view(said.subtask), said)
    if said.act.type in BOOKING_TYPES:
        reply |= _from_the_booking(turn)
    if understood.notices or understood.bookings:
        reply |= _from_the_asides(turn)
    reply["text"] = words_for(turn, reply["choices"])
    reply["policy"] = {"name": policy_name, "version": version}
    if understood.given.explain:
        reply["explain"] = _explanation_of(turn)
    return reply


def acts_body(said: Sequence[Act], subtask: str | None) -> dict[str, Any]:
    """The fields that hold a reply's acts, and the others with nothing in them."""
    acts = [_act_of(act) for act in said]
    return {
        "subtask": subtask,
        "act": acts[-1],
        "act_string": str(said[-1]),
        "acts": acts,
        "text": "",
        "entity": None,
        "entities": [],
        "matches": None,
        "choices": [],
        "relax": [],
        "proposal": {},
        "handoff": None,
        "review": None,
        "call": None,
        "alternatives": [],
        "done": said[-1].type in CLOSING_TYPES,
        "warnings": [],
    }


def _from_the_asides(turn: Turn) -> dict[str, Any]:
    understood, found = turn.understood, dict[str, Any]()
    for said in (each for each in understood.notices if each.keys and each.subtask):
        domain = understood.domains[said.subtask or ""]
        found["entities"] = [dict(domain.catalogue.rows[row]) for row in rows_of(domain, said.keys)]
    for call in understood.bookings:
        terms = call.terms
        own = {"domain": terms.domain, "transaction": terms.transaction, "row": terms.row}
        found.setdefault("bookings", []).append(
            own | {"details": terms.details, "facts": call.facts}
        )
    return found


def _from_the_booking(turn: Turn) -> dict[str, Any]:
    if call := turn.call:
        return {"call": call_body(call), "entity": call.terms.row}
    if terms := turn.review:
        review = terms.as_dict() | {"another": is_another(terms, turn.state)}
        return {"review": review, "entity": terms.row}
    answered = turn.understood.answered
    if turn.said.act.type == "refused" and (
        own := turn.state.subtasks.get(turn.said.subtask or "")
    ):
        answered = answered or (own.draft.setback if own.draft else None)
    if answered is None or answered.result is None:
        return {}
    options = zip_longest(answered.result.alternatives, answered.result.rows)
    alternatives = [{**details, "row": row} if row else details for details, row in options]
    return {"entity": answered.terms.row, "alternatives": alternatives}


def _act_of(act: Act) -> dict[str, Any]:
    items = [{"slot": slot, "op": op, "value": value} for slot, value, op in act.items]
    return {"type": act.type, "items": items}


def _from_the_catalogue(view: View, said: Utterance) -> dict[str, Any]:
    (kind, items), domain, catalogue = said.act, view.domain, view.domain.catalogue
    found: dict[str, Any] = {} if said.row is None else {"entity": dict(catalogue.rows[said.row])}
    if kind in ("offer", "list"):
        rows = rows_of(domain, said.keys) if kind == "list" else ()
        found["entities"] = [dict(catalogue.rows[row]) for row in rows]
        found["matches"] = view.matches.bit_count()
    elif kind == "nomatch":
        found["relax"], found["proposal"] = relaxation_of(domain, items)
    elif kind == "request" and len(items) == 1 and (slot := items[0].slot) in domain.search_slots:
        # The answer replaces this slot's own wish, if it has one.
        others = [(s, w) for s, w in view.constraints.items() if s != slot and w != DONTCARE]
        values = catalogue.values_left(tuple(others), slot, _MAX_CHOICES) or ()
        held = view.subtask.rows
        if domain.is_live and (not held or held.more or held.is_stale or slot in held.search.where):
            # The rows held are not all that there are.
            values = ()
        elif view.booking and (twins := view.twins(view.named)):
            values = [v for v in values if any(catalogue.row_has(n, slot, v) for n in twins)]
        found["choices"] = [
            v for v in values if v not in view.subtask.verdicts.denied.get(slot, ())
        ]
    elif kind == "request" and len(items) == 1 and (detail := domain.details.get(items[0].slot)):
        found["choices"] = list(detail.values) if len(detail.values) <= _MAX_CHOICES else []
    return found


def _handoff(turn: Turn) -> dict[str, Any]:
    """The summary is for the person who takes over."""
    situation = turn.decision.situation
    views = [situation.view(name) for name, own in situation.state.subtasks.items() if own.started]
    summary: dict[str, Any] = {"wishes": {}, "prefer": {}, "rows": {}}
    for view in views:
        name, row = view.domain.name, view.last_row
        summary["wishes"][name] = wish_texts(view.constraints)
        if view.order:
            summary["prefer"][name] = dict([order_item(view.order)[:2]])
        if row is not None and not view.is_refused(row):
            summary["rows"][name] = dict(view.domain.catalogue.rows[row])
    drafts = {name: own.draft for name, own in turn.state.subtasks.items() if own.draft}
    summary["details"] = {
        name: {slot: value for slot in draft.details if (value := draft.best(slot)[0])}
        for name, draft in drafts.items()
        if draft.is_live
    }
    ledger = turn.state.ledger
    setbacks = [draft.setback for draft in drafts.values() if draft.setback]
    calls = {call.id: call for call in (*ledger.bookings, *ledger.unsettled, *setbacks)}.values()
    summary["transactions"] = [
        call_body(call) | {"status": call.status, "facts": call.facts} for call in calls
    ]
    # The API has one reason for both ways in which a backend can fail.
    reason = "backend" if turn.handoff_reason == "unanswered" else turn.handoff_reason
    return {"reason": reason, "summary": summary}


def _explanation_of(turn: Turn) -> dict[str, Any]:
    """What the policy saw and how it scored its choices. Unconsulted levels score null."""
    decision, reading = turn.decision, turn.understood.given.reading
    options = decision.subtasks, decision.actions
    explanation = explained(decision.situation, turn.said.subtask, turn.reasons, *options)
    if reading and isinstance(reading.evidence, list):
        explanation["heard"] = as_user_acts(reading.evidence)
    if reading and reading.sources is not None:
        explanation["words"] = glossed(turn.understood.given.text or "", reading)
    return explanation


def explained(
    situation: Situation,
    subtask: str | None,
    reasons: Reasons,
    subtasks: Sequence[Option],
    actions: Sequence[Option],
) -> dict[str, Any]:
    view = None if subtask is None else situation.view(subtask)
    place = len(actions) if reasons.action is None else reasons.action
    chosen = actions[place].name if place < len(actions) else None
    return {
        "belief": {name: _belief_seen(situation.view(name)) for name in situation.state.subtasks},
        "wishes": wish_texts(view.constraints) if view else {},
        "matches": view.matches.bit_count() if view else None,
        "subtasks": [option._asdict() for option in subtasks],
        "actions": [option._asdict() for option in actions],
        "action": None if reasons.is_overruled else chosen,
        "overruled": chosen if reasons.is_overruled else None,
        "chose_subtask": reasons.chose_subtask,
        "rule": reasons.rule,
    }


def _belief_seen(view: View) -> dict[str, Any]:
    unsaid: dict[str, dict[str, float]] = {slot: {} for slot in (*view.domain.search_slots, NAME)}
    belief = belief_of(view.belief)
    if draft := view.subtask.draft:
        belief["slots"] |= draft.details
        belief["transaction"] = {draft.transaction: draft.wanted}
    return belief | {"slots": unsaid | belief["slots"]}


def belief_of(belief: Belief) -> dict[str, Any]:
    """In the form that a request takes."""
    slots = {s: {wish_text(w): p for w, p in wishes.items()} for s, wishes in belief.slots.items()}
    written: dict[str, Any] = {
        "slots": slots,
        "requested": belief.requested,
        "method": belief.method,
        "discourse": belief.discourse,
    }
    for order, probability in belief.prefer.items():
        slot, direction, _ = order_item(order)
        written.setdefault("prefer", {}).setdefault(slot, {})[direction] = probability
    return written
