"""From a move to a full act, filled in from the belief and the catalogue."""

from collections.abc import Iterable, Sequence
from itertools import groupby, islice

from nextact.dialogue.domain.catalogue import each_row
from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.weekdays import weekdays_of
from nextact.dialogue.domain.wishes import DONTCARE, NAME, Wish
from nextact.dialogue.state.acts import NO_NAME, Act, Item
from nextact.dialogue.state.conditions import items_for, order_item
from nextact.dialogue.state.memory import Utterance, key_of, row_of
from nextact.dialogue.state.record import PROBING, Move
from nextact.dialogue.state.view import View

# More than this is a lot to read out in one sentence.
_MAX_STATED = 5
_MAX_LISTED = 20
_MAX_OPTIONS = 3
_MAX_NAMES = 6
# About the chance of a wish that was not heard at all: after a question that got no answer, and
# for each nat by which the matches differ.
_MISSED_IF_ASKED, _MISSED_PER_NAT = 0.1, 0.02
# A `dontcare` that nobody asked for is often a misheard wish.
_MISHEARD_IF_UNASKED = 0.2


def ground(view: View, move: Move) -> Utterance:
    kind, about = move
    if kind == "request":
        return _say(view, kind, [Item(about)])
    if kind == "suggest":
        return _say(view, "confirm", [Item(about, view.suggested[about])])
    if kind in ("confirm", "select"):
        best, *others = islice(view.belief.slots[about], 1 if kind == "confirm" else 2)
        if others and isinstance(best, str) and isinstance(others[0], str):
            return _say(view, kind, [Item(about, best), Item(about, others[0])])
        # Two conditions side by side would read as one.
        return _say(view, "confirm", items_for(about, best))
    if kind == "confirm_order":
        prefer = view.belief.prefer
        return _say(view, "confirm", [order_item(max(prefer, key=prefer.__getitem__))])
    if kind == "offer":
        return _offer(view, view.row_to_offer(), about == PROBING)
    if kind == "alternative":
        return _offer(view, view.fresh_match(), about == PROBING)
    if kind == "answer":
        return _answer(view, about, view.row_named(about))
    if kind == "list":
        return _list(view, from_the_top=about == "list")
    if kind == "pick" and (picked := view.subtask.pending.picked):
        row = row_of(view.domain, picked)
        return _offer(view, row) if view.fits(row) else _answer(view, picked[0], row)
    return _say(view, kind, ())


def brought_up_to_date(domain: Domain, said: Utterance) -> Utterance:
    """For a repeat: its row may have changed since it was said."""
    if said.row is None:
        return said
    items: list[Item] = []
    for slot, own in groupby(said.act.items, lambda item: item.slot):
        stated, true = list(own), domain.catalogue.spoken_values(said.row, slot)
        searched = domain.catalogue.facets[slot][said.row] if slot in domain.search_slots else ()
        holds = all(item.value in true or item.value in searched for item in stated)
        items += stated if holds else [Item(slot, value) for value in true[:_MAX_LISTED]]
    return Utterance(Act(said.act.type, tuple(items)), said.subtask, said.row, said.keys)


def _answer(view: View, name: str, row: int | None) -> Utterance:
    if row is None:
        return _which_of_them(view, name) or _say(view, "nomatch", [NO_NAME, Item(NAME, name)])
    slots = view.requested
    if row != view.last_row:
        # The user should hear where this row differs from what they asked for.
        slots += [slot for slot, wish in view.accepted.items() if wish != DONTCARE]
    if not slots and (row == view.last_row or view.domain.is_text):
        # The benchmark picks one at random. Here variety depends on the state alone.
        others = [slot for slot in view.domain.slots if slot != NAME]
        slots = [others[view.history.turns % len(others)]]
    spoken = view.domain.catalogue.spoken_values
    items = [
        Item(s, v) for s in dict.fromkeys((NAME, *slots)) for v in spoken(row, s)[:_MAX_LISTED]
    ]
    return _say(view, "answer", items, row)


def _which_of_them(view: View, part: str) -> Utterance | None:
    """Asks which row is meant by a part of several names. Those that fit the wishes come first."""
    if view.domain.name_slot.facet(part):
        # It is the whole name of a row that is withheld.
        return None
    rows = {name: view.row_named(name) for name in view.domain.names_containing(part)}
    names = [name for name, row in rows.items() if row is not None]
    names = [name for name in names if view.fits(rows[name])] or names
    if len(names) == 1:
        return _answer(view, names[0], rows[names[0]])
    return _say(view, "select", [Item(NAME, n) for n in names[:_MAX_NAMES]]) if names else None


def _offer(view: View, row: int | None, probes: bool = False) -> Utterance:
    if row is None:
        return _no_more(view) if view.matches else _no_match(view)
    catalogue = view.domain.catalogue
    name = catalogue.rows.columns[NAME][row]
    slots = probed_slots(view, row) if probes else _stated_slots(view)
    stated = {slot: view.accepted.get(slot, DONTCARE) for slot in slots}
    stated |= {slot: view.wishes[slot] for slot in view.domain.bounded_facts if slot in view.wishes}
    if view.order:
        stated.setdefault(view.order.slot, DONTCARE)
    if name == view.history.last_name and (twin := view.last_row) not in (None, row):
        # Rows of one name must be told apart.
        rows = catalogue.rows
        differing = (s for s in view.domain.slots if rows[row][s] != rows[twin or 0][s])
        stated = stated | {s: stated.get(s, DONTCARE) for s in islice(differing, 1)}
    items = [Item(NAME, name)]
    for slot, wish in stated.items():
        for value in _value_for(view.domain, row, slot, wish):
            items.append(Item(slot, value))
        if not isinstance(wish, str) and (numbers := view.domain.slots[slot].numbers):
            # Whoever set a bound wants to hear the price, as well as its range.
            price = catalogue.cell_value(row, numbers)
            has_bound = (wish.lower or wish.upper) and numbers not in stated
            items += [Item(numbers, price)] if price and has_bound else []
    return _say(view, "offer", items, row)


def _value_for(domain: Domain, row: int, slot: str, wish: Wish) -> Sequence[str]:
    """The row's own value that meets the wish, if it has one."""
    if isinstance(wish, str) and wish != DONTCARE:
        return (wish,)
    catalogue = domain.catalogue
    own = domain.slots[slot]
    if own.is_ordered and not own.numbers and (quantity := catalogue.cell_value(row, slot)):
        return (quantity,)
    if slot not in catalogue.facets:
        return catalogue.spoken_values(row, slot)[:1]
    values = catalogue.facets[slot][row]
    if isinstance(wish, str):
        # "On Monday", of a row that is open on several days, would sound like the user's choice.
        return () if len(values) > 1 and weekdays_of(own) else values[:1]
    return [value for value in values if value in wish.any_of][:1] or values[:1]


def _list(view: View, from_the_top: bool) -> Utterance:
    most = view.domain.rules.max_options or _MAX_OPTIONS
    rows = islice(view.in_order(fresh=not from_the_top), most)
    if not (keys := tuple(key_of(view.domain, row) for row in rows)):
        return _offer(view, None)
    act = Act("list", tuple(Item(NAME, name) for name, _ in keys))
    return Utterance(act, view.domain.name, None, keys)


def _no_match(view: View) -> Utterance:
    wishes = [pair for pair in view.constraints.items() if pair[1] != DONTCARE]
    return _say(view, "nomatch", [NO_NAME, *(item for pair in wishes for item in items_for(*pair))])


def _no_more(view: View) -> Utterance:
    """Every match was offered or refused, so there are few."""
    rows = view.domain.catalogue.rows
    names = dict.fromkeys(rows[match][NAME] for match in each_row(view.matches))
    stated = dict.fromkeys([*_stated_slots(view), *view.subtask.verdicts.denied, *view.wishes])
    wishes = [i for s in stated if s in view.constraints for i in items_for(s, view.constraints[s])]
    return _say(view, "nomore", [NO_NAME, *(Item(NAME, name, "!=") for name in names), *wishes])


def _stated_slots(view: View) -> list[str]:
    """Every wish, and as many of the slots that the user left open as there is room for."""
    left_open = [slot for slot, wish in view.accepted.items() if wish == DONTCARE]
    too_many = max(len(view.accepted) - _MAX_STATED, 0)
    return [slot for slot in view.accepted if slot not in left_open[:too_many]]


def probed_slots(view: View, row: int) -> list[str]:
    """Every wish, and as there is room, the slots where one is likeliest to have been missed.

    Whoever hears a value that will not do says so, which saves asking.
    """
    accepted, asked, suspected = view.accepted, view.history.asked, view.subtask.suspected
    slots, facets = view.domain.search_slots, view.domain.catalogue.facets
    if len(slots) <= _MAX_STATED:
        return list(slots)
    others = [s for s in slots if accepted.get(s, DONTCARE) == DONTCARE]
    room = max(_MAX_STATED - len(slots) + len(others), 0)
    if len(others) > room:
        doubts = {
            slot: view.risk(row, slot)
            + suspected.get(slot, 0.0)
            + (slot not in accepted) * (_MISSED_IF_ASKED * (slot in asked) + _MISSED_PER_NAT * nats)
            + (slot in accepted and slot not in asked) * _MISHEARD_IF_UNASKED
            for slot, nats in zip(slots, view.spread.entropies, strict=True)
            if slot in others and facets[slot][row]
        }
        kept = sorted(doubts, key=doubts.__getitem__, reverse=True)[:room]
        return [slot for slot in slots if slot in kept or slot not in others]
    return list(slots)


def _say(view: View, kind: str, items: Iterable[Item], row: int | None = None) -> Utterance:
    keys = () if row is None else (key_of(view.domain, row),)
    return Utterance(Act(kind, tuple(items)), view.domain.name, row, keys)
