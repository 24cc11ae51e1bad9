import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextact.dialogue.domain.slots import Slot
from nextact.dialogue.domain.spelling import Vocabulary, fold, spelling_key


@pytest.mark.parametrize(
    ("value", "other"),
    [
        ("O+", "O-"), ("O+", "O"), ("A-", "A"), ("A- grade", "A grade"), ("O+", "O\u2212"),
        ("दाल", "दिल"), ("ข้าว", "ขาว"), ("かき", "かぎ"), ("мой", "мои"), ("cá", "cà"),
        ("c++", "c"), ("c#", "c"), ("£5", "$5"), ("5%", "5"), ("20", "<20"), ("18", "18+"),
        ("15", "1,5"), ("12", "1/2"), ("12", "1-2"), ("1:2", "1/2"), ("11/2", "1 1/2"),
        ("5", ".5"), ("5 m", "-5 m"), ("102", "10²"), ("5'", '5"'), ("A 4", "4"),
        ("thai", "!thai"), ("thai", "!=thai"), ("★★", "★★★"),
    ],
)  # fmt: skip
def test_a_near_value_is_not_swapped_in(value, other):
    assert Vocabulary([value]).find(other) is None
    assert Vocabulary([other]).find(value) is None
    both = Vocabulary([value, other])
    assert (both.find(value), both.find(other)) == (value, other)


@pytest.mark.parametrize(
    ("value", "said"),
    [
        ("Málaga", "malaga"), ("Köln", "Koln"), ("Koln", "Köln"), ("Łódź", "lodz"),
        ("Crème brûlée", "creme brulée"), ("Wi-Fi", "wifi"), ("12 inch", "12-inch"),
        ("O-", "o \u2212"), ("Fish & Chips", "fish and chips"), ("Mary's", "Mary\u2019s"),
        ("guesthouse", "a guest house"), ("No. 5", "no 5"), ("price_range", "Price range"),
    ],
)  # fmt: skip
def test_harmless_differences_match(value, said):
    assert Vocabulary([value, "other"]).find(said) == value
    assert spelling_key(value) == spelling_key(said)


def test_a_spelling_that_fits_two_values_is_neither():
    assert Vocabulary(["pâté", "pâte"]).find("pate") is None


@given(st.lists(st.text("aAáàoO+-#.,/ '015दािल²", min_size=1, max_size=4), max_size=30))
def test_two_values_never_resolve_to_each_other(cells):
    vocabulary = Vocabulary(cells)
    assert len(vocabulary.values) == len(set(map(fold, cells)))
    for value in vocabulary.values:
        assert vocabulary.find(value) == vocabulary.find(f" {value.upper()} ") == value


@given(st.lists(st.text("bo+#<15दािल", min_size=1, max_size=4), min_size=2, unique=True))
def test_a_value_that_is_gone_is_not_found_as_another(values):
    assert Vocabulary(values[1:]).find(values[0]) is None


@given(
    st.lists(st.sampled_from(["the ", "a ", "b", "é", "दा", "&", "1", "0", *". -+'"]), max_size=6)
)
def test_a_value_is_found_by_every_spelling_with_its_key(parts):
    value = "".join(parts)
    for said in ("".join(parts[:n] + parts[n + 1 :]) for n in range(len(parts))):
        if spelling_key(said) == spelling_key(value) != "":
            assert Vocabulary([value]).find(said) == value


@pytest.mark.parametrize("said", ["<20", "<=20", "≥ 20", "20+", "max 20", "20 or less", "!=20"])
def test_a_condition_is_no_number_and_no_range(said):
    ranges = {"low": 10, "medium": 25}
    slot = Slot("price", "price", Vocabulary(ranges, ranges=ranges))
    assert (slot.vocabulary.find("20"), slot.canonical("£20.00")) == ("medium", "20")
    assert (slot.vocabulary.find(said), slot.canonical(said)) == (None, None)


@pytest.mark.parametrize(
    ("kind", "unit", "text", "expected"),
    [
        ("number", "£", "£20.00", "20"), ("number", "£", "20 pounds", "20"),
        ("number", "£", "$20", None), ("number", "kg", "500 g", "0.5"),
        ("number", "kg", "2 l", None), ("number", "min", "1.5 hours", "90"),
        ("number", None, "1,500.50", "1500.5"), ("number", "€", "1.234,50 €", "1234.5"),
        ("number", None, "1.1k", "1100"), ("number", None, "\u22125", "-5"),
        ("number", None, "-£5", "-5"), ("number", None, "100", "100"),
        ("number", None, "0.0", "0"), ("number", None, "45 m²", "45"),
        ("number", None, "51 min", "51"), ("number", None, "2 million", None),
        ("number", None, "10-20", None), ("number", None, "nan", None),
        ("time", None, "6:30 PM", "18:30"), ("time", None, "12 a.m.", "00:00"),
        ("time", None, "24:08", "24:08"), ("time", None, "9:05:00", "09:05"),
        ("time", None, "9", None), ("time", None, "13pm", None), ("time", None, "9:60", None),
        ("date", None, "2026-3-1", "2026-03-01"), ("date", None, "1st March 2026", "2026-03-01"),
        ("date", None, "Mar 1, 2026", "2026-03-01"), ("date", None, "03/04/2026", None),
        ("date", None, "2026-02-30", None), ("choice", None, "20", None),
    ],
)  # fmt: skip
def test_canonical_quantities(kind, unit, text, expected):
    slot = Slot("x", "x", type=kind, unit=unit)
    assert slot.canonical(text) == expected
    assert (slot.measure(text) is None) == (expected is None)
    assert expected is None or slot.canonical(expected) == expected


def test_a_slip_anywhere_in_one_of_many_names_is_traced_to_it():
    names = Vocabulary(f"{n * 7919 % 10007} Harbour Road {n}" for n in range(3000))
    name = names.values[1234]
    for place in range(len(name)):
        assert names.nearest(f"{name[:place]}x{name[place:]}") == name
    assert names.nearest("zebra") is None
