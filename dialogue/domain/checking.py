"""`domain check`: what in a loaded domain is probably a mistake."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any

from rapidfuzz import fuzz, process

from nextact.dialogue.domain.digits import AMBIGUOUS, marks_shown, readings_of, unambiguous
from nextact.dialogue.domain.domain import Domain, Domains, Slot
from nextact.dialogue.domain.domain_file import SUFFIX
from nextact.dialogue.domain.quantities import canonical
from nextact.dialogue.domain.spelling import fold, is_blank
from nextact.dialogue.domain.tables import is_link
from nextact.dialogue.domain.weekdays import days_in
from nextact.dialogue.domain.wishes import DONTCARE, NAME
from nextact.dialogue.errors import quoted

_MANY_VALUES = 500
_NEARLY_ALL = 0.9
_LIKELY_TYPO = 85
_TYPOS_SHOWN = 5
_WHEN = ("date", "time")

Finding = dict[str, Any]


def findings_of(domain: Domain, loaded: Sequence[Domain] = ()) -> list[Finding]:
    """Each has a `code`, `detail`, `file` and `column`, and the first `row` that shows it."""
    findings = [*_broken_links(domain, loaded), *_idle_details(domain), *_idle_terms(domain)]
    if domain.is_live or not domain.has_catalogue:
        return findings
    if cause := _why_useless(domain):
        findings.append(
            _finding(domain, "useless", None, None, f"This domain is useless: {cause}.")
        )
    findings += [*_repeated_names(domain), *_unchecked_weekdays(domain)]
    for name in domain.search_slots:
        findings += _slot_findings(domain, domain.slots[name])
    for slot in (each for each in domain.slots.values() if each.scale == "number"):
        findings += _doubtful_numbers(domain, slot)
    return findings


def idle_links(domain: Domain, loaded: Sequence[Domain]) -> list[dict[str, str]]:
    """Links to domains that are not loaded. They do no harm."""
    others = Domains(loaded)
    return [
        {"slot": slot, "link": link}
        for slot, link in domain.links
        if not others.find(link.rpartition(".")[0])
    ]


def _broken_links(domain: Domain, loaded: Sequence[Domain]) -> Iterator[Finding]:
    others = Domains(loaded)
    for slot, link in domain.links:
        name, _, target = link.rpartition(".")
        other = others.find(name)
        if other and not (other.find_slot(target) or target in other.details):
            detail = f"It links to {link}, but {other.name} has no {quoted(target)}."
            yield _finding(domain, "broken_link", slot, None, detail)
        elif other and slot in domain.details and (own := domain.details[slot]).type in _WHEN:
            theirs = other.find_any_slot(target)
            if theirs and theirs.type != own.type and not any(map(own.accepted, theirs.values)):
                detail = f"It is a {own.type}, and {link} is not, so that link does nothing."
                yield _finding(domain, "broken_link", slot, None, detail)


def _idle_details(domain: Domain) -> Iterator[Finding]:
    today = date.today().isoformat()
    for name, own in domain.details.items():
        if not (domain.transactions or domain.lookups):
            cause = "There is no [transaction], so it is never used."
        elif (
            own.type == "date"
            and not own.past
            and min(own.max or today, own.default or today) < today
        ):
            cause = f"Its `{'max' if own.max and own.max < today else 'default'}` is in the past."
        elif (len(own.values) == 1 or (own.min and own.min == own.max)) and own.default is None:
            cause = "It has one value, so asking is no use. Give it a `default`?"
        else:
            continue
        yield _finding(domain, "useless_detail", name, None, cause)


def _unchecked_weekdays(domain: Domain) -> Iterator[Finding]:
    for slot in domain.slots.values() if domain.booked_dates and not domain.weeks else ():
        if any(map(days_in, slot.values[:_MANY_VALUES])) and slot.name != NAME:
            detail = 'It has weekdays, but any date is booked. Add weekdays = "open" or "closed"?'
            yield _finding(domain, "unchecked_weekdays", slot.name, None, detail)


def _idle_terms(domain: Domain) -> Iterator[Finding]:
    for name, own in domain.transactions.items():
        causes = [
            f"gives {fact!r}, which is also the name of a column or a detail"
            for fact in own.gives
            if fact in domain.slots or fact in own.needed
        ]
        for need in (need for need in own.needs if len(need) > 1):
            if met := next((each for each in need if domain.details[each].default), None):
                causes.append(f"never asks for {' or '.join(need)}, as {met} has a default")
        if not (domain.details_of(name) or domain.moment_slots):
            causes += ["allows a change, but has no detail to change"] * ("change" in own.allows)
        for cause in causes:
            yield _finding(domain, "useless_terms", None, None, f"transaction.{name} {cause}.")


def _why_useless(domain: Domain) -> str | None:
    """Simulated users succeed in such a domain, as any row will do for them."""
    rows = len(domain.catalogue.rows)
    if not rows:
        return f"its `only` rules withhold all {domain.withheld:,} rows"
    sayable = [
        domain.catalogue.facets[name]
        for name in domain.search_slots
        if not _holds_links(domain.slots[name])
    ]
    advice = "Choose other search slots, with `domain init --search`"
    if not sayable:
        return f"it is searched only by pictures or links. {advice}"
    kinds = Counter(zip(*sayable, strict=True))
    if (unfound := kinds[((),) * len(sayable)]) * 2 > rows:
        return f"{unfound:,} of its {rows:,} rows have no value to be found by. {advice}"
    if rows > 1 and (alike := max(kinds.values())) >= _NEARLY_ALL * rows:
        return f"no wish tells {alike:,} of its {rows:,} rows apart. {advice}"
    return None


def _holds_links(slot: Slot) -> bool:
    return all(map(is_link, slot.values[:_TYPOS_SHOWN]))


def _finding(
    domain: Domain, code: str, column: str | None, row: int | None, detail: str
) -> Finding:
    """Rows count as in the file, which also has the withheld ones."""
    number = None if row is None else domain.source_rows[row] + 1
    place = {
        "file": str(domain.source or f"{domain.name}{SUFFIX}"),
        "row": number,
        "column": column,
    }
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
        fault = "in no range" if slot.ranges else f"no {slot.type}"
        cell = quoted(rows[unread[0]][slot.name])
        detail = f"{cell} is {fault}. Rows like this: {len(unread)}."
        yield _finding(domain, "outside_ranges", slot.name, unread[0], detail)
    counts = Counter(value for facet in facets for value in facet)
    if len(counts) == 1 or (len(counts) > _MANY_VALUES and not slot.is_ordered):
        cause = "one value, so asking is no use" if len(counts) == 1 else f"{len(counts)} values"
        yield _finding(
            domain, "poor_search_slot", slot.name, None, f"It has {cause}. Make it [info]?"
        )
    else:
        for value, like in list(_likely_typos(counts))[:_TYPOS_SHOWN]:
            row = next(number for number, facet in enumerate(facets) if value in facet)
            detail = f"{quoted(value)} occurs once. Is it a misspelling of {quoted(like)}?"
            yield _finding(domain, "possible_typo", slot.name, row, detail)


def _doubtful_numbers(domain: Domain, slot: Slot) -> Iterator[Finding]:
    """Those such as 1.050, unless the rest of the column shows its decimal mark."""
    cells = domain.catalogue.rows.columns[slot.name]
    doubtful = [(n, found) for n, cell in enumerate(cells) if (found := AMBIGUOUS.search(cell))]
    if doubtful and len(marks_shown(cells)) != 1:
        row, found = doubtful[0]
        detail = (
            f"{found[0]} is ambiguous, and is read as {canonical('number', found[0])}. Write "
            f"{unambiguous(found[0], found[1])} or {readings_of(found)[1]}, whichever is meant. "
            f"Rows like this: {len(doubtful)}."
        )
        yield _finding(domain, "doubtful_number", slot.name, row, detail)


def _likely_typos(counts: Counter[str]) -> Iterator[tuple[str, str]]:
    common = [value for value, count in counts.items() if count > 2 and value != DONTCARE]
    for value, count in counts.items():
        if count == 1 and not any(map(str.isdigit, value)):
            like = process.extractOne(
                value, common, scorer=fuzz.ratio, processor=fold, score_cutoff=_LIKELY_TYPO
            )
            if like:
                yield value, like[0]
