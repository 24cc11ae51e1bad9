"""Remembering the rows and values that the user has said yes or no to.

A belief holds only what the user wants. These are kept beside it, so that a row that was refused is
not offered again, and a value that was denied is not searched by.
"""

from collections.abc import Iterable

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import NAMING_TYPES, Act
from nextact.dialogue.state.belief import LIKELY, Belief, Wishes, likely, ranked
from nextact.dialogue.state.conditions import items_for, wish_text, wishes_in
from nextact.dialogue.state.memory import MAX_OFFERED, RowKey, Subtask, key_of
from nextact.dialogue.track.evidence import MIN_EVIDENCE, Evidence

_DENIALS_KEPT = 16
_ABOUT_THE_OFFER = (*NAMING_TYPES, "reqmore")


def note_verdicts(subtask: Subtask, evidence: Evidence) -> bool:
    """Record this turn's yes or no. Returns whether a name was refused, or a value affirmed."""
    told, domain, prompt, is_news = evidence.told, evidence.domain, evidence.search_prompt, False
    if NAME in told and subtask.former_name in likely(told[NAME]):
        subtask.former_name = ""
    for slot in subtask.verdicts.denied:
        if slot in told:
            _withdraw_denials(subtask, slot, told[slot], prompt)
    for name in likely(evidence.refused_names) if evidence.refused_names else ():
        refuse_rows(
            subtask, [key_of(domain, n) for n in domain.catalogue.named(name)[:MAX_OFFERED]]
        )
        subtask.former_name, is_news = subtask.belief.name, True
    if prompt.type == "nomatch" and told and "affirm" in likely(evidence.discourse):
        # The user takes the nearest that was proposed.
        subtask.pending = subtask.pending.replace(best_row=True)
    if evidence.bare_no or evidence.bare_other:
        _take_a_bare_no(subtask, evidence)
    if evidence.affirmed:
        is_news |= affirm(
            subtask, prompt, [s for s in domain.rules.confirm if s in evidence.affirmed]
        )
    if evidence.checked or subtask.suspected:
        _suspect(subtask, evidence)
    return is_news


def affirm(subtask: Subtask, confirmation: Act, slots: Iterable[str]) -> bool:
    """Remember a yes for those of `slots` that were confirmed. Returns whether that is news."""
    wishes, before = wishes_in(confirmation.items), subtask.verdicts.affirmed
    affirmed = {**before, **{slot: wish_text(wishes[slot]) for slot in slots if slot in wishes}}
    subtask.verdicts = subtask.verdicts.replace(affirmed=affirmed)
    return affirmed != before


def refuse_offer(subtask: Subtask, domain: Domain) -> None:
    if subtask.history.last_row is not None:
        refuse_rows(subtask, [key_of(domain, subtask.history.last_row)])


def without_denied(subtask: Subtask, posted: Belief, prompt: Act) -> Belief:
    """A posted belief without the values that were denied, unless they have gained weight since."""
    slots = dict(posted.slots)
    for slot, denied in subtask.verdicts.denied.items():
        wishes = posted.slots.get(slot, {})
        texts = {wish_text(wish): p for wish, p in wishes.items()}
        # Once the frontend has dropped a wish, its return is news.
        held = {text: min(p, texts.get(text, 0.0)) for text, p in denied.items()}
        subtask.verdicts = subtask.verdicts.replace(denied={**subtask.verdicts.denied, slot: held})
        fresh = {w: p for w, p in wishes.items() if p >= held.get(wish_text(w), -1) + MIN_EVIDENCE}
        _withdraw_denials(subtask, slot, fresh, prompt)
        slots[slot] = ranked(fresh)
    return posted.replace(slots={slot: wishes for slot, wishes in slots.items() if wishes})


def _take_a_bare_no(subtask: Subtask, evidence: Evidence) -> None:
    kind, no = evidence.search_prompt.type, evidence.bare_no
    if kind == "confirm" and no > LIKELY:
        deny(subtask, evidence.domain, evidence.search_prompt)
    elif kind == "list" and no > LIKELY:
        refuse_rows(subtask, subtask.history.listed)
    elif kind in _ABOUT_THE_OFFER and evidence.bare_other + no * (kind == "offer") > LIKELY:
        refuse_offer(subtask, evidence.domain)


def refuse_rows(subtask: Subtask, rows: Iterable[RowKey]) -> None:
    refused = tuple(dict.fromkeys((*subtask.verdicts.refused, *rows)))[-MAX_OFFERED:]
    subtask.verdicts = subtask.verdicts.replace(refused=refused)


def withdraw_refusal(subtask: Subtask, row: RowKey) -> None:
    """The user has asked for this row after all."""
    if row in subtask.verdicts.refused:
        refused = tuple(each for each in subtask.verdicts.refused if each != row)
        subtask.verdicts = subtask.verdicts.replace(refused=refused)


def deny(subtask: Subtask, domain: Domain, confirmation: Act) -> None:
    """Keep a value that was denied out of the search.

    A no to several slots at once lowers each of them, in `update.py`. But it does not say which was
    wrong, so it rules none of them out.
    """
    wishes = wishes_in(confirmation.items)
    if len(wishes) == 1 and wishes.keys() <= {*domain.search_slots}:
        ((slot, wish),) = wishes.items()
        if slot == "type" and isinstance(wish, str) and domain.is_called(wish):
            # Whoever asked for "a hotel", and not for that type of hotel, has not ruled it out.
            return
        denied, held = subtask.verdicts.denied, subtask.belief.slots.get(slot, {})
        own = {**denied.get(slot, {}), wish_text(wish): held.get(wish, 0.0)}
        kept = dict(list(own.items())[-_DENIALS_KEPT:])
        subtask.verdicts = subtask.verdicts.replace(denied={**denied, slot: kept})


def _withdraw_denials(subtask: Subtask, slot: str, told: Wishes, prompt: Act) -> None:
    """The user asks for a denied value after all, or settles for any when nothing else matches."""
    denied, sure = subtask.verdicts.denied, likely(told)
    asked = {wish_text(wish) for wish in sure}
    asked |= {v for wish in sure for _, v, op in items_for(slot, wish) if v and op == "="}
    gives_in = DONTCARE in asked and prompt.type == "nomatch"
    kept = {} if gives_in else {v: p for v, p in denied[slot].items() if v not in asked}
    others = {name: own for name, own in {**denied, slot: kept}.items() if own}
    subtask.verdicts = subtask.verdicts.replace(denied=others)


def _suspect(subtask: Subtask, evidence: Evidence) -> None:
    """Whoever asks "is it Thai?" of a row that is not may have a wish that was missed."""
    domain, suspected, row = evidence.domain, dict(subtask.suspected), subtask.history.last_row
    for slot in suspected.keys() & evidence.told.keys():
        suspected[slot] *= 1 - sum(evidence.told[slot].values())
    for (slot, wish), confidence in evidence.checked.items() if row is not None else ():
        if slot in domain.search_slots and not domain.catalogue.row_has(row or 0, slot, wish):
            suspected[slot] = 1 - (1 - suspected.get(slot, 0.0)) * (1 - confidence)
    subtask.suspected = {slot: p for slot, p in suspected.items() if p >= MIN_EVIDENCE}
