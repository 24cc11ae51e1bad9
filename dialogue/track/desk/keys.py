"""Gathering an inquiry's keys: the details, such as a phone number, that the backend is asked by.

A misheard key may find somebody else's booking. So a key is used only once it is vouched for: it
was certain, or it was read back and the user agreed.
"""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any

from nextact.dialogue.domain.wishes import DONTCARE
from nextact.dialogue.state.belief import LIKELY, Distribution
from nextact.dialogue.state.draft import Draft
from nextact.dialogue.state.inquiries import SURE_KEY, Inquiry
from nextact.dialogue.state.ledger import CHANGE, LOOKUP
from nextact.dialogue.state.memory import notice
from nextact.dialogue.state.record import Understood
from nextact.dialogue.track.belief.update import updated_slots
from nextact.dialogue.track.evidence import Evidence, add_value

# How sure a key must be after a yes: beside other keys, and if it finds a booking by itself.
_SURE_AFTER_A_YES, _SURE_ALONE = 0.95, 0.98
# How sure it must be for saying it again to count as a yes.
_SURE_IF_REPEATED = 0.99


def take_known(turn: Understood, known: Mapping[str, str]) -> None:
    """The details that the frontend has already. An empty value takes one back."""
    kept = dict(turn.state.known or {})
    for name, text in known.items():
        slots = ((domain, domain.find_any_slot(name)) for domain in turn.domains.values())
        details = [(s.name, d.details[s.name]) for d, s in slots if s and s.name in d.details]
        if not details:
            turn.warnings.add("unknown_slot", "A name in `known` is no detail.", slot=name)
        elif not text:
            kept.pop(details[0][0], None)
        elif any(detail.accepted(text) for _, detail in details):
            kept[details[0][0]] = text
        else:
            detail = f"The known value of {details[0][0]!r} is no {details[0][1].type}."
            turn.warnings.add("invalid_value", detail, slot=details[0][0])
    turn.state.known = kept


def with_known_keys(turn: Understood, inquiry: Inquiry) -> Inquiry:
    """With the keys that need not be asked for: the frontend's, and the draft's likely ones."""
    domain, keys, vouched = turn.domains[inquiry.domain], {}, dict[str, str]()
    subtask = turn.state.subtasks[domain.name]
    draft, confirmed = subtask.draft or Draft(""), subtask.history.confirmed
    for name in sorted(inquiry.key_names(domain)):
        value, probability = draft.best(name)
        known = domain.details[name].accepted((turn.state.known or {}).get(name, ""))
        if value := value if probability > LIKELY else known or "":
            keys[name] = {value: 1.0 if value == known else probability}
            least = _SURE_AFTER_A_YES if value in confirmed.get(name, ()) else SURE_KEY
            vouched |= {name: value} if keys[name][value] >= least else {}
    return inquiry.replace(keys=keys, vouched=vouched)


def with_details(turn: Understood, inquiry: Inquiry, evidence: Evidence, is_new: bool) -> Inquiry:
    """Move the user's details from the evidence to the inquiry: as keys, or as what to change."""
    domain, (kind, asked) = evidence.domain, evidence.prompt
    names = inquiry.key_names(domain) if inquiry.name else set()
    is_asking = (
        not is_new and kind in ("request", "confirm") and any(i.slot in names for i in asked)
    )
    if inquiry.purpose == CHANGE and not is_asking and (is_new or inquiry.options):
        # In "move my booking to Friday", the date is no key, even if bookings are found by date.
        changeable = domain.details_of(inquiry.name) if inquiry.name else ()
        names = {name for name in names if domain.is_private(name) or name not in changeable}
    others = set() if inquiry.purpose == LOOKUP else domain.details.keys() - names
    keys = _updated(inquiry.keys, evidence, names)
    lacking = [key for key in inquiry.lacking if key not in evidence.stated_details]
    lacking += [
        key for key, own in keys.items() if next(iter(own)) == DONTCARE and own[DONTCARE] > LIKELY
    ]
    if is_asking and (turns_away(evidence, names) or (kind == "request" and evidence.no > LIKELY)):
        keys.pop(asked[0].slot, None)
        lacking += [asked[0].slot] * (kind == "request" or inquiry.purpose == LOOKUP)
    for slot, reasons in evidence.invalid.items():
        if slot in names | others and sum(reasons.values()) > LIKELY:
            reason = max(reasons, key=reasons.__getitem__)
            turn.notices += (notice(domain.name, "invalid", detail=slot, reason=reason),)
    inquiry = inquiry.replace(
        keys={key: own for key, own in keys.items() if key not in lacking},
        changes=_updated(inquiry.changes, evidence, others),
        lacking=tuple(dict.fromkeys(lacking)),
    )
    inquiry = _with_vouched(inquiry, evidence)
    take_out(evidence, names | others | keys_alone(evidence), is_answer=not is_new)
    return inquiry


def _updated(
    held: Mapping[str, Distribution], evidence: Evidence, names: set[str]
) -> dict[str, Any]:
    restated = {slot: own for slot, own in evidence.restated.items() if slot in names}
    both: dict[str, Any] = {**held, **restated}
    return {slot: own for slot, own in updated_slots(both, evidence, names).items() if own}


def take_out(evidence: Evidence, names: set[str], is_answer: bool) -> None:
    """Keep these details from the draft. With `is_answer`, keep the yes or the no from it too."""
    for part in (evidence.told, evidence.denied, evidence.restated, evidence.invalid):
        for name in names & part.keys():
            del part[name]
    if not evidence.stated_details:
        evidence.states_a_detail = 0.0
    if is_answer:
        evidence.yes = evidence.no = 0.0


def tidy_answer_to_read_back(evidence: Evidence) -> None:
    """Make the answer to "Is that Ann Lee, born on 3 May?" say what it means for each key."""
    wish = max(evidence.begin, evidence.change, evidence.cancel)
    if wish < _SURE_AFTER_A_YES and evidence.discourse.get("negate", 0.0) <= LIKELY:
        # An unsure "book it" or "change it" is likelier a misheard yes.
        evidence.begins, evidence.change, evidence.cancel = {}, 0.0, 0.0
    # A yes to keys that were read back together is a yes to each. A no is to one or the other.
    first, *others = evidence.prompt.items
    for slot, value, _ in others:
        add_value(evidence.denied, slot, value or "", evidence.no / 2)
        add_value(evidence.denied, first.slot, first.value or "", -evidence.no / 2)
        if evidence.yes:
            room = 1 - sum(evidence.told.get(slot, {}).values())
            add_value(evidence.told, slot, value or "", min(evidence.yes, room))


def with_read_back(inquiry: Inquiry, evidence: Evidence) -> Inquiry:
    """After its keys were read back. Unlike `with_details`, this leaves the evidence as it is."""
    keys = _updated(inquiry.keys, evidence, {*inquiry.keys})
    return _with_vouched(inquiry.replace(keys=keys), evidence)


def _with_vouched(inquiry: Inquiry, evidence: Evidence) -> Inquiry:
    """A key needs no more asking once it is certain, or has been read back and is then sure."""
    agreed, vouched, (kind, asked) = dict(inquiry.agreed), dict(inquiry.vouched), evidence.prompt
    for key in inquiry.keys:
        value, probability = inquiry.best(key)
        stated = (evidence.told.get(key) or evidence.restated.get(key) or {}).get(value, 0.0)
        is_read_back = kind == "confirm" and (key, value, "=") in asked
        # Whoever says a value again may be correcting it, and be misheard in the same way.
        agrees = evidence.yes > LIKELY or (stated > LIKELY and probability >= _SURE_IF_REPEATED)
        if is_read_back and agrees:
            agreed[key] = value
        # No second key checks one that finds a booking by itself.
        is_alone = any((key,) in own.find_by for own in evidence.domain.transactions.values())
        least = _SURE_ALONE if is_alone else _SURE_AFTER_A_YES
        if stated >= SURE_KEY or (agreed.get(key) == value and probability >= least):
            vouched[key] = value
    return inquiry.replace(agreed=agreed, vouched=vouched)


def turns_away(evidence: Evidence, keys: set[str]) -> bool:
    """Whether the user says no, and goes on to something that is none of these keys."""
    says_more_than_no = evidence.discourse.get("negate", 0.0) - evidence.no > LIKELY
    return says_more_than_no and keys.isdisjoint(likely_details(evidence))


def keys_alone(evidence: Evidence) -> set[str]:
    """The details stated that can only be keys, since no transaction takes them."""
    domain = evidence.domain
    return likely_details(evidence).difference(*map(domain.details_of, domain.transactions))


def likely_details(evidence: Evidence) -> set[str]:
    given, details = (evidence.told | evidence.restated).items(), evidence.domain.details
    return {slot for slot, own in given if slot in details and sum(own.values()) > LIKELY}


def digest(keys: Mapping[str, str]) -> str:
    """By which the session remembers that these keys were tried, without holding them."""
    return sha256(repr(sorted(keys.items())).encode()).hexdigest()[:12]
