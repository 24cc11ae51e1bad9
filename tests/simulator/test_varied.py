"""Varied users, the one-best frontend, generated domains, and the generalist on them."""

from collections import Counter
from itertools import groupby
from random import Random
from statistics import fmean

import pytest

from nextact.dialogue.decide.rules import RulePolicy
from nextact.dialogue.decide.tuned import TunedRulePolicy
from nextact.dialogue.errors import NextactError
from nextact.dialogue.state.acts import NULL, Act, Item
from nextact.dialogue.state.inputs import Hypothesis
from nextact.models.policies import find_checkpoint, load_policy
from nextact.simulator.channel.frontends import OneBestFrontend
from nextact.simulator.evaluation import LocalSystem, play_task, score_task
from nextact.simulator.generated import generate_domain
from nextact.simulator.mixtures import selection_tasks, training_tasks
from nextact.simulator.task import Conditions, Population, Task, read_task
from nextact.simulator.user.temperament import FAMILIES
from tests.support.processes import run, run_json


@pytest.fixture(scope="module")
def episodes(domains):
    task = read_task("restaurants+laptops", domains, 0.3, Conditions("varied"))
    return list(play_task(LocalSystem(RulePolicy(), domains), task, 300, seed=0))


def test_goals_have_one_to_five_constraints_and_any_number_of_matches(domains):
    task = read_task("laptops", domains, 0, Conditions("varied"))
    goals = [task.episode("test", 0, number).goals[0].first_constraints for number in range(1000)]
    assert set(map(len, goals)) == {1, 2, 3, 4, 5}
    matches = Counter(min(domains["laptops"].catalogue.matching(g).bit_count(), 4) for g in goals)
    assert min(matches[0], matches[1], matches[4]) >= 5


def test_users_switch_subtask_and_come_back(episodes):
    visits = [[name for name, _ in groupby(x.subtask for x in e.exchanges)] for e in episodes]
    assert 0.15 < fmean(len(own) > 2 for own in visits) < 0.5


def test_users_change_their_minds_unasked(domains):
    task = read_task("laptops", domains, 0, Conditions("varied"))

    def changes(number):
        episode = task.episode("test", 0, number)
        wishes = episode.goals[0].first_constraints
        episode.hear(None, Act("hello"))
        for slot in [*wishes] * 4:
            episode.hear("laptops", Act("request", (Item(slot),)))
        return episode.goals[0].constraints != wishes

    assert 0.1 < fmean(map(changes, range(300))) < 0.35


def test_noise_is_overconfident_and_sometimes_in_the_wrong_domain(episodes):
    firsts = [(*g.acts, *g[1:], x) for e in episodes for x in e.exchanges for g in x.guesses[:1]]
    assert fmean(act != x.user_act for act, _, _, x in firsts) == pytest.approx(0.3, abs=0.03)
    assert 0.02 < fmean(domain != x.subtask for _, _, domain, x in firsts) < 0.08
    sure = [(confidence, act == x.user_act) for act, confidence, _, x in firsts if confidence > 0.8]
    assert fmean(right for _, right in sure) < fmean(confidence for confidence, _ in sure) - 0.05


def test_the_one_best_frontend_sends_plain_values_and_drops_answered_requests(domains):
    frontend = OneBestFrontend({"restaurants": domains["restaurants"]})

    def sent(act, prompt):
        rival = Hypothesis([Act("inform", (Item("food", "greek"),))], 0.3, "restaurants")
        guesses = [rival, Hypothesis([act], 0.6, "restaurants")]
        request = frontend.request(guesses, [(act, "restaurants")], "restaurants", prompt)
        return request.belief["restaurants"]

    asked = Act("request", (Item("area"),))
    assert sent(Act("inform", (Item("", "dontcare"),)), asked) == {
        "slots": {"area": "dontcare"},
        "requested": [],
    }
    assert sent(Act("request", (Item("phone"),)), NULL)["requested"] == ["phone"]
    answer = Act("answer", (Item("name", "x"), Item("phone", "1")))
    assert sent(Act("thankyou"), answer) == {"slots": {"area": "dontcare"}, "requested": []}


def test_generated_domains_span_the_sizes():
    random = Random(0)
    made = [generate_domain("made", random) for _ in range(120)]
    slots, rows = [len(d.search_slots) for d in made], [len(d.catalogue.rows) for d in made]
    assert (min(slots), max(slots)) == (1, 15)
    assert min(rows) < 50 < 1000 < max(rows)
    assert max(len(slot.values) for d in made for slot in d.slots.values() if slot.searchable) > 150
    assert any(() in column for d in made for column in d.catalogue.facets.values())


def test_checkpoints_are_selected_on_other_generated_domains():
    training, selection = training_tasks(8, 0), selection_tasks(8, 0)["pydial"]
    slots = [
        {d.search_slots for task in own for d in task.domains} for own in (training, selection)
    ]
    # A domain with no rows has no slots to search by.
    assert slots[0] & slots[1] <= {()}
    assert len({task.conditions for task in training}) > 4


@pytest.mark.parametrize(
    ("task", "error_rate", "conditions"),
    [
        ("laptops", 0.3, Conditions("varied")),
        ("hotels", 0.15, Conditions("varied", "one-best")),
        ("restaurants+hotels+laptops", 0.15, Conditions("varied")),
    ],
)
def test_the_generalist_beats_the_rules_on_domains_it_never_saw(
    domains, task, error_rate, conditions
):
    checkpoint = find_checkpoint("comnet")
    assert checkpoint.manifest.settings["generated"] > 0
    task = read_task(task, domains, error_rate, conditions)
    policies = (load_policy(checkpoint), RulePolicy())
    learned, rules = (score_task(LocalSystem(p, domains), task, 150, seed=0) for p in policies)
    assert learned.success > rules.success


def test_the_generalist_benchmark_agrees_with_evaluate(tea_folder, tmp_path):
    table = tmp_path / "boats.csv"
    table.write_text(
        "name,size,hull\n" + "".join(f"b{n},{'sml'[n % 3]},{'ab'[n % 2]}\n" for n in range(12))
    )
    command = ["benchmark", "generalist", "--domains", tea_folder, "--table", table]
    command += ["--dialogues", 16, "--workers", 1, "--out", tmp_path / "out"]
    row = next(row for row in run_json(*command)["rows"] if row["task"] == "boats")
    options = ["--domains", tmp_path / "out/domains", "--users", "varied", "--ser", 0.3]
    options += ["--dialogues", 8]
    assert row["policy"]["reward"] == run_json("evaluate", *options)["reward"]
    for name in ("rules", "rules-tuned"):
        assert row[name]["reward"] == run_json("evaluate", "--policy", name, *options)["reward"]
    assert "| boats | varied, one-best | 15% |" in run(*command).stdout


def test_untagged_guesses_are_the_same_but_for_their_domain(domains):
    def first_guesses(conditions):
        episode = read_task("restaurants+hotels", domains, 0.3, conditions).episode("test", 0, 0)
        episode.hear(None, Act("hello"))
        return episode.next_input().user_acts

    tagged = first_guesses(Conditions())
    assert all(guess.domain for guess in tagged)
    assert first_guesses(Conditions(untagged=True)) == [g._replace(domain=None) for g in tagged]
    options = ["evaluate", "--policy", "rules", "--task", "restaurants+hotels", "--dialogues", 30]
    assert run_json(*options, "--untagged")["turns"] != run_json(*options)["turns"]
    with pytest.raises(NextactError, match="needs --frontend nbest"):
        first_guesses(Conditions(frontend="one-best", untagged=True))


@pytest.mark.parametrize("users", ["varied", "booking"])
@pytest.mark.parametrize(
    "setting", ["makes_sure", "corrects_all", "keeps_its_row", "keeps_its_wishes"]
)
def test_each_way_of_searching_is_a_setting_that_any_user_can_have(domains, users, setting):
    family = FAMILIES[users].but(**{setting: users == "varied"})
    task = Task([domains["restaurants"]], 0.15, Conditions(users), Population(family))
    assert score_task(LocalSystem(TunedRulePolicy(), domains), task, 60, seed=0).success > 0.8
