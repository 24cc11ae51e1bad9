"""Taking rows from the backend into a session. They are untrusted, and so checked and bounded."""

from collections.abc import Iterable, Mapping, Sequence

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.live import (
    MAX_ROWS,
    InvalidRowError,
    as_of,
    pack,
    read_row,
    unpack,
    with_rows,
)
from nextact.dialogue.domain.rows import Row
from nextact.dialogue.domain.slots import Slot
from nextact.dialogue.domain.spelling import is_blank
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.state.belief import BY_CONSTRAINTS, Wishes, ranked
from nextact.dialogue.state.inquiries import HeldRows
from nextact.dialogue.state.ledger import Call, Search
from nextact.dialogue.state.memory import Subtask, key_of, row_of
from nextact.dialogue.state.record import Understood
from nextact.dialogue.state.session_rows import domains_for
from nextact.dialogue.track.belief.verdicts import refuse_offer, withdraw_refusal
from nextact.dialogue.track.evidence import add_to


def rows_in(turn: Understood, domain: Domain, given: Iterable[Mapping[str, str]]) -> list[Row]:
    """Those that make sense, each once."""
    rows = {}
    for each in given:
        try:
            row = read_row(turn.domains.loaded[domain.name], each)
        except InvalidRowError as error:
            turn.warnings.add("invalid_row", f"A row was skipped: {error}.", domain=domain.name)
        else:
            rows[tuple(row.items())] = row
    return list(rows.values())


def hold_rows(turn: Understood, name: str, held: HeldRows, rows: Sequence[Row]) -> None:
    """They take the place of the rows held before."""
    packed, count = pack(rows)
    if count < len(rows):
        rows = _fitting(turn, turn.domains.loaded[name], held.search, rows)
        packed, count = pack(rows)
    subtask = turn.state.subtasks[name]
    subtask.rows = held.replace(packed=packed, more=held.more or count < len(rows))
    turn.domains = domains_for(turn.state, turn.domains, turn.now)
    slots = {
        s: _respelled(turn.domains[name].slots[s], own) for s, own in subtask.belief.slots.items()
    }
    subtask.belief = subtask.belief.replace(slots=slots)
    history = subtask.history = subtask.history.copy()
    if history.last_name:
        history.last_row = row_of(turn.domains[name], (history.last_name, history.last_checksum))
        if history.last_row is None:
            history.last_name = ""


def _respelled(slot: Slot, wishes: Wishes) -> Wishes:
    """The user may have said a value before any row had shown its spelling."""
    if slot.vocabulary is None or slot.is_ordered:
        return wishes
    spelt: Wishes = {}
    for wish, probability in wishes.items():
        add_to(spelt, (isinstance(wish, str) and slot.vocabulary.find(wish)) or wish, probability)
    return ranked(spelt)


def _fitting(turn: Understood, domain: Domain, search: Search, rows: Sequence[Row]) -> list[Row]:
    """Of too many rows, those that were asked for, the best first."""
    whole = with_rows(domain, rows)
    catalogue = (as_of(whole, turn.now) if turn.now and whole.moment_slots else whole).catalogue
    matches = catalogue.matching({s: w for s, w in search.where.items() if s != NAME})
    ordered = catalogue.ordered(matches or catalogue.all_rows, next(iter(search.prefer), None))
    found = [catalogue.rows[number] for number in ordered]
    return [row for row in found if search.where.get(NAME) in (None, row[NAME])][: MAX_ROWS + 1]


def take_refusal(turn: Understood, subtask: Subtask, call: Call) -> None:
    """The rows held are out of date. Unless the backend proposes something, another is offered."""
    if subtask.rows:
        subtask.rows = subtask.rows.replace(is_stale=True)
    if not (call.result and call.result.alternatives):
        give_up_row(subtask, turn.domains[call.terms.domain], call)


def give_up_row(subtask: Subtask, domain: Domain, call: Call | None = None) -> None:
    """A free time that was refused has gone. Any other row may do with other details."""
    row = subtask.history.last_row
    if row is None or not (domain.is_live and domain.moment_slots):
        return
    if call is None or call.terms.is_for(domain.catalogue.rows[row], domain):
        refuse_offer(subtask, domain)
        if NAME in subtask.belief.slots:
            # Otherwise the next search would be for the very row that has gone.
            slots = {slot: own for slot, own in subtask.belief.slots.items() if slot != NAME}
            subtask.belief = subtask.belief.replace(slots=slots, method={BY_CONSTRAINTS: 1.0})


def proposed_row(turn: Understood, domain: Domain, given: Mapping[str, str]) -> Row | None:
    """The row that an alternative stands for, if it may be offered. A live one is held from now."""
    subtask = turn.state.subtasks[domain.name]
    if domain.is_live:
        held = subtask.rows or HeldRows(Search({}, ()), is_stale=True)
        if not (own := rows_in(turn, domain, [given])):
            return None
        others = [row for row in unpack(held.packed) if row != own[0]][: MAX_ROWS - 1]
        hold_rows(turn, domain.name, held, [*own, *others])
        given = own[0]
    number = _number_of(turn.domains[domain.name], given)
    if number is None:
        detail = "An alternative was skipped: its row is not one that may be offered."
        turn.warnings.add("invalid_row", detail, domain=domain.name)
        return None
    return dict(turn.domains[domain.name].catalogue.rows[number])


def _number_of(domain: Domain, given: Mapping[str, str]) -> int | None:
    catalogue = domain.catalogue

    def is_alike(cells: Row) -> bool:
        slots = ((domain.slots.get(key), cells.get(key), cell) for key, cell in given.items())
        return all(
            own in (None, cell)
            or (slot and slot.facet(cell) and slot.facet(cell) == slot.facet(own or ""))
            for slot, own, cell in slots
        )

    name = domain.name_slot.vocabulary and domain.name_slot.vocabulary.find(given.get(NAME, ""))
    on_offer = (n for n in catalogue.named(name or "") if catalogue.all_rows >> n & 1)
    return next((n for n in on_offer if is_alike(catalogue.rows[n])), None)


def choose_row(subtask: Subtask, domain: Domain, cells: Mapping[str, str]) -> None:
    """The user takes a row that the backend proposed, so their wishes give way to it."""
    if (row := _number_of(domain, cells)) is None:
        return
    catalogue, belief, key = domain.catalogue, subtask.belief, key_of(domain, row)
    slots = {slot: own for slot, own in belief.slots.items() if slot != NAME}
    for slot in domain.search_slots:
        if slot in slots and not catalogue.row_has(row, slot, belief.best(slot)[0]):
            del slots[slot]
            if not is_blank(cells.get(slot, "")) and (values := catalogue.facets[slot][row]):
                slots[slot] = {values[0]: 1.0}
    subtask.belief = belief.replace(slots=slots, method={BY_CONSTRAINTS: 1.0})
    history = subtask.history = subtask.history.copy()
    history.last_name, history.last_checksum, history.last_row = *key, row
    withdraw_refusal(subtask, key)
    subtask.verdicts = subtask.verdicts.replace(denied={})
    subtask.pending, subtask.wants_alternative = subtask.pending.replace(best_row=False), False
    if subtask.draft and subtask.draft.previous:
        subtask.draft = subtask.draft.replace(moves=True)
