"""From evidence to a draft: beginning, filling, doubting, changing and dropping a transaction."""

from dataclasses import replace

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.state.belief import CANCEL, CHANGE, Distribution, ranked
from nextact.dialogue.state.bookings import MAKE, Call, Draft, change_of
from nextact.dialogue.state.memory import Subtask, notice
from nextact.dialogue.state.record import Understood
from nextact.dialogue.understand.booking_evidence import BookingEvidence
from nextact.dialogue.understand.changes import MIN_EVIDENCE
from nextact.dialogue.understand.reactions import affirm, refuse_offer
from nextact.dialogue.understand.tracker import add_to, focus_on

_VALUES_KEPT = 4
# These ask "anything else?". A less sure no gets that question again, since it ends the call.
_ENDINGS, _SURE_GOODBYE = ("completed", "cancelled"), 0.95
_INVALID = {
    "type": "is no {type}",
    "range": "is out of range",
    "past": "is in the past",
    "condition": "must be one value, with no condition",
}


class Drafter:
    """Applies one turn's evidence to one subtask."""

    def __init__(self, found: Understood, heard: BookingEvidence) -> None:
        self._found = found
        self._heard = heard
        self._domain = domain = heard.domain
        self._subtask = found.state.subtasks[domain.name]
        name = self._subtask.belief.name or self._subtask.history.last_name
        self._booked = found.state.ledger.latest_in(domain.name, name)

    def take_in(self) -> None:
        heard, subtask, found = self._heard, self._subtask, self._found
        before, pending = subtask.draft, found.state.ledger.pending
        if asked := [slot for slot, p in heard.asked.items() if p > 0.5]:
            facts = tuple(dict.fromkeys((*subtask.owed.facts, *asked)))
            subtask.owed = subtask.owed._replace(facts=facts)
            found.changed |= not {*asked} <= {*subtask.history.told}
        if pending and pending.terms.domain == self._domain.name:
            # What it means depends on the result.
            draft = self._filled(before or change_of(pending, 1.0, pending.terms.kind))
            subtask.draft = draft._replace(withdrawn=draft.withdrawn or heard.cancel > 0.5)
        elif heard.cancel > 0.5:
            self._cancel()
        elif begun := self._begun():
            subtask.draft = self._filled(begun)
            self._take_verdict(subtask.draft, was_live=bool(before and before.is_live))
        subtask.observed = None
        found.changed |= _has_moved(before, subtask.draft)
        if heard.strength > 0.5 and not found.says("bye"):
            # "No, but make it six" does not end the dialogue.
            subtask.closed = False
            found.just_closed[:] = [n for n in found.just_closed if n != self._domain.name]
        elif heard.no > _SURE_GOODBYE and not subtask.draft and heard.prompt.type in _ENDINGS:
            subtask.closed = True
            found.just_closed.append(self._domain.name)

    def _say(self, about: str, **more: str) -> None:
        self._found.notices += (notice(self._domain.name, about, **more),)

    def _cancel(self) -> None:
        draft = self._subtask.draft
        if draft and draft.is_live and draft.kind != CANCEL:
            self._drop(draft)
        elif not (draft and draft.is_live):
            self._subtask.draft = self._amending(CANCEL, 1.0)

    def _drop(self, draft: Draft) -> None:
        end_draft(self._subtask, self._domain)
        if draft.kind == MAKE:
            self._found.dropped = self._domain.name
        else:
            self._say("kept")

    def _amending(self, kind: str, wanted: float) -> Draft | None:
        if self._booked and may(self._domain, self._booked, kind):
            return change_of(self._booked, wanted, kind)
        if wanted > 0.5 and self._booked:
            self._say("not_allowed", kind=kind)
        elif wanted > 0.5:
            self._say("nothing_booked")
        return None

    def _begun(self) -> Draft | None:
        """The draft that the evidence is about, with how much it is wanted now."""
        heard, draft, domain = self._heard, self._subtask.draft, self._domain
        begins = sum(heard.begins.values())
        named = max(heard.begins, key=heard.begins.__getitem__, default="")
        if draft and draft.is_live and (draft.kind != CANCEL or max(begins, heard.change) <= 0.5):
            if begins > 0.5 and draft.kind == MAKE:
                # Asked for again, even what was refused is tried again.
                setback = draft.setback if heard.states_a_detail else None
                return draft._replace(transaction=named or draft.transaction, setback=setback)
            return draft._replace(transaction=draft.transaction or self._meant(named))
        amends = heard.change or (heard.states_a_detail and self._is_at_booked_row())
        if amends and self._booked and begins <= max(heard.change, 0.5):
            wanted, kind = max(heard.change, heard.states_a_detail), CHANGE
        else:
            is_plain = len(domain.transactions) == 1 or not domain.has_catalogue
            wanted, kind = max(begins, heard.states_a_detail * is_plain), MAKE
        if heard.change > 0.5 and not (self._booked or heard.states_a_detail):
            self._say("nothing_booked")
        if not (wanted or heard.states_a_detail):
            return None
        if draft and draft.kind == kind:
            draft = draft._replace(wanted=1 - (1 - draft.wanted) * (1 - wanted))
        else:
            draft = self._amending(kind, wanted) if kind == CHANGE else Draft("", wanted=wanted)
        if draft and draft.is_live and kind == MAKE and self._is_at_booked_row():
            self._say("already_booked")
        return draft and draft._replace(transaction=draft.transaction or self._meant(named))

    def _is_at_booked_row(self) -> bool:
        row = self._booked and self._booked.terms.row
        subtask = self._subtask
        if not row:
            return self._booked is not None
        named = subtask.belief.name
        is_at = named in ("", subtask.name_aside, row["name"])
        return subtask.dealt_with and is_at and subtask.history.last_name in ("", row["name"])

    def _meant(self, named: str) -> str:
        """The transaction that was named, or else the only one that takes the details stated."""
        stated = self._heard.told.keys() | self._heard.revised.keys()
        domain = self._domain
        fitting = [name for name in domain.transactions if stated <= {*domain.details_of(name)}]
        return named or (fitting[0] if len(fitting) == 1 else "")

    def _filled(self, draft: Draft) -> Draft:
        heard, details = self._heard, {**draft.details, **self._heard.revised}
        denied = dict(heard.denied)
        if heard.no and heard.prompt.type == "confirm":
            slot, value, _ = heard.prompt.items[0]
            add_to(denied.setdefault(slot, {}), value or "", heard.no)
        for slot, values in denied.items():
            details[slot] = {
                v: p * (1 - values.get(v, 0)) for v, p in details.get(slot, {}).items()
            }
        for slot, reasons in heard.invalid.items():
            details[slot] = self._less_invalid(slot, reasons, details.get(slot, {}))
        for slot, values in heard.told.items():
            details[slot] = focus_on(details.get(slot, {}), values)
        kept = {
            slot: dict(list(ranked(own).items())[:_VALUES_KEPT]) for slot, own in details.items()
        }
        return draft._replace(details={slot: own for slot, own in kept.items() if own})

    def _less_invalid(self, slot: str, reasons: Distribution, held: Distribution) -> Distribution:
        """Whoever gives a value that cannot be taken no longer wants the old one."""
        reason, sure = max(reasons, key=reasons.__getitem__), min(sum(reasons.values()), 1.0)
        domain, subtask = self._domain, self._subtask
        # The value is left out, as it may be private.
        cause = _INVALID[reason].format(
            type=domain.details[slot].type.replace("choice", "known choice")
        )
        code = "invalid_condition" if reason == "condition" else "invalid_value"
        self._found.warnings.add(
            code, f"The value of {slot!r} {cause}.", domain=domain.name, slot=slot
        )
        if sure > 0.5:
            self._say("invalid", detail=slot, reason=reason)
            # Until a row is chosen, it is asked for in its turn.
            if subtask.history.last_name or not domain.has_catalogue:
                subtask.owed = subtask.owed._replace(question=slot)
        return held if slot in self._heard.revised else {v: p * (1 - sure) for v, p in held.items()}

    def _take_verdict(self, draft: Draft, was_live: bool) -> None:
        heard, found, subtask = self._heard, self._found, self._subtask
        kind = heard.prompt.type
        if draft.kind == CHANGE and heard.states_a_detail and self._changes_nothing(draft):
            # An echo of what is booked, or a correction back to it.
            subtask.draft = None
            if was_live or heard.change > 0.5:
                self._say("kept")
        elif heard.no > 0.5 and (kind == "failed" or (draft.kind != MAKE and kind != "confirm")):
            self._drop(draft)
        elif (
            heard.no > 0.5 and kind == "review" and not (draft.reviewed and draft.reviewed.details)
        ):
            self._turn_down(draft)
        elif heard.no > 0.5 and kind == "request" and len(heard.prompt.items) > 1:
            # Nothing is to be changed after all.
            if draft.setback:
                self._drop(draft)
        elif (heard.no > 0.5 and kind == "review") or (
            heard.change > 0.5 and not heard.states_a_detail and draft.details
        ):
            subtask.draft = draft._replace(doubted=True)
        elif kind == "review" and draft.transaction:
            # Not after a `wait`, nor when the frontend says that the user heard something else.
            is_fresh = found.state.last.act == heard.prompt
            needed = self._domain.transactions[draft.transaction].yes_above
            found.agreed = is_fresh and heard.yes > needed
        elif kind == "confirm" and heard.yes > 0.5:
            found.changed |= affirm(subtask, heard.prompt, self._domain.rules.confirm)

    def _changes_nothing(self, draft: Draft) -> bool:
        booking = self._found.state.ledger.booking(draft.previous)
        return bool(booking and not self._heard.invalid and is_as_called(draft, booking))

    def _turn_down(self, draft: Draft) -> None:
        """With no details, a no can only be to the row."""
        if self._domain.has_catalogue:
            refuse_offer(self._subtask, self._domain)
        self._drop(draft)


def is_as_called(draft: Draft, call: Call) -> bool:
    called = call.terms.details
    best = {slot: draft.best(slot) for slot in draft.details.keys() | called.keys()}
    return all(
        value == called.get(slot, "")
        or (p <= 0.5 and (slot not in called or slot not in draft.details))
        for slot, (value, p) in best.items()
    )


def may(domain: Domain, booking: Call, kind: str) -> bool:
    transaction = domain.transactions.get(booking.terms.transaction)
    return transaction is not None and kind in transaction.allows


def end_draft(subtask: Subtask, domain: Domain) -> None:
    """Nothing of it is left for the next."""
    history, verdicts = subtask.history, subtask.verdicts
    subtask.draft, subtask.dealt_with, subtask.observed = None, True, None
    subtask.history = replace(
        history,
        asked={s: n for s, n in history.asked.items() if s in domain.slots},
        confirmed={s: own for s, own in history.confirmed.items() if s in domain.slots},
    )
    affirmed = {s: wish for s, wish in verdicts.affirmed.items() if s in domain.slots}
    subtask.verdicts = verdicts._replace(affirmed=affirmed)
    if subtask.owed.question in domain.details:
        subtask.owed = subtask.owed._replace(question="")


def begin_at_once(found: Understood, domain: Domain) -> None:
    """A domain with no rows has nothing to talk about but its transaction."""
    subtask = found.state.subtasks[domain.name]
    if subtask.dealt_with or (subtask.draft and subtask.draft.is_live) or subtask.closed:
        return
    is_meant = subtask.moved_at == found.state.turns and subtask.evidence > 0.5
    if is_meant or found.active == domain.name or len(found.state.subtasks) == 1:
        only = next(iter(domain.transactions)) if len(domain.transactions) == 1 else ""
        subtask.draft = (subtask.draft or Draft(only))._replace(wanted=1.0)
        subtask.observed, found.changed = None, True


def _has_moved(before: Draft | None, after: Draft | None) -> bool:
    if before is None or after is None:
        return bool((before and before.is_live) or (after and after.is_live))
    if before[:3] != after[:3] or (before.is_live, before.withdrawn) != (
        after.is_live,
        after.withdrawn,
    ):
        return True
    return (
        any(
            abs(p - before.details.get(slot, {}).get(value, 0.0)) >= MIN_EVIDENCE
            for slot, values in after.details.items()
            for value, p in values.items()
        )
        or before.details.keys() != after.details.keys()
    )
