"""Reading `system_act`, by which a frontend says that the user heard another act than our reply."""

from collections.abc import Sequence

from nextact.dialogue.domain.domain import MAX_VALUE_LENGTH, Domain, Domains
from nextact.dialogue.domain.spelling import fold
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.errors import NextactError, Warnings, unknown_name
from nextact.dialogue.state.acts import (
    BOOKING_TYPES,
    EMPTY_HANDED_TYPES,
    INFORM_TYPES,
    NO_NAME,
    SYSTEM_TYPES,
    Act,
    Item,
    parse_act,
)
from nextact.dialogue.state.conditions import order_in
from nextact.dialogue.state.inputs import SystemAct
from nextact.dialogue.state.memory import DialogueState, Utterance, key_of
from nextact.dialogue.track.inputs.guesses import not_on_offer
from nextact.dialogue.track.inputs.items import ItemReader, booking_slot
from nextact.dialogue.track.inputs.routing import break_tie, likeliest_domains

# An echo and a plea to spell come before the act that the user answers, and are never that act.
_KNOWN_TYPES = (
    *(t for t in SYSTEM_TYPES if t not in ("echo", "spell")),
    "inform",
    "repeat",
    "null",
)


def read_system_act(
    heard: SystemAct,
    state: DialogueState,
    domains: Domains,
    on_offer: Sequence[Domain],
    warnings: Warnings,
) -> Utterance:
    act = parse_act(heard.act)
    if act.type not in _KNOWN_TYPES:
        raise unknown_name("act_type", act.type, _KNOWN_TYPES, "system_act")
    tagged = None if heard.domain is None else domains.require(heard.domain)
    if tagged and tagged not in on_offer:
        raise not_on_offer(tagged.name)
    same_words = act.type not in INFORM_TYPES and str(act) == str(state.last.act)
    same_words |= act.type == "review" and act.same_as(state.last.act)
    if same_words and (not tagged or tagged.name == state.last.subtask):
        return state.last
    if act.type in BOOKING_TYPES:
        # Only a review that this session made can be agreed to.
        return Utterance(Act("null"), tagged.name if tagged else state.running)
    domain = tagged or _likeliest_domain(act, state, on_offer)
    if domain is None:
        return Utterance(Act("null" if act.type in ("inform", *INFORM_TYPES) else act.type))
    items = _clean_items(act, domain, warnings)
    if own := [item for item in items if item.slot in domain.booking_slots]:
        is_question = act.type in ("request", "confirm", "select")
        asked = tuple(item for item in own if item.slot in domain.details and item.op == "=")
        return Utterance(
            Act(act.type, asked) if is_question and asked else Act("null"), domain.name
        )
    if act.type == "list":
        return _listing(items, domain)
    if act.type != "inform" and act.type not in INFORM_TYPES:
        return Utterance(Act(act.type, tuple(items)), domain.name)
    if act.type in EMPTY_HANDED_TYPES or _names_none(act, domain):
        kind = (
            "nomore" if any(item.op == "!=" and item.slot == NAME for item in items) else "nomatch"
        )
        return Utterance(Act(kind, (NO_NAME, *items)), domain.name)
    return _naming(items, domain)


def _likeliest_domain(act: Act, state: DialogueState, on_offer: Sequence[Domain]) -> Domain | None:
    if act.type == "hello":
        return None
    tied = likeliest_domains(act, on_offer)
    domain = break_tie(tied, [state.running])
    if domain is None and (act.items or len(state.subtasks) == 1):
        return break_tie(tied, list(state.subtasks)) or tied[0]
    return domain


def _names_none(act: Act, domain: Domain) -> bool:
    """PyDial says that nothing matches with `inform(name=none)`."""
    names = [fold(value or "") for slot, value, op in act.items if fold(slot) == NAME and op == "="]
    return "none" in names and not domain.catalogue.named("none")


def _clean_items(act: Act, domain: Domain, warnings: Warnings) -> list[Item]:
    """In the catalogue's spelling. One that makes no sense is skipped, with a warning."""
    items = []
    for item in act.items:
        try:
            cleaned = _clean_item(item, act.type, domain, warnings)
        except NextactError as error:
            warnings.skip(error, domain=domain.name, slot=item.slot)
            continue
        # The session keeps this act, and a description can be of any length.
        items += [
            Item(slot, value and value[:MAX_VALUE_LENGTH], op)
            for slot, value, op in cleaned
            if slot and (value is not None or act.type == "request")
        ]
    return items


def _clean_item(item: Item, kind: str, domain: Domain, warnings: Warnings) -> Sequence[Item]:
    reader = ItemReader(warnings)
    if not item.slot or not item.value or item.op != "=" or booking_slot(domain, item.slot):
        return reader.read(item, domain)
    if (slot := reader.slot_of(item, domain)) is None:
        return ()
    item = item._replace(slot=slot.name)
    # What the system states is never a bare value that stands for a bound.
    if slot.vocabulary is None or (kind == "confirm" and order_in(item, domain)):
        return (item,)
    value = domain.read_value(slot, item.value or "", warnings)
    return (item._replace(value=value),) if value else ()


def _listing(items: list[Item], domain: Domain) -> Utterance:
    names = [value for slot, value, _ in items if slot == NAME and value]
    unlisted = {name: iter(domain.catalogue.named(name)) for name in names}
    rows = [next(unlisted[name], None) for name in names]
    keys = tuple(
        (name, 0) if row is None else key_of(domain, row)
        for name, row in zip(names, rows, strict=True)
    )
    return Utterance(
        Act("list", tuple(Item(NAME, name) for name in names)), domain.name, None, keys
    )


def _naming(items: list[Item], domain: Domain) -> Utterance:
    """An `inform` that names a row is an answer if it gives a fact, and otherwise an offer."""
    name = next((item for item in items if item.slot == NAME and item.op == "="), None)
    if name is None or name.value is None:
        return Utterance(Act("null"), domain.name)
    facts = [item for item in items if item.slot != NAME]
    kind = "answer" if any(item.slot in domain.info_slots for item in facts) else "offer"
    # Of several rows with this name, the one that the act describes best.
    row = max(
        domain.catalogue.named(name.value),
        key=lambda row: sum(domain.catalogue.rows[row].get(s) == value for s, value, _ in facts),
        default=None,
    )
    keys = () if row is None else (key_of(domain, row),)
    return Utterance(Act(kind, (name, *facts)), domain.name, row, keys)
