"""Every query of a catalogue, against a naive filter over the cells."""

import math
import operator
from collections import Counter
from random import Random

import pytest

from nextact.dialogue.domain.catalogue import each_row
from nextact.dialogue.domain.folders import load_path
from nextact.dialogue.domain.wishes import Bound, Condition, Order

FILE = """format = 2
catalogue = "t.csv"
[search.colour]
[search.tags]
separator = "|"
[search.price]
type = "number"
[search.weight]
ranges = { light = 10, heavy = 30 }
[search.times]
type = "time"
separator = "|"
[search.code]
[info.made]
type = "date"
"""
SEARCHED = ("colour", "tags", "price", "weight", "times", "code")
ORDERED = ("price", "weight", "times", "made")
COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
DRAW = {
    "colour": lambda random: random.choice(["red", "green", "blue"]),
    "tags": lambda random: f"tag{random.randrange(20)}",
    "price": lambda random: f"{random.randrange(-20, 600) / 2:g}",
    "weight": lambda random: str(random.randrange(40)),
    "times": lambda random: f"{random.randrange(26):02}:30",
    "code": lambda random: f"c{random.randrange(10**6)}",
    "made": lambda random: f"2026-03-{random.randint(1, 28):02}",
}


def draw_cell(slot, random):
    count = random.randint(1, 3) if slot in ("tags", "times") else 1
    return list(dict.fromkeys(DRAW[slot](random) for _ in range(count)))


def size(slot, value):
    return float(value.replace(":", "").replace("2026-03-", ""))


def values(row, slot):
    if slot == "weight":
        return ["light" if int(v) < 10 else "heavy" for v in row[slot] if int(v) < 30]
    return row[slot]


def meets(row, slot, wish):
    own = values(row, slot)
    if isinstance(wish, str):
        return wish == "dontcare" or wish in own
    bounds = [bound for bound in (wish.lower, wish.upper) if bound]
    inside = (
        all(COMPARE[op](size(slot, value), size(slot, limit)) for op, limit in bounds)
        for value in row[slot]
    )
    return (
        (not wish.any_of or any(value in own for value in wish.any_of))
        and not any(value in own for value in wish.none_of)
        and (not bounds or any(inside))
    )


def draw_wish(slot, rows, random):
    def some(counts):
        pool = [v for row in random.choices(rows, k=30) for v in values(row, slot)]
        return tuple(random.choices([*pool, "999"], k=random.choice(counts)))

    def bound(*ops):
        wanted = slot in ORDERED and random.random() < 0.5
        return Bound(random.choice(ops), DRAW[slot](random)) if wanted else None

    if random.random() < 0.3:
        return random.choice([*some([3]), "dontcare"])
    return Condition(some([0, 0, 2, 25]), some([0, 0, 1, 20]), bound(">", ">="), bound("<", "<="))


def entropy(rows, slot):
    counts = Counter((*values(row, slot), None)[0] for row in rows)
    return -sum(n / len(rows) * math.log(n / len(rows)) for n in counts.values())


@pytest.mark.parametrize(("count", "queries"), [(1, 30), (8, 200), (300, 100), (5000, 12)])
def test_every_query_equals_a_naive_filter(tmp_path, count, queries):
    random = Random(count)
    rows = [
        {slot: [] if n and random.random() < 0.1 else draw_cell(slot, random) for slot in DRAW}
        for n in range(count)
    ]
    lines = [f"row {n}," + ",".join(map("|".join, row.values())) for n, row in enumerate(rows)]
    (tmp_path / "t.csv").write_text("\n".join([f"name,{','.join(DRAW)}", *lines]))
    (tmp_path / "t.domain.toml").write_text(FILE)
    catalogue = load_path(tmp_path)[0].catalogue
    for _ in range(queries):
        slots = random.sample(list(DRAW), random.randint(0, 3))
        wishes = {slot: draw_wish(slot, rows, random) for slot in slots}
        met = [sum(meets(row, *wish) for wish in wishes.items()) for row in rows]
        expected = [n for n in range(count) if met[n] == len(wishes)]
        found, matches = catalogue.matching(wishes), [rows[n] for n in expected]
        assert list(each_row(found)) == expected
        most = max(met)
        assert list(each_row(catalogue.closest(wishes))) == [
            n for n in range(count) if met[n] == most
        ]
        assert len(catalogue.to_relax(wishes)) == len(wishes) - most

        n = random.randrange(count)
        for slot, wish in wishes.items():
            assert catalogue.row_has(n, slot, wish) == meets(rows[n], slot, wish)

        total, entropies = catalogue.spread(tuple(wishes.items()))
        assert total == len(expected)
        if total <= 512:
            assert entropies == pytest.approx([entropy(matches, slot) for slot in SEARCHED])

        slot, at_most = random.choice(SEARCHED), random.choice([0, 3, 30])
        left = {value for row in matches for value in values(row, slot)}
        among = catalogue.values_among(found, slot, at_most)
        assert among is None if len(left) > at_most else sorted(among) == sorted(left)
        kinds = {frozenset(values(row, slot)) for row in matches}
        assert catalogue.differ_on_any(found, [slot]) == (len(kinds) > 1)

        slot, sign = random.choice(ORDERED), random.choice([1, -1])
        places = [min((sign * size(slot, v) for v in row[slot]), default=math.inf) for row in rows]
        in_order = list(catalogue.ordered(found, Order(slot, descending=sign < 0)))
        assert in_order == sorted(expected, key=places.__getitem__)
        assert list(catalogue.ordered(found, None)) == expected
        assert catalogue.cell_value(n, slot) == (*rows[n][slot], None)[0]
