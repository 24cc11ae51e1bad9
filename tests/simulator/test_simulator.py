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
from nextact.simulator.agenda.corruption import Corrupter
from nextact.simulator.agenda.goals import BenchmarkConstraints, Goal
from nextact.simulator.agenda.judge import extrinsic_bonus, goal_is_met
from nextact.simulator.agenda.noise import BenchmarkRecogniser
from nextact.simulator.agenda.temperament import Temperament
from nextact.simulator.agenda.user import AgendaUser
from nextact.simulator.evaluation import LocalSystem, Score, play_task, score_task
from nextact.simulator.random_policy import RandomPolicy
from nextact.simulator.task import read_task


@pytest.fixture
def teas(tea_folder):
    return load_domains([tea_folder])


def tea_user(teas, **chances):
    """A user who does nothing by chance, except what `chances` names."""
    wishes = {"colour": "green", "origin": "China"}
    goal = Goal(teas["teas"], wishes, {"name": None, "code": None}, patience=4)
    temperament = Temperament(**dict.fromkeys(Temperament._fields, 0) | chances)
    return AgendaUser(goal, temperament, Random(0))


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
        ({"overlook_conflict": 1}, BAD_OFFER, 'confirm(colour="green")'),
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
    assert str(tea_user(teas, **chances).reply(heard)) == said


def test_patience_runs_out_on_repeats_and_on_the_wrong_subtask(teas):
    user = tea_user(teas)
    said = [user.reply(act("request", colour=None)).type for _ in range(5)]
    assert said == ["inform"] * 4 + ["bye"]
    user = tea_user(teas)
    said = [user.reply_to_wrong_subtask() for _ in range(4)]
    assert [(each.type, len(each.items)) for each in said] == [("inform", 2)] * 3 + [("bye", 0)]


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
    goal = Goal(teas["teas"], {"origin": origin}, {"name": name, "code": code}, 4, rejected)
    assert goal_is_met(goal) == met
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
        return [
            e.first_goals for e in play_task(LocalSystem(policy, domains), task, 20, 3, purpose)
        ]

    tested = goals(RulePolicy(), 0)
    assert goals(RandomPolicy(0), 0.3) == tested
    for purpose in ("training", "selection"):
        assert not any(goal in tested for goal in goals(RulePolicy(), 0, purpose))


@pytest.mark.parametrize("slots", [3, 8, 21, 22])
def test_goals_are_those_that_the_standard_library_would_draw(slots):
    random = Random(slots)
    values = {f"slot{n}": "abcdefgh"[: 3 + n % 5] for n in range(slots)}
    rows = [{"name": str(n)} | {s: random.choice(values[s]) for s in values} for n in range(150)]
    columns = [Slot(s, s, Vocabulary(values[s]), searchable=True) for s in values]
    domain = Domain("d", Wording("d", "d"), [name_slot(r["name"] for r in rows), *columns], rows)

    def plainly(random):
        while True:
            chosen = random.sample(domain.search_slots, 3)
            goal = {s: random.choice((*domain.slots[s].values, DONTCARE)) for s in chosen}
            if domain.catalogue.matching(goal).bit_count() in (2, 3):
                return goal

    draw, ours, theirs = BenchmarkConstraints(domain).draw, Random(0), Random(0)
    assert [draw(ours) for _ in range(50)] == [plainly(theirs) for _ in range(50)]


@pytest.mark.parametrize("error_rate", [0, 0.05, 0.15, 0.22, 0.5])
def test_noise_at_any_rate(domains, error_rate):
    mishear = BenchmarkRecogniser({"hotels": Corrupter(domains["hotels"])}, error_rate, Random(0))
    true = act("inform", area="north")
    lists = [mishear(true, "hotels") for _ in range(3000)]
    assert fmean(nbest[0][0] != true for nbest in lists) == pytest.approx(error_rate, abs=0.02)
    for nbest in lists:
        assert sum(confidence for _, confidence, _ in nbest) == pytest.approx(1)
        assert len(nbest) <= 6
        assert all(heard.type != "bye" for heard, _, _ in nbest)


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
