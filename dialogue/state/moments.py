"""When a booking is for, and whether that moment has passed."""

from collections.abc import Mapping
from datetime import datetime

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.state.ledger import Details


def passed_slot(domain: Domain, details: Details, row: Mapping[str, str], now: datetime) -> str:
    """The date or time that puts a booking in the past. An empty string if none does.

    A time goes with the date before it, or else with the first. With no date it may be tomorrow's.
    """
    moments = _moments_of_row(domain, row) if domain.moment_slots else []
    for name, value in details.items():
        detail = domain.details[name]
        if detail.type in ("date", "time") and not detail.past:
            moments.append((name, detail.type, value))
    day = next((value for _, kind, value in moments if kind == "date"), None)
    if day is None:
        return ""
    today = now.date().isoformat()
    for slot, kind, value in moments:
        if kind == "date" and (day := value) < today:
            return slot
        if kind == "time" and day == today and value < f"{now:%H:%M}":
            return slot
    return ""


def _moments_of_row(domain: Domain, row: Mapping[str, str]) -> list[tuple[str, str, str]]:
    """A row such as an appointment is itself a moment. A book's date of issue makes it none."""
    slots = [slot for slot in domain.moment_slots if slot.name in row]
    cells = ((slot, slot.quantities_in(row[slot.name])) for slot in slots)
    return [(slot.name, slot.type, max(values)) for slot, values in cells if values]
