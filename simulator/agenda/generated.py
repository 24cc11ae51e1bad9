"""Domains made up at random, so that a policy learns no one catalogue's habits."""

import math
from dataclasses import replace
from itertools import accumulate
from random import Random

from nextact.dialogue.domain.domain import Domain, Slot, Wording, name_slot
from nextact.dialogue.domain.quantities import SlotType
from nextact.dialogue.domain.spelling import Vocabulary
from nextact.dialogue.domain.wishes import NAME

MAX_SLOTS = 15
_ROWS = (20, 3000)
_KINDS_OF_ROW = 6
# Of a domain: that it has columns of quantities, and that it has `required` slots.
_TYPED_CHANCE, _REQUIRED_CHANCE = 0.4, 0.15
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmprstvz" for vowel in "aeiou"]


def generate_domain(name: str, random: Random) -> Domain:
    return Domain(name, Wording(name, name), *generate_table(random))


def generate_table(random: Random) -> tuple[list[Slot], list[dict[str, str]]]:
    count = _log_uniform(*_ROWS, random)
    # Mostly the sizes that people write, but now and then up to the limit.
    slot_count = random.randint(1, MAX_SLOTS) if random.random() < 0.5 else random.randint(3, 7)
    slot_names = made_up_words(slot_count + random.randint(1, 9), random)
    names = made_up_words(count, random, syllables=(3, 5))
    repeats = random.choice((0, 0, 0.1))
    rows = [{NAME: random.choice(names) if random.random() < repeats else own} for own in names]
    kinds = [random.randrange(_KINDS_OF_ROW) for _ in rows]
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
    cells = [
        "|".join(
            random.choices(
                favourites[kind * by_kind], cum_weights=weights, k=random.randint(1, longest)
            )
        )
        if number == 0 or random.random() >= blanks
        else ""
        for number, kind in enumerate(kinds)
    ]
    if random.random() < 0.5:
        # Otherwise the recogniser also knows values that no row has.
        used = {value for cell in cells for value in cell.split("|")}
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
    words: dict[str, None] = {}
    while len(words) < count:
        words["".join(random.choices(_SYLLABLES, k=random.randint(*syllables)))] = None
    return list(words)


def _log_uniform(low: int, high: int, random: Random) -> int:
    return round(math.exp(random.uniform(math.log(low), math.log(high))))
