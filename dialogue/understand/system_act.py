"""Reading `system_act`: what the user really heard last."""

from collections.abc import Sequence

from nextact.dialogue.domain.domain import MAX_VALUE_LENGTH, Domain, Domains
from nextact.dialogue.domain.spelling import fold
from nextact.dialogue.domain.wishes import NAME
from nextact.dialogue.errors import NextactError, Warnings, unknown_name
from nextact.dialogue.state.acts import (
    EMPTY_HANDED_TYPES,
    INFORM_TYPES,
    NO_NAME,
    SYSTEM_TYPES,
    Act,
    Item,
    parse_act,
)
from nextact.dialogue.state.inputs import SystemAct
from nextact.dialogue.state.memory import DialogueState, Utterance
from nextact.dialogue.understand.nbest import break_tie, clean_item, likeliest_domains, not_on_offer

_KNOWN_TYPES = (*SYSTEM_TYPES, "inform", "repeat", "null")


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
    if same_words and (not tagged or tagged.name == state.last.subtask):
        return state.last
    domain = tagged or _likeliest(act, state, on_offer)
    if domain is None:
        return Utterance(Act("null" if act.type in ("inform", *INFORM_TYPES) else act.type))
    items = _clean_items(act, domain, warnings)
    if act.type != "inform" and act.type not in INFORM_TYPES:
        return Utterance(Act(act.type, tuple(items)), domain.name)
    if act.type in EMPTY_HANDED_TYPES or _names_none(act, domain):
        kind = "nomore" if any(item.op == "!=" for item in items) else "nomatch"
        return Utterance(Act(kind, (NO_NAME, *items)), domain.name)
    return _naming(items, domain)


def _likeliest(act: Act, state: DialogueState, on_offer: Sequence[Domain]) -> Domain | None:
    if act.type == "hello":
        return None
    tied = likeliest_domains(act, on_offer)
    domain = break_tie(tied, [state.running])
    if domain is None and (act.items or len(state.subtasks) == 1):
        return break_tie(tied, list(state.subtasks)) or tied[0]
    return domain


def _names_none(act: Act, domain: Domain) -> bool:
    names = [fold(value or "") for slot, value, op in act.items if fold(slot) == NAME and op == "="]
    return "none" in names and not domain.catalogue.named("none")


def _clean_items(act: Act, domain: Domain, warnings: Warnings) -> list[Item]:
    items = []
    for item in act.items:
        try:
            cleaned = clean_item(item, domain, warnings)
        except NextactError as error:
            warnings.skip(error, domain=domain.name, slot=item.slot)
            continue
        if cleaned and cleaned.slot and (cleaned.value is not None or act.type == "request"):
            # The session keeps this act, and a description can be of any length.
            items.append(cleaned._replace(value=cleaned.value and cleaned.value[:MAX_VALUE_LENGTH]))
    return items


def _naming(items: list[Item], domain: Domain) -> Utterance:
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
    return Utterance(Act(kind, (name, *facts)), domain.name, row)
