"""A domain's values as English phrases, from which replies are made."""

import re
from collections.abc import Sequence

from nextact.dialogue.domain.domain import Domain, Slot
from nextact.dialogue.domain.spelling import NOT_AVAILABLE
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.state.acts import Item

_PLACEHOLDER = re.compile(r"\{(name|value)\}")


def fill(template: str, value: str, name: str = "") -> str:
    """In one pass, so that braces in a name or value stay text."""
    filled = _PLACEHOLDER.sub(lambda found: name if found[1] == "name" else value, template)
    return filled[:1].upper() + filled[1:] if template.startswith("{name}") else filled


def fact(name: str, slot: Slot, value: str) -> str:
    if value == NOT_AVAILABLE:
        return f"I do not have the {slot.label} of {name}."
    if slot.answer:
        return fill(slot.answer, value, name)
    yes_no = slot.vocabulary and slot.vocabulary.yes_no
    if slot.phrase or value in slot.phrases or slot.separator or yes_no:
        return f"{name} has {phrase(slot, value)}."
    return f"The {slot.label} of {name} is {value.removesuffix('.')}."


def with_wishes(domain: Domain, items: Sequence[Item]) -> str:
    wishes = [item for item in items if item.slot != NAME and item.value != DONTCARE]
    return f" with {listed(phrases(domain, wishes))}" if wishes else ""


def phrases(domain: Domain, items: Sequence[Item]) -> list[str]:
    return [phrase(domain.slots[slot], value or DONTCARE) for slot, value, _ in items if slot]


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
    return f"{value} as the {slot.label}"


def listed(parts: Sequence[str], conjunction: str = "and") -> str:
    return (
        f"{', '.join(parts[:-1])} {conjunction} {parts[-1]}" if len(parts) > 1 else "".join(parts)
    )
