"""The text of a domain file and of its catalogue."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nextact.dialogue.domain.capacity import counts
from nextact.dialogue.domain.domain_file import FORMAT
from nextact.dialogue.domain.tables import as_spreadsheet_text
from nextact.dialogue.domain.wishes import NAME
from nextact.importer.columns import LIST_SEPARATOR, Column
from nextact.importer.proposal import Role
from nextact.importer.schemas import Sections
from nextact.importer.shapes.days import day_named, sense_of_days
from nextact.importer.words import in_english, mentions

_HINTS = """\
# Edit freely, then run `nextact domain check` on this file. To ask by a column rather than only
# answer about it, change its [info.x] to [search.x]. A search slot also takes:
#   label = "kind of food"            question = "What would you like to eat?"
#   phrase = "{value} food"           synonyms = { centre = ["downtown"] }"""


def catalogue_text(names: Sequence[str], roles: Sequence[Role]) -> str:
    def cells(role: Role) -> Iterator[str]:
        separator = f" {LIST_SEPARATOR} " if role.kind == "search" else ", "
        return (separator.join(own) for own in role.column.values)

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([NAME, *(role.column.slot for role in roles)])
    writer.writerows(
        map(as_spreadsheet_text, row) for row in zip(names, *map(cells, roles), strict=True)
    )
    return text.getvalue()


def domain_text(
    source: str, top: Mapping[str, str], sections: Sections, reasons: Mapping[str, str]
) -> str:
    hints = _HINTS if "catalogue" in top else _HINTS[: _HINTS.index(" To ask")]
    lines = [f"# Proposed from {source!r}.", hints, *_keys({"format": FORMAT, **top})]
    for name, keys in sections.items():
        kind, _, slot = name.partition(".")
        path = f"{kind}.{_key(slot)}" if slot else kind
        lines += ["", f"[{path}]  # {reasons[slot]}" if slot in reasons else f"[{path}]"]
        lines += _keys(keys)
    return "".join(f"{line}\n" for line in lines)


def slot_section(role: Role, noun: str, labels: Mapping[Column, str]) -> dict[str, Any]:
    column, label = role.column, labels[role.column]
    keys: dict[str, Any] = {
        "label": label if label != column.slot.replace("_", " ") else None,
        "type": column.type if column.type != "choice" else None,
        "unit": None if column.is_capacity else column.unit,
    }
    if role.kind == "search":
        keys |= {
            "separator": LIST_SEPARATOR if column.is_list else None,
            "means": _meaning(role),
            "ranges": role.ranges,
            "phrases": {name: _ranged(name, label) for name in role.ranges},
            "synonyms": _days_in_full(column) if label == "day" else None,
            "question": _question(role, label, noun),
        }
    return keys


def labels_of(columns: Sequence[Column]) -> dict[Column, str]:
    """In English where the header is a known word, unless two columns would then sound alike."""
    own = {column: " ".join(column.words) for column in columns}
    english = {column: _english(column) or own[column] for column in columns}
    said = list(english.values())
    return {c: english[c] if said.count(english[c]) == 1 else own[c] for c in columns}


def _english(column: Column) -> str | None:
    if column.words[0] in ("is", "has", "takes", "accepts", "allows") and len(column.words) > 1:
        return " ".join(column.words[1:])
    if column.has_weekdays and sense_of_days(column.title) == "open":
        return "day"
    if column.is_capacity and not counts("people", column.slot):
        # By this word the reader knows where a party belongs.
        return "number of people"
    if column.is_price and not (column.raw.purpose or mentions("english_price", column.title)):
        return "price"
    label = in_english("labels", column.title)
    if label and label.endswith(" time") and column.type != "time":
        return None
    if label in ("origin", "destination") and column.type != "choice":
        return None
    noun = in_english("nouns", column.title) if column.raw.purpose == "choice" else None
    return label or noun


def _ranged(name: str, label: str) -> str:
    """As in "a low price", and "low calories"."""
    return f"{name} {label}" if re.search(r"[^su]s$", label) else f"a {name} {label}"


def _days_in_full(column: Column) -> dict[str, list[str]]:
    """Callers say "Monday" where the table has "Mon" or "Montag"."""
    days = {value: day_named(value) for value in column.counts}
    return {value: [day] for value, day in days.items() if day and day.lower() != value.lower()}


def _meaning(role: Role) -> str | None:
    """What a bare value asks for. Among many prices, 20 is a budget."""
    title = role.column.title
    if role.column.type == "time":
        return (
            ">=" if mentions("departure", title) else "<=" if mentions("arrival", title) else None
        )
    if role.column.is_capacity:
        return ">="
    if role.ranges:
        return "<=" if role.column.is_price else ">=" if mentions("rating", title) else None
    return None


def _question(role: Role, label: str, noun: str) -> str | None:
    if label == "price" and role.ranges:
        return "How much would you like to spend?"
    if role.ranges:
        *lower, highest = role.ranges
        return f"Should the {label} be {', '.join(lower)} or {highest}?"
    if role.column.type in ("number", "time") and not role.column.is_capacity:
        return f"What {label} would you like?"
    if label in ("type", "category"):
        return f"What {'kind' if label == 'category' else label} of {noun} would you like?"
    return None


def _keys(keys: Mapping[str, Any]) -> list[str]:
    return [
        f"{key} = {_toml(part)}" for key, part in keys.items() if part not in (None, "", [], {})
    ]


def _key(name: str) -> str:
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _toml(name)


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_key(key)} = {_toml(part)}' for key, part in value.items())} }}"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
