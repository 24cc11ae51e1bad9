"""The trainer that learns a correction to `rules-tuned`."""

import json

import numpy as np
import pytest
import torch

from nextact.dialogue.decide.thresholds import Thresholds
from nextact.dialogue.decide.tuned import TunedRulePolicy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.errors import NextactError
from nextact.dialogue.state.weighing import Clues, Weighed, Weighing
from nextact.models.comnet.advised import TEACHER, AdvisedPolicy, Teacher
from nextact.models.comnet.weights import TorchQFunction, load_correction
from nextact.models.policies import find_checkpoint, load_policy
from nextact.simulator.evaluation import LocalSystem, Score
from nextact.simulator.task import Conditions, read_task
from nextact.training.improving.improver import Improver
from nextact.training.improving.selection import Trial, worst_gain
from nextact.training.run import TrainingRun
from nextact.training.settings import HierarchySettings, ImprovingSettings, comnet_settings
from nextact.training.thresholds import search_thresholds
from nextact.training.weighing import fitted_to

SMALL = {"width": 16, "critic_width": 24, "layers": 1, "round_dialogues": 40, "warmup_dialogues": 0}


def transcripts(policy, domains, count=25):
    conditions = Conditions("booking", channel="speech", echo=True)
    task = read_task("restaurants+taxi", domains, 0.3, conditions)
    episodes = [task.episode("test", 0, number) for number in range(count)]
    LocalSystem(policy, domains).play(episodes)
    return [episode.transcript() for episode in episodes]


def test_it_starts_as_exactly_the_rules(domains):
    trainee = Improver(ImprovingSettings(**SMALL), domains)
    assert transcripts(trainee.policy, domains) == transcripts(TunedRulePolicy(), domains)


def test_a_run_that_goes_wrong_still_ends_as_the_rules(domains, tmp_path, monkeypatch):
    # It learns the opposite of what a turn costs.
    monkeypatch.setattr("nextact.training.improving.learning.TURNS_PER_UNIT", -10)
    reckless = {"margin": 0, "dialogues": 80, "milestone_dialogues": 60, "batch_size": 32}
    trainee = Improver(ImprovingSettings(**SMALL, **reckless, task="restaurants"), domains)
    checkpoint = TrainingRun(trainee, tmp_path).finish()
    assert checkpoint.manifest.scores["selection_gain_if_trusted"] < -1
    assert transcripts(load_policy(checkpoint), domains) == transcripts(TunedRulePolicy(), domains)


def test_it_learns_to_overrule_rules_that_waste_turns(domains, monkeypatch):
    wasteful = Thresholds(
        trusted=1.0, many_if_bookable=9, many_wishes=9, few_matches=0, ask_until=25
    )
    monkeypatch.setattr(
        "nextact.training.improving.improver.Teacher",
        lambda margin: Teacher(thresholds=wasteful, margin=margin),
    )
    settings = SMALL | {"round_dialogues": 100, "batch_size": 64, "learning_rate": (5e-3, 1e-3)}
    trainee = Improver(ImprovingSettings(**settings, task="hotels", dialogues=500), domains)
    task = read_task("hotels", domains, 0.15)

    def score():
        episodes = [task.episode("test", 0, number) for number in range(100)]
        LocalSystem(trainee.policy, domains).play(episodes)
        return Score.of(episodes)

    before = score()
    trainee.train_until(500)
    assert score().reward > before.reward + 1


def test_a_resumed_run_has_the_same_weights():
    settings = ImprovingSettings(**SMALL | {"round_dialogues": 10}, generated=1, dialogues=30)
    whole, resumed = (Improver(settings, Domains(())) for _ in range(2))
    whole.train_until(20)
    resumed.restore({name: tensor.clone() for name, tensor in whole.state().items()})
    resumed.done = whole.done
    for trainee in (whole, resumed):
        trainee.train_until(30)
    ours, theirs = whole.state(), resumed.state()
    assert all(torch.equal(ours[name], theirs[name]) for name in ours)


def test_the_bundled_export_chooses_as_its_weights_do(domains):
    checkpoint = find_checkpoint("comnet")
    teacher = Teacher.model_validate_json(checkpoint.read(TEACHER))
    in_torch = AdvisedPolicy(TorchQFunction(load_correction(checkpoint)), "", teacher)
    played = transcripts(load_policy(checkpoint), domains)
    assert played == transcripts(in_torch, domains) != transcripts(TunedRulePolicy(), domains)


def test_one_family_that_loses_outweighs_the_gains_of_the_others():
    noise = np.random.default_rng(0).normal(size=(3, 400))
    teacher = Trial(Score(), np.zeros((3, 400)))
    assert worst_gain(Trial(Score(), noise + np.array([[2], [2], [-1]])), teacher) < -0.7
    assert worst_gain(Trial(Score(), noise + 1), teacher) == pytest.approx(1, abs=0.1)


def test_a_file_of_the_dqns_settings_chooses_that_method(tmp_path):
    (config := tmp_path / "old.toml").write_text("critic = true\nreturn_steps = 3")
    assert isinstance(comnet_settings(config, None, {}), HierarchySettings)
    assert isinstance(comnet_settings(None, None, {"dialogues": 9}), ImprovingSettings)
    with pytest.raises(NextactError, match="return_steps"):
        comnet_settings(config, "improve", {})


def test_the_search_for_thresholds_resumes_to_the_same_result(tmp_path, monkeypatch):
    monkeypatch.setattr("nextact.training.thresholds._DOMAINS", 2)
    *_, whole = search_thresholds(tmp_path / "whole.json", rounds=2, goals=8, seed=0)
    for rounds in (1, 2):
        list(search_thresholds(tmp_path / "parts.json", rounds, goals=8, seed=0))
    saved = json.loads((tmp_path / "parts.json").read_text())["thresholds"]
    assert saved == whole.thresholds != Thresholds()._asdict()


def test_the_fit_recovers_the_weights_that_made_the_examples():
    random, truth = np.random.default_rng(0), Weighing(Clues(is_answer=1.0, denied=-2.0))
    examples = []
    for confidence, denied in random.random((3000, 2)).tolist():
        told, clues = {"thai": 0.9 * confidence}, {"thai": Clues(is_answer=1, denied=denied)}
        is_right = random.random() < truth.chances(told, clues)["thai"]
        examples.append((Weighed("", "food", told, clues), "thai" if is_right else "greek"))
    assert fitted_to(examples).weights == pytest.approx(truth.weights, abs=0.3)
