"""Domains made up at random, so that a policy learns no one catalogue's habits."""

import math
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate, islice
from random import Random
from typing import Any, get_args

from nextact.dialogue.domain.domain import Domain, Slot, Wording, name_slot
from nextact.dialogue.domain.quantities import SlotType
from nextact.dialogue.domain.spelling import Vocabulary
from nextact.dialogue.domain.transactions import Detail, DetailType, Transaction
from nextact.dialogue.domain.wishes import NAME

MAX_SLOTS = 15
_ROWS = (20, 3000)
_KINDS_OF_ROW = 6
# Of a domain: that it has columns of quantities, and that it has `required` slots.
_TYPED_CHANCE, _REQUIRED_CHANCE = 0.4, 0.15
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmprstvz" for vowel in "aeiou"]

# Of a domain in a linked group. The first always books, and only the last may have no rows.
_ROWLESS_CHANCE, _SEARCH_ONLY_CHANCE = 0.3, 0.15
_TWO_TRANSACTIONS_CHANCE, _OPTIONAL_CHANCE = 0.15, 0.15
# That a domain has a slot which its group has in common, and that it is linked if so.
_SHARING_CHANCE, _SUGGESTING_CHANCE = 0.6, 0.85
_DEFAULT_CHANCE, _BOUND_CHANCE, _ONE_OF_CHANCE, _PRIVATE_CHANCE = 0.2, 0.4, 0.25, 0.3
_MAX_OWN_DETAILS = 3
_ALLOWS: list[Any] = [("change", "cancel")] * 4 + [("cancel",), ("change",), ()]
# Longer than any slot that a table is given, so that no two clash.
_LONG_WORD = (5, 5)

# A detail's table in a domain file.
_Terms = dict[str, Any]


@dataclass
class _Sketch:
    name: str
    slots: dict[str, Slot]
    rows: list[dict[str, str]]
    books: bool
    details: dict[str, _Terms] = field(default_factory=dict)


def generate_domain(name: str, random: Random) -> Domain:
    return Domain(name, Wording(name, name), *_table(random))


def _table(random: Random) -> tuple[list[Slot], list[dict[str, str]]]:
    count = _log_uniform(*_ROWS, random)
    # Mostly the sizes that people write, but now and then up to the limit.
    slot_count = random.randint(1, MAX_SLOTS) if random.random() < 0.5 else random.randint(3, 7)
    slot_names = made_up_words(slot_count + random.randint(1, 9), random)
    names = made_up_words(count, random, syllables=(3, 5))
    repeats = random.choice((0, 0, 0.1))
    rows = [{NAME: random.choice(names) if random.random() < repeats else own} for own in names]
    kinds = list(islice(_whole_numbers(0, _KINDS_OF_ROW - 1, random), count))
    slots = [name_slot(row[NAME] for row in rows)]
    typed: list[str] = []
    if random.random() < _TYPED_CHANCE:
        typed = random.sample(slot_names, random.randint(1, min(3, len(slot_names))))
    required = random.randint(1, 3) if random.random() < _REQUIRED_CHANCE else 0
    for place, slot_name in enumerate(slot_names):
        if slot_name in typed:
            slot, cells = _quantity_column(slot_name, place < slot_count, count, random)
        elif place < slot_count:
            slot, cells = _search_column(slot_name, kinds, random)
        else:
            slot, cells = Slot(slot_name, slot_name), [f"{slot_name} {n}" for n in range(count)]
        if place < required and slot.searchable and all(cells):
            slot = replace(slot, required=True)
        slots.append(slot)
        for row, cell in zip(rows, cells, strict=True):
            row[slot_name] = cell
    return slots, rows


def _search_column(name: str, kinds: list[int], random: Random) -> tuple[Slot, list[str]]:
    size = random.randint(2, 7) if random.random() < 0.7 else _log_uniform(8, 300, random)
    values = ["yes", "no"] if size == 2 and random.random() < 0.7 else made_up_words(size, random)
    skew = random.uniform(0, 1.6)
    weights = list(accumulate(rank**-skew for rank in range(1, size + 1)))
    # Columns go together in real tables: each kind of row has its own favourite values.
    favourites = [random.sample(values, size) for _ in range(_KINDS_OF_ROW)]
    by_kind = random.random() < 0.4
    blanks = random.choice((0, 0, 0, 0.05, 0.2, 0.5))
    longest = 3 if size > 4 and random.random() < 0.1 else 1
    cells, draw, counts = list[str](), random.random, _whole_numbers(1, longest, random)
    # Most of a domain's draws are made here, so `random.choices` is written out.
    for kind in kinds:
        parts = []
        for _ in range(0 if cells and draw() < blanks else next(counts)):
            parts.append(favourites[kind * by_kind][bisect(weights, draw() * weights[-1])])
        cells.append("|".join(parts))
    if random.random() < 0.5:
        # Otherwise the recogniser also knows values that no row has.
        used = {value for cell in set(cells) for value in cell.split("|")}
        values = [value for value in values if value in used]
    return Slot(name, name, Vocabulary(values), searchable=True, separator="|"), cells


def _quantity_column(
    name: str, searchable: bool, count: int, random: Random
) -> tuple[Slot, list[str]]:
    """Anything from a few stars to prices that nearly all differ, or a timetable."""
    kind: SlotType = "time" if random.random() < 0.3 else "number"
    size = _log_uniform(3, 300, random)
    numbers = sorted(random.sample(range(24 * 60 if kind == "time" else 3 * size), size))
    values = [f"{n // 60:02}:{n % 60:02}" if kind == "time" else str(n) for n in numbers]
    blanks = random.choice((0, 0, 0, 0.05))
    cells = ["" if n and random.random() < blanks else random.choice(values) for n in range(count)]
    if not searchable:
        return Slot(name, name, type=kind), cells
    used = set(cells)
    vocabulary = Vocabulary([value for value in values if value in used], kind=kind)
    means = random.choice(("=", "=", "=", "<=", ">="))
    return Slot(name, name, vocabulary, searchable=True, type=kind, means=means), cells


def made_up_words(count: int, random: Random, syllables: tuple[int, int] = (2, 4)) -> list[str]:
    words, draw, lengths = dict[str, None](), random.random, _whole_numbers(*syllables, random)
    while len(words) < count:
        word = ""
        for _ in range(next(lengths)):
            word += _SYLLABLES[int(draw() * len(_SYLLABLES))]
        words[word] = None
    return list(words)


def _whole_numbers(low: int, high: int, random: Random) -> Iterator[int]:
    """What `random.randint` would give again and again, in a fraction of the time."""
    size = high - low + 1
    bits = size.bit_length()
    while True:
        if (drawn := random.getrandbits(bits)) < size:
            yield low + drawn


def _log_uniform(low: int, high: int, random: Random) -> int:
    return round(math.exp(random.uniform(math.log(low), math.log(high))))


def generate_linked_domains(prefix: str, size: int, random: Random) -> list[Domain]:
    """`size` domains for one task, named `prefix` and a letter. Any of them also work alone.

    They have slots in common, as a hotel and a restaurant have an area, a day and a party, and
    suggest those to each other. Later ones have dates and times that are bound by earlier ones.
    """
    words = iter(made_up_words(4 + 12 * size, random, _LONG_WORD))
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
    slots, rows = _table(random)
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
