"""A domain's values as English phrases, from which replies are made."""

import re
import unicodedata
from collections.abc import Sequence

from nextact.dialogue.domain.domain import Domain, Slot
from nextact.dialogue.domain.spelling import NOT_AVAILABLE
from nextact.dialogue.domain.wishes import DONTCARE, NAME, Wish
from nextact.dialogue.state.acts import Item
from nextact.dialogue.state.conditions import DIRECTIONS, wishes_in

_PLACEHOLDER = re.compile(r"\{(name|value)\}")
_BOUNDS = {
    "number": {"<": "under {}", "<=": "of at most {}", ">": "over {}", ">=": "of at least {}"},
    "moment": {"<": "before {}", "<=": "of {} or earlier", ">": "after {}", ">=": "of {} or later"},
}


def fill(template: str, value: str, name: str = "") -> str:
    """In one pass, so that braces in a name or value stay text."""
    filled = _PLACEHOLDER.sub(lambda found: name if found[1] == "name" else value, template)
    return filled[:1].upper() + filled[1:] if template.startswith("{name}") else filled


def fact(name: str, slot: Slot, value: str) -> str:
    if value == NOT_AVAILABLE:
        return f"I do not have the {slot.label} of {name}."
    if slot.answer:
        return fill(slot.answer, value, name)
    if has_phrase(slot, value):
        return f"{name} has {phrase(slot, value)}."
    return f"The {slot.label} of {name} is {quantity(slot, value).removesuffix('.')}."


def with_wishes(domain: Domain, items: Sequence[Item]) -> str:
    wishes = [item for item in items if item.slot != NAME and item.value != DONTCARE]
    return f" with {listed(wish_phrases(domain, wishes))}" if wishes else ""


def phrases(domain: Domain, items: Sequence[Item]) -> list[str]:
    return [phrase(domain.slots[slot], value or DONTCARE) for slot, value, _ in items if slot]


def wish_phrases(domain: Domain, items: Sequence[Item]) -> list[str]:
    """One for each slot, however many items its condition takes."""
    return [_wish_phrase(domain.slots[slot], wish) for slot, wish in wishes_in(items).items()]


def _wish_phrase(slot: Slot, wish: Wish) -> str:
    if isinstance(wish, str):
        return phrase(slot, wish or DONTCARE)
    parts = [listed([phrase(slot, value) for value in wish.any_of], "or")] if wish.any_of else []
    if bounds := [bound for bound in (wish.lower, wish.upper) if bound]:
        words = _BOUNDS["number" if slot.scale == "number" else "moment"]
        limits = [words[op].format(quantity(slot, value)) for op, value in bounds]
        if [op for op, _ in bounds] == [">=", "<="]:
            least, most = (quantity(slot, value) for _, value in bounds)
            limits = [f"of {least}" if least == most else f"from {least} to {most}"]
        parts.append(f"{_a_label(slot)} {listed(limits)}")
    if wish.none_of:
        others = listed([quantity(slot, value) for value in wish.none_of], "or")
        parts.append(f"any {slot.label} but {others}")
    return listed(parts)


def extreme(slot: Slot, highest: bool) -> str:
    words = ("earliest", "latest") if slot.type in ("time", "date") else DIRECTIONS
    return f"the {words[highest]} {slot.label}"


def quantity(slot: Slot, value: str) -> str:
    """With the slot's unit: a currency's sign goes first, and anything else last."""
    if not slot.unit or (number := slot.canonical(value)) is None:
        return value
    value = number
    if unicodedata.category(slot.unit[-1]) != "Sc":
        return f"{value}{' ' * (slot.unit != '%')}{slot.unit}"
    whole, point, cents = value.partition(".")
    return f"{slot.unit}{whole}{point}{cents.ljust(2 * len(point), '0')}"


def phrase(slot: Slot, value: str) -> str:
    """A noun phrase that can follow "with", "has" and "would like"."""
    if value == DONTCARE:
        return f"any {slot.label}"
    if value in slot.phrases:
        return slot.phrases[value]
    if slot.phrase:
        return fill(slot.phrase, value)
    if slot.vocabulary and slot.vocabulary.yes_no and value in slot.vocabulary.yes_no:
        return slot.label if value == slot.vocabulary.yes_no[0] else f"no {slot.label}"
    if _counts(slot, value):
        return f"{value} {slot.label}"
    if slot.is_ordered and slot.canonical(value):
        return f"{_a_label(slot)} of {quantity(slot, value)}"
    return f"{value} as the {slot.label}"


def has_phrase(slot: Slot, value: str) -> bool:
    """Whether a row is better said to have this value than to be it."""
    yes_no = slot.vocabulary and slot.vocabulary.yes_no
    return bool(
        slot.phrase or value in slot.phrases or slot.separator or yes_no or _counts(slot, value)
    )


def _counts(slot: Slot, value: str) -> bool:
    """As in "4 stars"."""
    return (
        slot.type == "number" and not slot.unit and slot.label.endswith("s") and value.isdecimal()
    )


def _a_label(slot: Slot) -> str:
    return f"{'an' if slot.label[0] in 'aeiou' else 'a'} {slot.label}"


def listed(parts: Sequence[str], conjunction: str = "and") -> str:
    return (
        f"{', '.join(parts[:-1])} {conjunction} {parts[-1]}" if len(parts) > 1 else "".join(parts)
    )
