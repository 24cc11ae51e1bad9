"""The lines of the decision log: one for each turn, outcome, and result without a session."""

import logging
import os
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from itertools import permutations
from pathlib import Path
from typing import Any

from msgspec.structs import asdict
from pydantic_core import to_json

from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.domain.domain import Domains, Slot
from nextact.dialogue.domain.live import ID
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.respond.reply import belief_of
from nextact.dialogue.state.acts import parse_act
from nextact.dialogue.state.inputs import as_user_acts
from nextact.dialogue.state.ledger import FoundBooking
from nextact.dialogue.state.links import linked_value
from nextact.dialogue.state.record import Move, Turn
from nextact.dialogue.track.desk.earlier_bookings import without_private
from nextact.service.diagnostics import current_trace
from nextact.service.log.contacts import HIDDEN, safe_id, without_contacts
from nextact.service.log.mask import Mask
from nextact.service.log.public import public_terms
from nextact.service.log.writer import LineWriter
from nextact.service.sessions.call_result import CallResult
from nextact.service.sessions.kept_call import KeptCall
from nextact.service.sessions.request import ActRequest, Outcome
from nextact.service.sessions.stored import SessionRecord

# The first release's lines have no `format`, and count as 1.
FORMAT = 2
DECISION, OUTCOME, RESULT = "decision", "outcome", "result"
_TERMS = ("domain", "transaction", "kind", "id", "previous", "details")

Json = dict[str, Any]

logger = logging.getLogger(__name__)


class DecisionLog:
    def __init__(self, path: Path, on_loss: Callable[[int], None]) -> None:
        self._writer = LineWriter(path, on_loss)

    def line_for(
        self, request: ActRequest, turn: Turn, policy: Policy, reply: Json, following: SessionRecord
    ) -> bytes | None:
        """To `write` once `following` is stored. That is given the turn's new stand-ins."""
        try:
            mask = Mask(following, turn.understood.domains)
            if policy.tracker:
                # It reads only its own subtask's words, and a replay must read them again.
                mask.is_strict = mask.is_about_private
            line = _turn_line(request, turn, policy, reply, mask)
            if mask.stand_ins.labels.keys() - following.stand_ins.keys():
                # A value that was met late in the line may have been echoed early in it.
                mask.shown, mask.stand_ins.cleared = [], []
                line = _turn_line(request, turn, policy, reply, mask)
            following.stand_ins = mask.stand_ins.to_store()
            line["domains_version"] = following.domains_version
            line = _opening(DECISION, reply["session_id"], following) | line
            return to_json(line, inf_nan_mode="null", fallback=float)
        except Exception:
            logger.exception("A turn could not be put in the decision log.")
            return None

    def write(self, line: bytes | None, is_confirmed: bool = True) -> None:
        """Unless it `is_confirmed`, the store never said whether the turn was applied."""
        if line is None:
            self._writer.lose("a line could not be made")
        else:
            self._writer.write(line if is_confirmed else line[:-1] + b',"unconfirmed":true}')

    def write_outcome(
        self, session_id: str, record: SessionRecord, outcome: Outcome, domains: Domains
    ) -> None:
        line = _opening(OUTCOME, session_id, record) | {"turns": record.state.turns}
        line |= outcome.model_dump(include={"success", "score"}, exclude_none=True)
        if outcome.note:
            line["note"] = Mask(record, domains).words(outcome.note)
        self._writer.write(to_json(line))

    def write_result(self, call: KeptCall) -> None:
        """For a call whose session is gone. Nothing tells any longer which facts are private."""
        line = _opening(RESULT, call.session_id, call)
        named = {name: getattr(call, name) for name in ("domain", "transaction", "kind")}
        line |= {"call": {"id": safe_id(call.id), **named}, "status": call.status}
        self._writer.write(to_json(line))

    def close(self) -> None:
        self._writer.close()


def _opening(kind: str, session_id: str, record: SessionRecord | KeptCall) -> Json:
    trace = current_trace.get()
    return {
        "time": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "level": "info",
        "message": kind,
        "pid": os.getpid(),
        "request_id": safe_id(trace.request_id) if trace else "",
        "format": FORMAT,
        "session_id": safe_id(session_id),
        "dialogue": record.dialogue if isinstance(record, SessionRecord) else None,
        "policy": {"name": record.policy, "version": record.policy_version},
    }


def _turn_line(request: ActRequest, turn: Turn, policy: Policy, reply: Json, mask: Mask) -> Json:
    given, subtasks = turn.understood.given, turn.state.subtasks
    said = (*turn.first, turn.said)
    line = {"turn": reply["turn"], "subtask": reply["subtask"], "clock": given.clock}
    line |= {"nonce": given.nonce, **_what_was_sent(request, turn, mask)}
    if "reading" in line and (mask.is_strict or "[private" in str(line)):
        line["masked"] = True
    acts = [mask.act(str(each.act), each.subtask, is_own=True) for each in said]
    line["act_string"], line["reply"] = acts[-1], logged_reply(reply, acts, mask)
    line["belief"] = {name: belief_of(own.belief) for name, own in subtasks.items()}
    for name, belief in line["belief"].items():
        belief["slots"] = mask.data(belief["slots"], name, "slots")
    line["decision"] = _decision_of(turn, policy, mask)
    if mask.stand_ins.labels and (order := _order(turn, mask)):
        line["order"] = order
    return line


def _what_was_sent(request: ActRequest, turn: Turn, mask: Mask) -> Json:
    """A request that gives the same turn, and what a reader made of its words."""
    given, parts = turn.understood.given, dict[str, Any]()
    users = mask.for_answer(_private_details_asked(turn), turn.understood.today)
    if (reading := given.reading) and isinstance(reading.evidence, list):
        guesses = users.data(as_user_acts(reading.evidence))
        parts["reading"] = {"user_acts": guesses, "warnings": _warnings(reading.warnings, mask)}
        parts |= {"reader": reading.reader} if reading.reader else {}
    apart = {"heard", "locale", "system_act", "result"}
    sent = parts["input"] = users.data(request.model_dump(exclude=apart, exclude_defaults=True))
    if given.heard:
        sent["text"] = HIDDEN
    if given.locale:
        sent["locale"] = given.locale
    if given.system_act:
        sent["system_act"] = mask.data(given.system_act._asdict())
    if request.result:
        sent["result"] = _result(request.result, turn, mask)
    return parts


def _private_details_asked(turn: Turn) -> list[Slot]:
    """A belief repeats what earlier turns said, so it is no answer to the last question."""
    state, domains = turn.understood.state, turn.understood.domains
    questions = [(state.last.act, state.last.subtask)]
    if state.last.act.type == "wait":
        questions = [(own.history.last_act, name) for name, own in state.subtasks.items()]
    return [
        slot
        for (kind, items), name in questions
        if kind == "request" and len(items) == 1 and turn.understood.given.belief is None
        if (domain := domains.get(name or "")) and (slot := domain.all_slots.get(items[0].slot))
        if public_terms(domains).is_private(domain, slot)
    ]


def _result(result: CallResult, turn: Turn, mask: Mask) -> Any:
    """Its bookings lose what is private, as they do in the turn."""
    call = turn.understood.question or turn.understood.answered
    sent = result.model_dump(exclude_defaults=True, exclude={"bookings"})
    if call is None or (domain := turn.understood.domains.get(call.terms.domain)) is None:
        return mask.data(sent)
    for each in result.bookings or ():
        found = without_private(domain, FoundBooking(**each), call.terms.details)
        row = dict(found.row or {})
        if row.get(ID) == found.id:
            row[ID] = mask.data(found.id, field="id")
        sent.setdefault("bookings", []).append(asdict(found) | {"row": row})
    return mask.data(sent, domain.name)


def logged_reply(reply: Json, acts: Sequence[str], mask: Mask) -> Json:
    """What the log keeps of a reply, whose `acts` are given in their safe form."""
    safe = {name: reply.get(name) for name in ("matches", "relax", "proposal", "done")}
    safe |= {"type": reply["act"]["type"], "first": acts[:-1]}
    # A refusal quotes the backend, and words that were not read are said back to the user.
    quotes = any(each["code"] == "partly_understood" for each in reply["warnings"])
    quotes |= any("[private" in act or act.startswith(("refused(", "unknown(")) for act in acts)
    safe["text"] = not (quotes or mask.is_about_private) and without_contacts(reply["text"])
    safe["row"] = reply["entity"] and reply["entity"].get(NAME)
    safe["handoff"] = reply.get("handoff") and {"reason": reply["handoff"]["reason"]}
    safe["warnings"] = _warnings(reply["warnings"], mask)
    for name in filter(reply.get, ("call", "review")):
        safe[name] = mask.data(
            {part: reply[name][part] for part in _TERMS if reply[name].get(part)}
        )
    if safe["type"] == "nomatch":
        # In an order that lets equal ones be counted together.
        items = parse_act(acts[-1]).items[1:]
        safe["wishes"] = ", ".join(sorted(f"{slot}{op}{value}" for slot, value, op in items))
    return {name: part for name, part in safe.items() if part}


def _warnings(warnings: Sequence[Mapping[str, str]], mask: Mask) -> list[Json]:
    """Without their `detail`, which quotes the input."""
    found = []
    for each in warnings:
        safe = {name: mask.names(each[name]) for name in ("domain", "slot") if name in each}
        if not mask.is_strict and each.get("value") in mask.shown:
            safe |= {name: each[name] for name in ("value", "nearest") if name in each}
        found.append({"code": each["code"], "detail": "", **safe})
    return found


def _decision_of(turn: Turn, policy: Policy, mask: Mask) -> Json:
    decision, state = turn.decision, turn.state
    made: Json = {"running": state.running, "rule": decision.rule}
    if isinstance(decision.move, Move):
        kind, about = decision.move
        made["move"] = kind
        made["about"] = mask.value(NAME, about, state.running) if kind == "answer" else about
    if (choice := decision.subtask_choice) and choice.scores is not None:
        made["subtask_scores"] = dict(zip(state.subtasks, choice.scores, strict=False))
    if (choice := decision.action_choice) and state.running:
        names = policy.actions.names(turn.understood.domains[state.running])
        made["action"] = names[choice.index]
        if choice.scores is not None:
            scores = zip(names, choice.scores, strict=False)
            made["scores"] = {name: score for name, score in scores if score is not None}
    return made


def _order(turn: Turn, mask: Mask) -> list[tuple[str, str]]:
    """Pairs of a hidden date or time and one that it is checked against, the earlier first."""
    domains, pairs = turn.understood.domains, set()
    for name in turn.state.subtasks:
        for detail in domains[name].details.values():
            for link in filter(None, (detail.not_before, detail.not_after)):
                owner, _, slot = link.rpartition(".")
                linked = linked_value(turn.state, domains, link)
                shown = {v: mask.stand_ins.of(v) for v in list(mask.stand_ins.labels)}
                values = [*shown.items(), (linked, mask.value(slot, linked, owner))]
                ordered = permutations(values, 2)
                pairs |= {(a[1], b[1]) for a, b in ordered if detail.precedes(a[0], b[0])}
    return sorted(pairs)
