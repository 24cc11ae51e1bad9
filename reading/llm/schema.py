"""The JSON Schema of `UtteranceForm` for some domains.

It keeps to what every strict structured-output endpoint takes: each property is required, no
object takes others, and there is no reference and no bound on a length or a number.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, get_args

from nextact.dialogue.domain.domain import Domain, Domains, Slot, usual_among
from nextact.dialogue.domain.topics import Lookup, Topic
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import OPERATORS
from nextact.dialogue.state.conditions import DIRECTIONS
from nextact.dialogue.state.utterance_form import Answer, Booking, Signal

Schema = dict[str, Any]

# A slot with more values is resolved against the catalogue instead.
MAX_LISTED_VALUES = 30
# OpenAI takes 1,000 enum values in a schema, and the names of slots are among them.
_LISTED_IN_ALL = 240
_LONGEST_LISTED = 50
_FORMS = {
    "choice": "the user's words for it", "text": "the user's words for it",
    "number": "a number", "integer": "a whole number", "date": "YYYY-MM-DD",
    "time": "HH:MM, 24-hour", "phone": "a phone number", "email": "an email address",
}  # fmt: skip
_SUMMARY = "What one utterance of the user says, and nothing that was only said earlier."
_ANSWER = "yes if the user agrees to or accepts what the assistant just said, no if they refuse it."
_DOMAINS = "null for each domain that the utterance is not about."
_CHOICE = "2 for 'the second one' of the assistant's options. Otherwise null."
_SIGNALS = (
    "Usually empty. another: wants a different offer. list: asks what there is. wait: needs a "
    "moment. human: asks for a person."
)
_WISHES = (
    f"What the user wants or states. Value {DONTCARE} if any will do, and op != for 'not'. "
    "Two entries for 'A or B', and for 'between'."
)
_REFERENCES = " Value @domain.slot for 'the same as', such as {example}."
_PREFER = "For 'the cheapest', 'the latest' and the like."
_ASKS = "What the user asks about the offer or the booking."
_BOOKING = (
    "Whether the user asks to begin, change or cancel a booking, be it one from an earlier call. "
    "status: asks what is booked."
)
_COMPARE = "true if asks compares the options, as in 'which is cheaper?'. That is no preference."
_LATER = "If the user orders several things at once, the wishes of each but the first."
_TOPIC = "The everyday question that the user asks, by its meaning. Otherwise null."
_LOOKUP = "What the user wants looked up. Otherwise null."
_EXAMPLES_SHOWN = 2


def schema_of(domains: Domains, names: Sequence[str] | None) -> Schema:
    named = list(dict.fromkeys(map(domains.require, names or ())))
    return schema_for(named or usual_among(list(domains.values())))


def schema_for(domains: Sequence[Domain]) -> Schema:
    room = _LISTED_IN_ALL // max(len(domains), 1)
    parts = {each.name: _or_null(_domain(each, domains, room)) for each in domains}
    return _object(
        {
            "answer": _enum(get_args(Answer), _ANSWER),
            "domains": _object(parts, _DOMAINS),
            "choice": {"type": ["integer", "null"], "description": _CHOICE},
            "signals": _array(_enum(get_args(Signal)), _SIGNALS),
        },
        _SUMMARY,
    )


def described(domains: Sequence[Domain]) -> list[str]:
    """The schema's descriptions as lines of a prompt, since not every server shows it a schema."""
    lines = [
        f"answer: {_ANSWER} Otherwise none.",
        f"domains: {_DOMAINS} The others have:",
        f"- wishes: {_WISHES}{_references(domains)}",
        *[f"- prefer: {_PREFER}"] * any(map(_ordered, domains)),
        f"- asks: {_ASKS}",
        *[f"- booking: {_BOOKING}"] * any(each.transactions for each in domains),
        *[f"- compare: {_COMPARE}"] * any(each.has_catalogue for each in domains),
        *[f"- later: {_LATER}"] * any(map(_takes_orders, domains)),
        *[f"- topic: {_TOPIC}"] * any(each.topics for each in domains),
        *[f"- lookup: {_LOOKUP}"] * any(each.lookups for each in domains),
        f"choice: {_CHOICE}",
        f"signals: {_SIGNALS} Also: repeat, restart, hello, thanks, goodbye.",
    ]
    for domain in domains:
        listed = listed_values(domain, _LISTED_IN_ALL // len(domains))
        lines += ["", f"Wishes for {domain.name}:", *_slot_lines(domain, listed)]
        facts = [_named(s) for s in domain.all_slots.values() if s.name not in _stated(domain)]
        lines += [f"Only for asks: {', '.join(facts)}"] * bool(facts)
        lines += [f"Transactions: {', '.join(domain.transactions)}"] * _has_several(domain)
        lines += [f"Topics: {_with_examples(domain.topics)}"] * bool(domain.topics)
        lines += [f"Lookups: {_with_examples(domain.lookups)}"] * bool(domain.lookups)
    return lines


def _domain(domain: Domain, among: Sequence[Domain], room: int) -> Schema:
    parts: dict[str, Schema] = {}
    if stated := _stated(domain):
        listed = listed_values(domain, room)
        values = dict.fromkeys([*(v for own in listed.values() for v in own), DONTCARE])
        wish = {
            "slot": _enum(stated),
            "op": _enum(OPERATORS if _ordered(domain) else ("=", "!=")),
            # A wish that no row meets must not be forced onto one that some row does.
            "value": {"anyOf": [_enum(values), {"type": "string"}]},
        }
        about = " ".join([_WISHES + _references(among), *_slot_lines(domain, listed)])
        parts["wishes"] = _array(_object(wish), about)
    if ordered := _ordered(domain):
        order = {"slot": _enum(ordered), "direction": _enum(DIRECTIONS)}
        parts["prefer"] = _array(_object(order), _PREFER)
    parts["asks"] = _array(_enum(domain.all_slots), _ASKS)
    if domain.has_catalogue:
        parts["compare"] = {"type": "boolean", "description": _COMPARE}
    if domain.transactions:
        parts["booking"] = _enum(get_args(Booking), _BOOKING)
    if _has_several(domain):
        parts["transaction"] = _or_null(_enum(domain.transactions))
    if _takes_orders(domain):
        pair = _object({"slot": {"type": "string"}, "value": {"type": "string"}})
        parts["later"] = _array({"type": "array", "items": pair}, _LATER)
    for part, about, own in (("topic", _TOPIC, domain.topics), ("lookup", _LOOKUP, domain.lookups)):
        if own:
            names = _enum(own) if len(own) <= room else {"type": "string"}
            parts[part] = _described(_or_null(names), f"{about} {_with_examples(own)}")
    return _object(parts, f"About {domain.plural}.")


def _takes_orders(domain: Domain) -> bool:
    return domain.has_catalogue and bool(domain.transactions)


def _with_examples(named: Mapping[str, Topic] | Mapping[str, Lookup]) -> str:
    shown = ((name, " / ".join(own.asks[:_EXAMPLES_SHOWN])) for name, own in named.items())
    return "; ".join(f"{name} ({asks})" if asks else name for name, asks in shown)


def listed_values(domain: Domain, room: int) -> dict[str, Sequence[str]]:
    """Of its small slots, the smallest first, while there is room."""
    listed: dict[str, Sequence[str]] = {}
    slots = (domain.all_slots[name] for name in domain.askable)
    for slot in sorted(slots, key=lambda slot: len(slot.values)):
        is_small = 0 < len(slot.values) <= min(room, MAX_LISTED_VALUES)
        if is_small and (slot.ranges or not slot.is_ordered) and all(map(_is_plain, slot.values)):
            listed[slot.name], room = slot.values, room - len(slot.values)
    return listed


def _is_plain(value: str) -> bool:
    """Strict endpoints refuse an enum with anything that JSON must escape."""
    return len(value) <= _LONGEST_LISTED and value.isprintable() and not {'"', "\\"} & {*value}


def _slot_lines(domain: Domain, listed: Mapping[str, Sequence[str]]) -> list[str]:
    lines = []
    for name in _stated(domain):
        slot, detail = domain.all_slots[name], domain.details.get(name)
        forms = [*listed.get(name, ())]
        if not forms or slot.ranges:
            unit = f" in {slot.unit}" if slot.unit else ""
            forms.append(_FORMS[detail.taken_as if detail else slot.scale] + unit)
        lines.append(f"- {_named(slot)}: {', '.join(forms)}")
    return lines


def _named(slot: Slot) -> str:
    is_plain = slot.label.replace(" ", "") == slot.name.replace("_", "")
    return slot.name if is_plain else f"{slot.name} ({slot.label})"


def _references(domains: Sequence[Domain]) -> str:
    with_rows = [each for each in domains if each.has_catalogue]
    if len(domains) < 2 or not with_rows:
        return ""
    return _REFERENCES.format(example=f"@{with_rows[0].name}.{NAME} for the chosen one")


def _stated(domain: Domain) -> list[str]:
    return [*domain.search_slots, *[NAME] * domain.has_catalogue, *domain.details]


def _ordered(domain: Domain) -> list[str]:
    return [name for name, slot in domain.slots.items() if slot.is_ordered]


def _has_several(domain: Domain) -> bool:
    return len(domain.transactions) > 1


def _described(schema: Schema, description: str | None) -> Schema:
    return {"description": description, **schema} if description else schema


def _object(properties: Mapping[str, Schema], description: str | None = None) -> Schema:
    shape = {"properties": properties, "required": list(properties), "additionalProperties": False}
    return _described({"type": "object", **shape}, description)


def _array(items: Schema, description: str) -> Schema:
    return _described({"type": "array", "items": items}, description)


def _enum(values: Iterable[str], description: str | None = None) -> Schema:
    return _described({"type": "string", "enum": list(values)}, description)


def _or_null(schema: Schema) -> Schema:
    return {"anyOf": [schema, {"type": "null"}]}
