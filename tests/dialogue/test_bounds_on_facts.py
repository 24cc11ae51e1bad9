"""A fact such as a rating takes a bound, though nobody is asked for one."""

import pytest

from nextact import Manager

THAI = "inform(food=thai,area=dontcare,pricerange=dontcare)"


@pytest.fixture
def session():
    session = Manager().session(domains=["restaurants"])
    assert session.act(user_acts=[{"act": THAI}]).matches == 17
    return session


@pytest.mark.parametrize(
    "given",
    [
        {"text": "rated at least 4.5"},
        {"text": "a 4.5 star restaurant"},
        {"user_acts": [{"act": "inform(rating>=4.5)"}]},
        {"belief": {"restaurants": {"slots": {"food": "thai", "rating": ">=4.5"}}}},
    ],
)
def test_only_rows_within_the_bound_match(session, given):
    assert session.act(**given).matches == 3


def test_the_offer_states_it_and_the_user_may_take_it_back(session):
    reply = session.act(user_acts=[{"act": "inform(rating>4.5)"}])
    assert "Its rating is 4.6" in reply.text
    session.act(text="any rating")
    assert session.act(user_acts=[{"act": "reqalts()"}]).matches == 17


def test_a_doubtful_bound_is_confirmed_and_one_that_no_row_meets_is_moved(session):
    reply = session.act(user_acts=[{"act": "inform(rating>=5)", "confidence": 0.45}])
    assert reply.act.type == "confirm"
    assert "The highest rating is 4.6" in session.act(text="yes").text
    assert session.act(text="yes").entity["rating"] == "4.6"
