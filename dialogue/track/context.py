"""What the user's words answer: the subtasks on offer, and what the system last said in each."""

from collections.abc import Iterable, Sequence

from nextact.dialogue.domain.domain import Domain, Domains
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.errors import Warnings
from nextact.dialogue.state.acts import (
    EMPTY_HANDED_TYPES,
    INFORM_TYPES,
    NAMING_TYPES,
    NO_NAME,
    Act,
    Item,
)
from nextact.dialogue.state.belief import NO_BELIEF
from nextact.dialogue.state.conditions import wish_text, wishes_in
from nextact.dialogue.state.draft import is_about_booking
from nextact.dialogue.state.inputs import SystemAct, TurnInput
from nextact.dialogue.state.memory import (
    MAX_OFFERED,
    NO_REQUESTS,
    CallerTime,
    DialogueState,
    History,
    PendingRequests,
    RowKey,
    Subtask,
    Utterance,
    key_of,
    on_offer,
    row_of,
)
from nextact.dialogue.track.belief.verdicts import withdraw_refusal
from nextact.dialogue.track.inputs.pydial_belief import OfferHistory
from nextact.dialogue.track.inputs.system_act import read_system_act


def state_before(
    given: TurnInput, state: DialogueState, domains: Domains, warnings: Warnings
) -> DialogueState:
    """A copy of the state as it stood when the user spoke, with the request's settings."""
    state = state.copy()
    _set_subtasks(state, given.domains, domains, warnings)
    if given.belief:
        # Joining in sorted order keeps the order of JSON keys from mattering.
        for name in sorted([domain.name for domain in map(domains.find, given.belief) if domain]):
            join(state, name)
    _take_in_last_reply(state, given.system_act, domains, warnings)
    if given.now is not None:
        clock = given.clock.timestamp() if given.clock else None
        state.caller_time = CallerTime(given.now.isoformat(), clock)
    state.locale = given.locale or state.locale
    if given.echo is not None:
        state.echo = given.echo
    elif state.echo is None and (given.text is not None or given.heard is not None):
        state.echo = True
    return state


def start_over(state: DialogueState, keep_beliefs: bool) -> None:
    """After `restart`. The ledger stays."""
    state.unplaced = state.to_cancel = state.inquiries = ()
    for name, subtask in state.subtasks.items():
        belief = subtask.belief if keep_beliefs else NO_BELIEF
        state.subtasks[name] = Subtask(belief, rows=subtask.rows)


def _take_in_last_reply(
    state: DialogueState, heard: SystemAct | None, domains: Domains, warnings: Warnings
) -> None:
    """The last reply's effects waited until now, as the user may have heard something else."""
    if heard is not None:
        said = read_system_act(heard, state, domains, on_offer(state, domains), warnings)
        if said is not state.last:
            state.first, state.last, state.is_aside = (), said, False
    name = state.last.subtask
    if state.is_aside:
        if state.last.keys and name in state.subtasks and name:
            # After a comparison, the user may pick one of its rows by number.
            history = state.subtasks[name].history = state.subtasks[name].history.copy()
            history.listed = state.last.keys
    elif name is not None and (name in state.subtasks or (name in domains and join(state, name))):
        subtask = state.subtasks[name]
        _remember(subtask, state.first, state.last, domains[name])
        state.running = name
        if heard is not None and not subtask.started:
            subtask.moved_at = max(state.turns - 1, 0)


def _set_subtasks(
    state: DialogueState, names: Sequence[str] | None, domains: Domains, warnings: Warnings
) -> None:
    if names:
        listed = [domains.require(name).name for name in names]
        state.subtasks = {name: state.subtasks.get(name) or Subtask() for name in listed}
        state.subtasks_fixed = True
    if not domains.names.issuperset(state.subtasks):
        for name in [name for name in state.subtasks if name not in domains]:
            warnings.add("unknown_domain", f"{name!r} is no longer loaded.", domain=name)
            del state.subtasks[name]
    if not state.subtasks:
        state.subtasks_fixed = False
        if len(domains) == 1:
            join(state, next(iter(domains)))
    if state.inquiries:
        state.inquiries = tuple(each for each in state.inquiries if each.domain in state.subtasks)
    if state.running not in state.subtasks:
        state.running = None


def join(state: DialogueState, name: str) -> bool:
    """Put a domain on offer, unless the frontend has fixed the list without it."""
    if name not in state.subtasks and not state.subtasks_fixed:
        state.subtasks[name] = Subtask()
    return name in state.subtasks


_CONFIRMATIONS_KEPT = 8


def _remember(
    subtask: Subtask, first: Sequence[Utterance], said: Utterance, domain: Domain
) -> None:
    act = said.act
    kind = act.type
    history = subtask.history = subtask.history.copy()
    history.turns += 1
    if kind in ("repeat", "wait"):
        # What the user says next still answers the act before this one.
        return
    repeated = act.same_as(history.last_act)
    history.repeats = history.repeats + 1 if repeated else 0
    history.total_repeats += repeated
    history.last_act = act
    history.echoed = first[0].act.items if first and first[0].act.type == "echo" else ()
    if subtask.pending is not NO_REQUESTS:
        subtask.pending = _still_pending(subtask.pending, act)
    is_from_booking = subtask.dealt_with and said.row is None
    if kind == "answer" and (is_from_booking or is_about_booking(act, domain)):
        history.answered = tuple(
            dict.fromkeys((*history.answered, *[item.slot for item in act.items]))
        )
    elif kind in NAMING_TYPES or (kind == "review" and said.row is not None):
        _remember_name(subtask, said, domain)
    elif kind == "list":
        _remember_list(subtask, said, domain)
    elif kind in EMPTY_HANDED_TYPES:
        _remember_empty_handed(subtask, act)
    elif kind in ("request", "select"):
        asked, history.asked = history.asked, dict(history.asked)
        for slot, _, _ in act.items:
            history.asked[slot] = asked.get(slot, 0) + 1
    elif kind == "confirm":
        for slot, wish in wishes_in(act.items).items():
            values = (*history.confirmed.get(slot, ()), wish_text(wish))[-_CONFIRMATIONS_KEPT:]
            history.confirmed = history.confirmed | {slot: values}


def _still_pending(pending: PendingRequests, act: Act) -> PendingRequests:
    if act.type == "list" or act.type in INFORM_TYPES:
        return pending.replace(listing="", picked=None, best_row=False)
    if act.type == "review":
        return pending.replace(best_row=False)
    return (
        pending.replace(question="")
        if act == Act("request", (Item(pending.question),))
        else pending
    )


def _with(rows: tuple[RowKey, ...], more: Iterable[RowKey]) -> tuple[RowKey, ...]:
    return tuple(dict.fromkeys((*rows, *more)))[-MAX_OFFERED:]


def _remember_list(subtask: Subtask, said: Utterance, domain: Domain) -> None:
    history = subtask.history
    history.listed, history.offered = said.keys, _with(history.offered, said.keys)
    # Of several, none is on offer until the user picks it.
    only = row_of(domain, said.keys[0]) if len(said.keys) == 1 else None
    history.last_name, history.last_row = "" if only is None else said.keys[0][0], only
    history.last_checksum = 0 if only is None else said.keys[0][1]
    subtask.wants_alternative, subtask.former_name = False, subtask.belief.name
    subtask.dealt_with = False


def _remember_name(subtask: Subtask, said: Utterance, domain: Domain) -> None:
    history = subtask.history
    name = said.act.items[0].value or ""
    if (name, said.row) != (history.last_name, history.last_row):
        subtask.wants_alternative, history.answered, subtask.dealt_with = False, (), False
    history.last_name, history.last_row = name, said.row
    if said.act.type == "answer":
        for slot, _, _ in said.act.items:
            if slot not in history.answered:
                history.answered += (slot,)
    key = (name, 0) if said.row is None else (said.keys or [key_of(domain, said.row)])[0]
    history.last_checksum = key[1]
    if key not in history.offered:
        history.offered = (*history.offered, key)[-MAX_OFFERED:]
    if subtask.verdicts.refused and name == subtask.belief.name:
        withdraw_refusal(subtask, key)
    if NAME in subtask.belief.slots and (named_by_user := subtask.belief.name):
        subtask.former_name = named_by_user if named_by_user != name else ""


def _remember_empty_handed(subtask: Subtask, act: Act) -> None:
    subtask.history.offered = ()
    subtask.wants_alternative = False
    named_by_user = subtask.belief.name
    if Item(NAME, named_by_user) in act.items[1:]:
        # Further questions are not about the row from before this name.
        subtask.former_name = named_by_user
        subtask.history.last_name, subtask.history.last_row = "", None


def override_offers(history: History, offers: OfferHistory) -> History:
    history = history.copy()
    if offers.last_name != history.last_name:
        history.last_name, history.last_row = offers.last_name, None
    # PyDial knows rows by name alone.
    twins = [key for key in history.offered if key[0] in offers.since_none]
    history.offered = _with((), [*((name, 0) for name in offers.since_none), *twins])
    last_type = history.last_act.type
    if offers.just_offered and last_type not in NAMING_TYPES:
        history.last_act = Act("offer", (Item(NAME, offers.last_name),))
    elif offers.just_empty_handed and last_type not in EMPTY_HANDED_TYPES:
        history.last_act = Act("nomatch", (NO_NAME,))
    elif not offers.just_offered and last_type in NAMING_TYPES:
        history.last_act = Act("null")
    return history
