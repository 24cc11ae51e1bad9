"""How simulated users answer echoes, two questions at once, choices, and requests to spell."""

import pytest

from nextact.dialogue.state.acts import parse_act
from nextact.simulator.conditions import Conditions
from nextact.simulator.contracts import Extras
from nextact.simulator.held_out.callers import AgreeableCaller, SlippingCaller
from nextact.simulator.task import read_task
from nextact.simulator.user.goals import Goal, WantedBooking
from tests.simulator.users import User

DETAILS = {"date": "2026-03-09", "time": "19:00", "people": "4"}


@pytest.fixture
def diner(domains):
    values = read_task("restaurants", domains, 0, Conditions("booking")).values

    def diner(**settings):
        wishes = {"food": "thai", "area": "north", "pricerange": "cheap"}
        booking = WantedBooking("book", dict(DETAILS), {})
        goal = Goal(domains["restaurants"], wishes, {"name": None}, 4, wanted=[booking])
        return User(goal, values=values, several_acts=True, corrects_all=True, **settings).greeted()

    return diner


def say(user, *acts):
    *first, last = map(parse_act, acts)
    return user.reply(last, extras=Extras(first))


@pytest.mark.parametrize(
    ("settings", "echoed", "answer"),
    [
        ({}, 'food="thai"', 'inform(area="north")'),
        ({}, 'food="greek"', 'inform(food="thai")'),
        ({}, 'food="thai",people="5"', 'inform(people="4")'),
        ({"overlook_in_echo": 1}, 'food="greek"', 'inform(area="north")'),
        ({"say_only_no": 1, "answer_after_echo": 1}, 'food="greek"', "negate()"),
        ({"correct_by_deny": 1}, 'food="greek"', 'deny(food="greek",food="thai")'),
        (
            {"correct_by_negate": 1, "answer_after_echo": 1},
            'food="greek"',
            'negate() inform(food="thai") inform(area="north")',
        ),
    ],
)
def test_an_echo(diner, settings, echoed, answer):
    assert say(diner(**settings), f"echo({echoed})", "request(area)") == answer


def test_an_echo_does_not_excuse_a_repeated_question(diner):
    user = diner()
    answers = [say(user, 'echo(food="thai")', "request(area)") for _ in range(5)]
    assert answers[-1] == "bye()"
    assert user.goal.gave_up


@pytest.mark.parametrize(
    ("asked", "items"),
    [
        ("area,pricerange", ['area="north"', 'pricerange="cheap"']),
        ("time,people", ['time="19:00"', 'people="4"']),
    ],
)
def test_two_questions_get_two_answers_or_either_one(diner, asked, items):
    assert say(diner(), f"request({asked})") == f"inform({','.join(items)})"
    halves = {say(diner(seed=n, answer_only_one=1), f"request({asked})") for n in range(20)}
    assert halves == {f"inform({item})" for item in items}


def test_a_choice_that_lacks_the_value_gets_the_value(diner):
    assert say(diner(), 'select(people="5",people="14")') == 'inform(people="4")'
    assert say(diner(), 'select(food="greek",food="indian")') == 'inform(food="thai")'


def test_spelling_gives_one_value_and_annoys_only_before_a_plain_try(diner):
    user = diner()
    assert say(user, "spell(food)") == 'inform(food="thai")'
    assert user.goal.patience_lost == 0
    assert say(user, "spell(people)") == 'inform(people="4")'
    assert user.goal.patience_lost == 1


def test_spelling_counts_as_two_turns(domains):
    episode = read_task("restaurants", domains, 0).episode("test", 0, 0)
    slot = episode.goals[0].specific[0]
    ask, spell = parse_act(f"request({slot})"), parse_act(f"spell({slot})")
    episode.hear(None, parse_act("hello()"))
    episode.hear("restaurants", ask, extras=Extras([spell]))
    episode.hear("restaurants", parse_act("reqmore()"))
    assert len(episode.exchanges) == 2
    assert episode.turns == 3


def test_having_to_repeat_itself(diner):
    user = diner(restate=1)
    say(user, "request(area)")
    assert say(user, "request(food)") == 'inform(food="thai") inform(area="north")'
    user = diner(quit=1)
    assert say(user, "request(food)") == 'inform(food="thai")'
    assert say(user, 'confirm(food="greek")') == "bye()"


@pytest.mark.parametrize(
    ("kind", "asked"),
    [(AgreeableCaller, 'confirm(area="south")'), (SlippingCaller, "request(area)")],
)
def test_late_callers_always_put_an_untruth_right(diner, domains, kind, asked):
    values, lapses = read_task("restaurants", domains, 0, Conditions("booking")).values, 0
    for seed in range(60):
        user = diner(seed=seed)
        user.caller = kind(user.caller.person, values)
        if say(user, asked) != 'inform(area="north")':
            lapses += 1
            assert say(user, "request(people)") == 'inform(area="north") inform(people="4")'
    assert lapses
