import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextact.dialogue.errors import NextactError
from nextact.dialogue.state.acts import NO_NAME, Act, Item, parse_act

slots = st.from_regex(r"[a-z][a-z_.]{0,8}", fullmatch=True)
items = slots.map(Item) | st.builds(Item, slots, st.text(), st.sampled_from(["=", "!="]))


@given(st.lists(items, max_size=5))
def test_any_value_survives_the_string_form(items):
    act = Act("confirm", tuple(items))
    assert parse_act(str(act)) == act


@given(st.text(alphabet="inform()=!,\"'\\ a", max_size=30))
def test_any_text_parses_or_is_refused(text):
    try:
        act = parse_act(f"inform({text})")
    except NextactError as error:
        assert error.code == "invalid_act"  # noqa: PT017
    else:
        assert parse_act(str(act)) == act


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("bye()", Act("bye")),
        (" Request( phone , addr ) ", Act("request", (Item("phone"), Item("addr")))),
        ("inform(food=modern european)", Act("inform", (Item("food", "modern european"),))),
        ("inform(name=luigi's)", Act("inform", (Item("name", "luigi's"),))),
        ("inform(food='thai')", Act("inform", (Item("food", "thai"),))),
        ('inform(="dontcare")', Act("inform", (Item("", "dontcare"),))),
        ('inform(name=none, name!="a, b")', Act("inform", (NO_NAME, Item("name", "a, b", "!=")))),
    ],
)
def test_parses_pydial_syntax(text, expected):
    assert parse_act(text) == expected


@pytest.mark.parametrize("text", ["", "hello", 'inform(food="thai)', "inform(,)", "a()|b(c=d=e)"])
def test_refuses_what_is_no_act(text):
    with pytest.raises(NextactError, match="not an act string"):
        parse_act(text)


def test_the_four_kinds_of_inform_share_one_string_type():
    assert str(Act("offer", (Item("name", "x"),))) == 'inform(name="x")'
    assert str(Act("nomatch", (NO_NAME, Item("a", "b")))) == 'inform(name=none,a="b")'
