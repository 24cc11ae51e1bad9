"""Groups of made-up domains that book, and that are linked to each other."""

from dataclasses import dataclass, field, replace
from random import Random
from typing import Any, get_args

from nextact.dialogue.domain.domain import Domain, Slot, Wording, name_slot
from nextact.dialogue.domain.spelling import Vocabulary
from nextact.dialogue.domain.transactions import Detail, DetailType, Transaction
from nextact.dialogue.domain.wishes import NAME
from nextact.simulator.agenda.generated import MAX_SLOTS, generate_table, made_up_words

# Of a domain. The first of a group always books, and only the last may have no rows.
_ROWLESS_CHANCE, _SEARCH_ONLY_CHANCE = 0.3, 0.15
_TWO_TRANSACTIONS_CHANCE, _OPTIONAL_CHANCE = 0.15, 0.15
# That a domain has a slot which its group has in common, and that it is linked if so.
_SHARING_CHANCE, _SUGGESTING_CHANCE = 0.6, 0.85
_DEFAULT_CHANCE, _BOUND_CHANCE, _ONE_OF_CHANCE, _PRIVATE_CHANCE = 0.2, 0.4, 0.25, 0.3
_MAX_OWN_DETAILS = 3
_ALLOWS: list[Any] = [("change", "cancel")] * 4 + [("cancel",), ("change",), ()]
# Longer than any slot that a table is given, so that no two clash.
_SYLLABLES = (5, 5)

# A detail's table in a domain file.
_Terms = dict[str, Any]


@dataclass
class _Sketch:
    name: str
    slots: dict[str, Slot]
    rows: list[dict[str, str]]
    books: bool
    details: dict[str, _Terms] = field(default_factory=dict)


def generate_linked_domains(prefix: str, size: int, random: Random) -> list[Domain]:
    """`size` domains for one task, named `prefix` and a letter. Any of them also work alone.

    They have slots in common, as a hotel and a restaurant have an area, a day and a party, and
    suggest those to each other. Later ones have dates and times that are bound by earlier ones.
    """
    words = iter(made_up_words(4 + 12 * size, random, _SYLLABLES))
    sketches = [_sketch(prefix, number, size, random) for number in range(size)]
    _share_a_column(sketches, next(words), random)
    kinds: list[DetailType] = ["integer", random.choice(("choice", "date")), "time"]
    for kind in kinds:
        _share_a_detail(sketches, next(words), _terms(kind, random), random)
    for number, sketch in enumerate(sketches):
        if not sketch.rows:
            places = [f"{other.name}.{NAME}" for other in sketches if other.rows]
            for _ in range(random.randint(1, 2)):
                suggest = random.sample(places, len(places))
                sketch.details[next(words)] = {"type": "text", "suggest": suggest}
        if sketch.books:
            for _ in range(random.randint(not sketch.details, _MAX_OWN_DETAILS)):
                sketch.details[next(words)] = _terms(random.choice(get_args(DetailType)), random)
            _bind(sketch, sketches[:number], random)
    return [_domain(sketch, [next(words) for _ in range(4)], random) for sketch in sketches]


def _sketch(prefix: str, number: int, size: int, random: Random) -> _Sketch:
    name = f"{prefix}{chr(ord('a') + number)}"
    if number == size - 1 and random.random() < _ROWLESS_CHANCE:
        return _Sketch(name, {NAME: name_slot(())}, [], books=True)
    slots, rows = generate_table(random)
    books = number == 0 or random.random() >= _SEARCH_ONLY_CHANCE
    return _Sketch(name, {slot.name: slot for slot in slots}, rows, books)


def _share_a_column(sketches: list[_Sketch], name: str, random: Random) -> None:
    values = made_up_words(random.randint(3, 7), random)
    sharing = [
        sketch
        for sketch in sketches
        if 0 < sum(slot.searchable for slot in sketch.slots.values()) < MAX_SLOTS
        and random.random() < _SHARING_CHANCE
    ]
    for sketch in sharing:
        suggest = _links(sketch, sharing, name, random)
        sketch.slots[name] = Slot(name, name, Vocabulary(values), searchable=True, suggest=suggest)
        if random.random() < 0.2:
            sketch.slots[name] = replace(sketch.slots[name], required=True)
        for row in sketch.rows:
            row[name] = random.choice(values)


def _share_a_detail(sketches: list[_Sketch], name: str, terms: _Terms, random: Random) -> None:
    sharing = [each for each in sketches if each.books and random.random() < _SHARING_CHANCE]
    for sketch in sharing:
        sketch.details[name] = terms | {"suggest": _links(sketch, sharing, name, random)}


def _links(own: _Sketch, sharing: list[_Sketch], name: str, random: Random) -> tuple[str, ...]:
    links = tuple(f"{other.name}.{name}" for other in sharing if other is not own)
    return links if random.random() < _SUGGESTING_CHANCE else ()


def _terms(kind: DetailType, random: Random) -> _Terms:
    terms: _Terms = {"type": kind}
    default = None
    if kind == "choice":
        terms["values"] = made_up_words(random.randint(2, 8), random)
        default = terms["values"][0]
    elif kind in ("integer", "number") and random.random() < 0.8:
        terms |= {"min": "1", "max": str(random.choice((4, 8, 14, 99)))}
        default = "1"
    elif kind == "time" and random.random() < 0.2:
        terms |= {"min": "09:00", "max": "21:00"}
    elif kind in ("text", "phone", "email"):
        terms["private"] = random.random() < _PRIVATE_CHANCE
    return terms | {"default": default} if random.random() < _DEFAULT_CHANCE else terms


def _bind(sketch: _Sketch, earlier: list[_Sketch], random: Random) -> None:
    for terms in sketch.details.values():
        # With limits of its own as well, no value might be left.
        if terms["type"] not in ("date", "time") or "min" in terms:
            continue
        links = []
        for other in earlier:
            kinds = {name: slot.type for name, slot in other.slots.items() if slot.means == "="}
            kinds |= {name: own["type"] for name, own in other.details.items()}
            links += [f"{other.name}.{name}" for name in kinds if kinds[name] == terms["type"]]
        if links and random.random() < _BOUND_CHANCE:
            terms[random.choice(("not_before", "not_after"))] = random.choice(links)


def _domain(sketch: _Sketch, words: list[str], random: Random) -> Domain:
    details = {name: Detail(**terms) for name, terms in sketch.details.items()}
    transactions = {}
    if sketch.books:
        first, second, *facts = words
        names = random.sample(list(details), len(details))
        if len(names) > 2 and random.random() < _OPTIONAL_CHANCE:
            names.pop()
        transactions[first] = _transaction(names, details, facts, random)
        if random.random() < _TWO_TRANSACTIONS_CHANCE:
            some = random.sample(names, random.randint(0, len(names)))
            transactions[second] = _transaction(some, details, facts, random)
    wording, slots = Wording(sketch.name, sketch.name), list(sketch.slots.values())
    return Domain(
        sketch.name, wording, slots, sketch.rows, details=details, transactions=transactions
    )


def _transaction(
    names: list[str], details: dict[str, Detail], facts: list[str], random: Random
) -> Transaction:
    needs: list[tuple[str, ...]] = [(name,) for name in names]
    either = [name for name in names if details[name].default is None][:2]
    if len(either) == 2 and random.random() < _ONE_OF_CHANCE:
        needs = [*(need for need in needs if need[0] not in either), tuple(either)]
    return Transaction(
        needs=tuple(needs),
        gives=tuple(facts[: random.choice((0, 1, 1, 1, 2))]),
        allows=random.choice(_ALLOWS),
        yes_above=random.choice((0.5, 0.5, 0.5, 0.7)),
    )
