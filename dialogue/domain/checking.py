"""`domain check`: what in a loaded domain's catalogue is probably a mistake."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from rapidfuzz import fuzz, process

from nextact.dialogue.domain.domain import Domain, Slot
from nextact.dialogue.domain.spelling import fold, is_blank
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.errors import quoted

_MANY_VALUES = 500
_LIKELY_TYPO = 85
_TYPOS_SHOWN = 5

Finding = dict[str, Any]


def findings_of(domain: Domain) -> list[Finding]:
    """Each has a `code`, `detail`, `file` and `column`, and the first `row` that shows it."""
    findings = list(_repeated_names(domain))
    for name in domain.search_slots:
        findings += _slot_findings(domain, domain.slots[name])
    return findings


def _finding(domain: Domain, code: str, column: str, row: int | None, detail: str) -> Finding:
    place = {"file": str(domain.source), "row": None if row is None else row + 1, "column": column}
    return {"code": code, "detail": detail, **place}


def _repeated_names(domain: Domain) -> Iterator[Finding]:
    catalogue = domain.catalogue
    repeats = [n for n, row in enumerate(catalogue.rows) if catalogue.named(row[NAME])[0] != n]
    if repeats:
        name = quoted(catalogue.rows[repeats[0]][NAME])
        detail = f"The name {name} was used before. Rows with a repeated name: {len(repeats)}."
        yield _finding(domain, "repeated_name", NAME, repeats[0], detail)


def _slot_findings(domain: Domain, slot: Slot) -> Iterator[Finding]:
    facets, rows = domain.catalogue.facets[slot.name], domain.catalogue.rows
    unfound = [number for number, facet in enumerate(facets) if not facet]
    if blank := [n for n in unfound if is_blank(rows[n][slot.name])]:
        detail = f"An empty cell matches no wish. Rows like this: {len(blank)}."
        yield _finding(domain, "empty_cells", slot.name, blank[0], detail)
    if unread := [n for n in unfound if not is_blank(rows[n][slot.name])]:
        detail = (
            f"{quoted(rows[unread[0]][slot.name])} is in no range. Rows like this: {len(unread)}."
        )
        yield _finding(domain, "outside_ranges", slot.name, unread[0], detail)
    counts = Counter(value for facet in facets for value in facet)
    if len(counts) == 1 or len(counts) > _MANY_VALUES:
        cause = "one value, so asking is no use" if len(counts) == 1 else f"{len(counts)} values"
        yield _finding(
            domain, "poor_search_slot", slot.name, None, f"It has {cause}. Make it [info]?"
        )
    else:
        for value, like in list(_likely_typos(counts))[:_TYPOS_SHOWN]:
            row = next(number for number, facet in enumerate(facets) if value in facet)
            detail = f"{quoted(value)} occurs once. Is it a misspelling of {quoted(like)}?"
            yield _finding(domain, "possible_typo", slot.name, row, detail)


def _likely_typos(counts: Counter[str]) -> Iterator[tuple[str, str]]:
    common = [value for value, count in counts.items() if count > 2 and value != DONTCARE]
    for value, count in counts.items():
        if count == 1 and not any(map(str.isdigit, value)):
            like = process.extractOne(
                value, common, scorer=fuzz.ratio, processor=fold, score_cutoff=_LIKELY_TYPO
            )
            if like:
                yield value, like[0]
