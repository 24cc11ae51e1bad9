from collections import Counter
from itertools import combinations, product
from math import prod
from random import Random
from statistics import fmean

import pytest

from nextact.dialogue.decide.rules import RulePolicy
from nextact.dialogue.domain.domain import Domain, Slot, Wording, name_slot
from nextact.dialogue.domain.folders import load_domains
from nextact.dialogue.domain.spelling import Vocabulary
from nextact.dialogue.domain.wishes import DONTCARE
from nextact.dialogue.respond.grounding import ground
from nextact.dialogue.state.acts import NO_NAME, Act, Item
from nextact.simulator.channel.mishearing import Mishearer
from nextact.simulator.channel.recognisers import BenchmarkRecogniser
from nextact.simulator.evaluation import LocalSystem, Score, play_task, score_task
from nextact.simulator.judge.verdicts import (
    extrinsic_bonus,
    verdict_on,
)
from nextact.simulator.random_policy import RandomPolicy
from nextact.simulator.seeding import Dice
from nextact.simulator.task import read_task
from nextact.simulator.user.drawing_wishes import BenchmarkWishes
from nextact.simulator.user.goals import Goal
from tests.simulator.users import User


@pytest.fixture
def teas(tea_folder):
    return load_domains([tea_folder])


def tea_user(teas, **chances):
    wishes = {"colour": "green", "origin": "China"}
    return User(Goal(teas["teas"], wishes, {"name": None, "code": None}, patience=4), **chances)


def act(kind, **items):
    return Act(kind, tuple(Item(*pair) for pair in items.items()))


GOOD_OFFER = act("offer", name="Dragon Well", colour="green", origin="China")
BAD_OFFER = act("offer", name="Red Robe", colour="oolong", origin="China")


@pytest.mark.parametrize(
    ("chances", "heard", "said"),
    [
        ({}, Act("hello"), 'inform(type="tea")'),
        (
            {"greet": 1, "volunteer": 1},
            Act("hello"),
            'hello(type="tea",colour="green",origin="China")',
        ),
        ({}, act("request", origin=None), 'inform(origin="China")'),
        ({}, act("confirm", colour="green"), "affirm()"),
        ({}, BAD_OFFER, 'inform(colour="green")'),
        ({"correct_by_deny": 1}, BAD_OFFER, 'deny(colour="oolong",colour="green")'),
        ({"check_instead": 1}, BAD_OFFER, 'confirm(colour="green")'),
        ({"correct_by_negate": 1}, BAD_OFFER, 'negate(colour="green")'),
        (
            {"correct_by_negate": 1, "several_acts": True, "corrects_all": True},
            act("offer", name="Morning Fog", colour="black", origin="India"),
            'negate() inform(colour="green",origin="China")',
        ),
        (
            {"makes_sure": True},
            act("offer", name="Red Robe", colour="green"),
            'inform(origin="China")',
        ),
        ({}, GOOD_OFFER, "request(code)"),
        ({"name_in_request": 1}, GOOD_OFFER, 'request(code,name="Dragon Well")'),
        ({"reject_first_offer": 1}, GOOD_OFFER, "reqalts()"),
        (
            {"spot_check": 1},
            act("offer", name="Red Robe", origin="China"),
            'confirm(colour="green")',
        ),
        (
            {"relax": 1},
            Act("nomatch", (NO_NAME, Item("origin", "China"))),
            'reqalts(origin="dontcare")',
        ),
    ],
)
def test_the_users_reactions(teas, chances, heard, said):
    user = tea_user(teas, **chances)
    assert (user if heard.type == "hello" else user.greeted()).reply(heard) == said


def test_a_wish_that_came_up_only_in_a_denial_is_said_again(teas):
    user = tea_user(teas, correct_by_deny=1, pending_first=1).greeted()
    assert user.reply(BAD_OFFER).startswith("deny")
    assert user.reply(GOOD_OFFER) == 'inform(colour="green")'


def test_patience_runs_out_on_repeats_and_on_the_wrong_subtask(teas, domains):
    user = tea_user(teas).greeted()
    said = [user.reply(act("request", colour=None)) for _ in range(5)]
    assert said == ['inform(colour="green")'] * 4 + ["bye()"]
    hotel = Goal(domains["hotels"], {"area": "north"}, {"name": None}, patience=4)
    user = User(tea_user(teas).goal, hotel).greeted()
    said = [user.reply(act("request", area=None), "hotels") for _ in range(4)]
    assert all(each.startswith('inform(type="tea",') for each in said[:3])
    assert (said[3], user.goal.gave_up) == ('inform(type="hotel")', True)


@pytest.mark.parametrize(
    ("origin", "name", "code", "rejected", "met"),
    [
        ("Taiwan", "Dragon Well", "031", set(), True),
        ("China", "Dragon Well", "not available", set(), True),
        ("Taiwan", "Dragon Well", "999", set(), False),
        ("Taiwan", "Dragon Well", None, set(), False),
        ("Taiwan", "Dragon Well", "031", {"Dragon Well"}, False),
        ("Taiwan", "Morning Fog", "007", set(), False),
    ],
)
def test_the_judge(teas, origin, name, code, rejected, met):
    goal = Goal(
        teas["teas"], {"origin": origin}, {"name": name, "code": code}, 4, rejected=rejected
    )
    assert verdict_on(goal).is_met == met
    good = Goal(teas["teas"], {}, {"name": "Red Robe"}, 4)
    assert extrinsic_bonus([good, goal]) == 2 * met


class WrongNumbers(RulePolicy):
    def choose_actions(self, situations):
        choices = super().choose_actions(situations)
        for situation, choice in zip(situations, choices, strict=True):
            view = situation.running
            said = ground(view, choice.move or self.actions.move(view, choice.index))
            items = [Item("phone", "0") if i.slot == "phone" else i for i in said.act.items]
            choice.move = said._replace(act=Act(said.act.type, tuple(items)))
        return choices


def test_wrong_phone_numbers_fail_the_judge(domains):
    task = read_task("restaurants", domains, 0)

    def successes(policy):
        episodes = play_task(LocalSystem(policy, domains), task, 200, seed=0)
        return [e.success for e in episodes if "phone" in e.goals[0].requests]

    assert fmean(successes(RulePolicy())) > 0.95
    assert fmean(successes(WrongNumbers())) == 0


def test_benchmark_goals(domains):
    task = read_task("restaurants+hotels+laptops", domains, 0)
    assert task.relaxed_domains == []
    for number in range(50):
        for goal in task.episode("test", 0, number).goals:
            assert len(goal.constraints) == 3
            assert goal.domain.catalogue.matching(goal.constraints).bit_count() in (2, 3)


def test_a_small_domain_gets_relaxed_goals(teas):
    task = read_task(None, teas, 0.15)
    assert task.relaxed_domains == ["teas"]
    assert score_task(LocalSystem(RulePolicy(), teas), task, 100, seed=0).success > 0.7


def test_two_policies_meet_the_same_goals_and_purposes_do_not(domains):
    def goals(policy, error_rate, purpose="test"):
        task = read_task("restaurants+hotels", domains, error_rate)
        episodes = play_task(LocalSystem(policy, domains), task, 20, 3, purpose)
        return [[(goal.first_constraints, goal.patience) for goal in e.goals] for e in episodes]

    tested = goals(RulePolicy(), 0)
    assert goals(RandomPolicy(0), 0.3) == tested
    for purpose in ("training", "selection"):
        assert not any(goal in tested for goal in goals(RulePolicy(), 0, purpose))


def test_benchmark_wishes_are_as_likely_as_if_drawn_blindly_until_two_or_three_rows_match():
    random = Random(0)
    values = {f"slot{n}": "abcdefgh"[: 2 + n] for n in range(4)}
    rows = [{"name": str(n)} | {s: random.choice(values[s]) for s in values} for n in range(60)]
    columns = [Slot(s, s, Vocabulary(values[s]), searchable=True) for s in values]
    domain = Domain("d", Wording("d", "d"), [name_slot(r["name"] for r in rows), *columns], rows)
    expected = Counter()
    for slots in combinations(values, 3):
        for wishes in product(*([*values[slot], DONTCARE] for slot in slots)):
            if domain.catalogue.matching(dict(zip(slots, wishes, strict=True))).bit_count() in (
                2,
                3,
            ):
                expected[slots] += 1 / prod(len(values[slot]) + 1 for slot in slots)
    draw, dice = BenchmarkWishes(domain).draw, Dice(0)
    drawn = Counter(tuple(sorted(draw(dice))) for _ in range(4000))
    for slots, weight in expected.items():
        assert drawn[slots] / 4000 == pytest.approx(weight / expected.total(), abs=0.025)


@pytest.mark.parametrize("error_rate", [0, 0.05, 0.15, 0.22, 0.5])
def test_noise_at_any_rate(domains, error_rate):
    mishearers = {"hotels": Mishearer(domains["hotels"], {})}
    mishear = BenchmarkRecogniser(mishearers, error_rate, Dice(0)).guesses_at
    true = act("inform", area="north")
    lists = [mishear(true, "hotels") for _ in range(3000)]
    assert fmean(nbest[0].acts != (true,) for nbest in lists) == pytest.approx(error_rate, abs=0.02)
    for nbest in lists:
        assert sum(confidence for _, confidence, _ in nbest) == pytest.approx(1)
        assert len(nbest) <= 6
        assert all(heard.type != "bye" for (heard,), _, _ in nbest)


def test_turns_and_reward_are_counted_as_the_benchmark_does(domains):
    task = read_task("restaurants+laptops", domains, 0.15)
    episodes = list(play_task(LocalSystem(RandomPolicy(0), domains), task, 40, seed=0))
    episodes += play_task(LocalSystem(RulePolicy(), domains), task, 40, seed=0)
    assert max(episode.turns for episode in episodes) == 50
    score = Score()
    for episode in episodes:
        score.add(episode)
        said = [exchange.user_act.type for exchange in episode.exchanges]
        assert "bye" not in said[:-1]
    assert 0 < score.success < 1
    assert score.reward == pytest.approx(40 * score.success - score.turns)


def test_the_success_interval_is_wilsons():
    assert Score(100, 90).success_interval == pytest.approx((0.8256, 0.9448), abs=1e-4)
