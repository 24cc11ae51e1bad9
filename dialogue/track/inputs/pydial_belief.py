"""PyDial's form of a belief, which a frontend may post in place of ours."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.errors import Warnings
from nextact.dialogue.track.inputs.posted_fields import as_mapping, as_text, invalid_belief

PYDIAL_PARTS = ("beliefs", "features", "userActs", "active")
# PyDial keeps these among its slots. They are parts of their own in our form.
_NOT_SLOTS = {"method": "method", "discourseAct": "discourse", "requested": "requested"}


@dataclass(frozen=True, slots=True)
class OfferHistory:
    """PyDial's own record of what was offered, which overrides the session's."""

    last_name: str
    since_none: tuple[str, ...]
    just_offered: bool
    just_empty_handed: bool


def from_pydial(
    parts: Mapping[str, Any], domain: Domain, warnings: Warnings, path: str
) -> tuple[dict[str, Any], OfferHistory | None]:
    """The same belief with our form's parts, and what its `features` say was offered."""
    offers = _offers_in(parts.get("features"), domain, warnings, f"{path}.features")
    slots = dict(as_mapping(parts["beliefs"], f"{path}.beliefs"))
    others = {ours: slots.pop(theirs, None) for theirs, ours in _NOT_SLOTS.items()}
    return {"slots": slots, "active": parts.get("active"), **others}, offers


def _offers_in(
    content: object, domain: Domain, warnings: Warnings, path: str
) -> OfferHistory | None:
    def row_name(name: object) -> str:
        return domain.read_value(domain.name_slot, as_text(name, path), warnings)

    if not (features := as_mapping(content, path)):
        return None
    names = features.get("informedVenueSinceNone") or []
    if not isinstance(names, list):
        raise invalid_belief(f"{path}.informedVenueSinceNone", "must be a list of names")
    return OfferHistory(
        row_name(features.get("lastInformedVenue")),
        tuple(filter(None, map(row_name, names))),
        bool(features.get("offerHappened")),
        bool(features.get("lastActionInformNone")),
    )
