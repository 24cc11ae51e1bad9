import json
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.torch
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from nextact.dialogue.decide.actions import GENERAL_ACTIONS, REVIEW
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.errors import NextactError
from nextact.models.checkpoint import open_checkpoint
from nextact.models.comnet.graphs import graph_inputs
from nextact.models.comnet.network import ComNet
from nextact.models.policies import load_policy
from nextact.simulator.evaluation import LocalSystem, score_task
from nextact.simulator.mixtures import linked_tasks
from nextact.simulator.task import read_task
from nextact.training.dqn.experience import Actor, Trajectory, collect, returns_of
from nextact.training.dqn.hierarchy import HierarchicalDQN
from nextact.training.dqn.replay import Replay
from nextact.training.run import TrainingRun
from nextact.training.settings import HierarchySettings, read_settings
from tests.models.test_comnet import assert_export_agrees
from tests.support.processes import NEXTACT, Service, environment, run, run_json, start, wait_until

SHORT = """
task = "restaurants+hotels"
dialogues = 150
width = 16
temperature = [0.02, 0.01]
warmup_dialogues = 50
warmup_updates = 40
batch_size = 16
milestone_every = 50
milestone_dialogues = 20
"""


def demonstrator():
    return Actor(ComNet(width=4, layers=1), exploration=None)


def test_returns_charge_and_discount_every_turn():
    greedy, exploring = (SimpleNamespace(explores=each) for each in (False, True))
    trajectory = Trajectory([greedy] * 3, turns=[0, 1, 4], last_turn=5, bonus=2)
    cost = -0.05
    assert returns_of(trajectory, discount=0.5, steps=1) == [
        pytest.approx((cost, 0.5, 1)),
        pytest.approx((cost * 1.75, 0.125, 2)),
        pytest.approx((cost * 1.5 + 0.5 * 2, 0, 2)),
    ]
    assert returns_of(trajectory, 0.5, steps=2)[0] == pytest.approx((cost * 1.875, 0.0625, 2))
    explored = trajectory._replace(decisions=[exploring, exploring, greedy])
    assert returns_of(explored, 0.5, steps=3)[0] == pytest.approx((cost, 0.5, 1))


@pytest.fixture(scope="module")
def demonstrations(domains):
    # Noisy enough that the rules fail some subtasks.
    task = read_task("restaurants+laptops", domains, 0.45)
    episodes = [task.episode("training", 0, number) for number in range(30)]
    return episodes, collect(demonstrator(), domains, episodes)


def test_each_level_gets_its_own_reward_and_turns_with_no_choice_are_skipped(demonstrations):
    episodes, levels = demonstrations
    assert [each.bonus for each in levels["top"]] == [2 * e.success for e in episodes]
    assert {each.bonus for each in levels["low"]} == {0, 1}
    decisions = [decision for each in levels["low"] for decision in each.decisions]
    assert all(
        each.query.allowed[each.output] and sum(each.query.allowed) > 1 for each in decisions
    )
    assert 0.5 < len(decisions) / sum(episode.turns for episode in episodes) < 0.9


@pytest.mark.parametrize("at_once", [1, 4, 100])
def test_replay_keeps_successors_when_the_ring_wraps(demonstrations, at_once):
    replay, trajectories = Replay(70), demonstrations[1]["low"]
    for first in range(0, len(trajectories), at_once):
        replay.add(trajectories[first : first + at_once], discount=0.99, return_steps=3)
    replay.add([], discount=0.99, return_steps=3)
    played = []
    for trajectory in trajectories:
        seen = [d.query.sight.slots for d in trajectory.decisions]
        for n, each in enumerate(returns_of(trajectory, 0.99, steps=3)):
            choice = trajectory.decisions[n].output
            played.append((seen[n], choice, np.float32(each.reward), seen[each.following]))
    rows, restored = np.arange(len(replay)), Replay(70)
    restored.load_state_dict(replay.state_dict())
    steps = restored.steps(rows)
    now, then = (
        [restored.seen(np.array([row]))[0].slots.tobytes() for row in own]
        for own in (rows, steps.following)
    )
    assert sorted(zip(now, steps.choices, steps.rewards, then, strict=True)) == sorted(played[-70:])


def test_comnet_learns_a_small_task_from_reward_alone(domains):
    settings = HierarchySettings(
        task="restaurants",
        # From some seeds, an untrained network offers whenever it may, and succeeds.
        seed=1,
        dialogues=500,
        warmup_dialogues=0,
        width=32,
        low_updates=(2, 2),
    )
    task = read_task("restaurants", domains, 0.15)
    agent = HierarchicalDQN(settings, domains)

    def score():
        return score_task(LocalSystem(agent.policy, domains), task, 200, seed=0)

    untrained = score()
    agent.train_until(settings.dialogues)
    assert score().success > max(0.9, untrained.success + 0.3)


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    path = tmp_path_factory.mktemp("config") / "short.toml"
    path.write_text(SHORT)
    return path


@pytest.fixture(scope="module")
def trained(config, tmp_path_factory):
    """The folder of a run that was killed at its first milestone, and then resumed."""
    out = tmp_path_factory.mktemp("checkpoints") / "mine"
    arguments = ["train", "comnet", "--config", config, "--out", out]
    process = start([*NEXTACT, *arguments], environment())
    wait_until(lambda: (out / "progress.safetensors").exists() or process.poll() is not None)
    process.kill()
    process.wait()
    assert "interrupted run with other seed" in run(*arguments, "--seed", 5).stderr
    resumed = run(*arguments, "--json")
    assert "Resuming after" in resumed.stderr
    assert json.loads(resumed.stdout)["version"] == open_checkpoint(out).version
    return out


def assert_has_the_weights_of(folder, network):
    saved = safetensors.torch.load(open_checkpoint(folder).read("weights.safetensors"))
    torch.testing.assert_close(network.state_dict(), saved, rtol=0, atol=0)


def test_a_run_leaves_its_best_checkpoint_curve_and_logs(trained):
    curve = json.loads((trained / "curve.json").read_text())
    assert [milestone["dialogues"] for milestone in curve] == [50, 100, 150]
    scores = open_checkpoint(trained).manifest.scores
    assert scores["selection_weighted_reward"] == max(each["weighted_reward"] for each in curve)
    plain = scores["selection_reward"] + 20 * scores["selection_success"]
    assert scores["selection_weighted_reward"] == pytest.approx(plain)
    assert (trained / "curve.png").read_bytes().startswith(b"\x89PNG")
    logged = EventAccumulator(str(trained / "tensorboard")).Reload().Scalars("selection/success")
    assert [event.value for event in logged] == pytest.approx([m["success"] for m in curve])


def test_the_saved_export_is_the_network_that_was_selected(trained, domains):
    checkpoint = open_checkpoint(trained)
    assert_export_agrees(checkpoint)
    assert b"site-packages" not in checkpoint.read("low.onnx")
    task = read_task("restaurants+hotels", domains, 0.15)
    score = score_task(LocalSystem(load_policy(checkpoint), domains), task, 20, 0, "selection")
    assert score.reward == checkpoint.manifest.scores["selection_reward"]


def test_a_killed_run_ends_as_an_unbroken_one_in_another_process(config, trained, domains):
    unbroken = HierarchicalDQN(read_settings(HierarchySettings, config, {}), domains)
    kept = open_checkpoint(trained).manifest.scores["selected_at"]
    curve = {
        each.pop("dialogues"): each for each in json.loads((trained / "curve.json").read_text())
    }
    assert kept in curve
    for done, scores in curve.items():
        unbroken.train_until(done)
        assert unbroken.measure() == scores
        if done == kept:
            assert_has_the_weights_of(trained, unbroken.network)


def test_generated_tasks_that_book_give_details_and_links_to_learn_from():
    tasks = linked_tasks(4, 0, "training")
    episodes = [task.episode("training", 0, number) for number, task in enumerate(tasks)]
    domains = Domains(domain for task in tasks for domain in task.domains)
    replay = Replay(5000)
    replay.add(collect(demonstrator(), domains, episodes)["low"], 1, 3)
    rows = np.arange(len(replay))
    seen, allowed = replay.seen(rows)
    review = len(GENERAL_ACTIONS) + REVIEW
    assert allowed[:, review].sum() >= (replay.steps(rows).choices == review).sum() > 5
    graph = graph_inputs("low", seen)
    dialogue_of = graph["task_edges"][1][graph["slot_edges"][1]]
    sources, targets = graph["link_edges"]
    assert sources.size
    assert (dialogue_of[sources] == dialogue_of[targets]).all()


def test_a_checkpoint_is_not_overwritten_by_accident(trained, domains):
    with pytest.raises(NextactError, match="--overwrite"):
        TrainingRun(HierarchicalDQN(HierarchySettings(), domains), trained)


def test_init_starts_from_a_checkpoint(domains, trained):
    agent = HierarchicalDQN(HierarchySettings(init=str(trained), width=8), domains)
    assert agent.settings.width == 16
    assert_has_the_weights_of(trained, agent.network)


def test_a_trained_checkpoint_is_served_under_its_folders_name(trained):
    arguments = ["evaluate", "--policy", trained, "--task", "laptops", "--dialogues", 5]
    with Service("--checkpoints", trained.parent) as service:
        policy = service.act("a", policy="mine").json()["policy"]
        remote = run_json(*arguments, "--url", service.url)
    assert policy == {"name": "mine", "version": open_checkpoint(trained).version}
    assert remote["reward"] == run_json(*arguments)["reward"]
