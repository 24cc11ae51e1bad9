import json

import numpy as np
import pytest
import safetensors.torch
import torch

from nextact.dialogue.domain.folders import load_domains
from nextact.models.checkpoint import open_checkpoint
from nextact.models.policies import find_tracker
from nextact.models.tracker.network import SIZES, TrackerNetwork
from nextact.training.settings import TrackerSettings
from nextact.training.tracker.trainee import TrackerTrainee, generated_corpus
from tests.conftest import TEA_FILE, TEA_TABLE, Conversation, believed
from tests.support.processes import Service, run, run_json

TEXT_TEAS = TEA_FILE.replace("[search.origin]", '[search.origin]\nsaid_as = ["Grown in {value}."]')
TEXT_TEAS += '[info.caffeine]\ncolumn = "code"\n[users]\nwant = ["Pour me a cup."]\n'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A user's own text domain, and a tracker trained on a corpus generated from it."""
    folder = tmp_path_factory.mktemp("own")
    (folder / "teas.domain.toml").write_text(TEXT_TEAS)
    (folder / "teas.csv").write_text(TEA_TABLE)
    (folder / "short.toml").write_text("epochs = 5")
    run("corpus", "--domains", folder, "--dialogues", 500, "--out", folder / "corpus")
    options = ["--config", folder / "short.toml", "--out", folder / "checkpoints/tracker"]
    run_json("train", "tracker", "--corpus", folder / "corpus", *options)
    return folder


@pytest.fixture(scope="module")
def checkpoint(folder):
    return open_checkpoint(folder / "checkpoints/tracker")


def test_the_tracker_learns_a_small_domain(checkpoint):
    assert checkpoint.manifest.scores["test_joint_accuracy/teas"] > 0.9
    curve = json.loads((checkpoint.folder / "curve.json").read_text())
    assert curve[0]["joint_accuracy"] < curve[-1]["joint_accuracy"]


def test_tracking_turn_by_turn_in_the_export_equals_tracking_whole_dialogues(checkpoint):
    tracker = find_tracker(str(checkpoint.folder))
    network = TrackerNetwork(tracker.layout, SIZES["narrow"])
    network.load_state_dict(safetensors.torch.load(checkpoint.read("weights.safetensors")))
    random = np.random.default_rng(0)
    dialogues = [
        [
            random.integers(1, tracker.layout.token_count, random.integers(1, 40)).tolist()
            for _ in range(n)
        ]
        for n in random.integers(1, 9, size=20)
    ]
    whole = network.track(dialogues).detach().numpy()
    for dialogue, expected in zip(dialogues, whole, strict=True):
        memory = tracker.decode([""])
        for turn, tokens in enumerate(dialogue):
            logits, memory = tracker.step([tokens], memory)
            np.testing.assert_allclose(logits[0], expected[turn], atol=1e-4)


def test_a_users_own_text_domain_is_trained_and_served(folder, checkpoint):
    options = ["--observe", "text", "--domains", folder, "--dialogues", 500]
    assert "nextact train tracker" in run("train", "embedding", *options, cwd=folder).stderr
    out = folder / "checkpoints/mine"
    trained = run_json("train", "embedding", *options, "--tracker", checkpoint.folder, "--out", out)
    assert trained["selection_success"] > 0.9
    with Service("--domains", folder, "--checkpoints", out.parent) as service:
        chat = Conversation(service.http, "mine")
        chat.send(text="Hiya. Pour me a cup.")
        reply = chat.send(text="Grown in Japan.", system_act="request(origin)")
    assert believed(reply, "teas")["origin"]["Japan"] > 0.9


def test_the_papers_size_and_a_resumed_run(folder):
    settings = TrackerSettings(dialogues=6, epochs=2, size="paper")
    corpus = generated_corpus([load_domains([folder])["teas"]], settings)
    first, second = TrackerTrainee(settings, corpus), TrackerTrainee(settings, corpus)
    assert (first.network.embedding.embedding_dim, first.network.dialogue.hidden_size) == (400, 200)
    first.train_round(1)
    second.restore(safetensors.torch.load(safetensors.torch.save(first.state())))
    second.done = 1
    assert first.train_round(2) == second.train_round(2)
    torch.testing.assert_close(first.state(), second.state(), rtol=0, atol=0)
