"""Training the embedding policy, and serving the two bundled ones."""

import json
import shutil

import numpy as np
import pytest
import safetensors.torch
import torch

from nextact.benchmarks.embedding_paper import DOMAINS
from nextact.dialogue.decide.rules import RulePolicy
from nextact.dialogue.domain.folders import BUILTIN_FOLDER
from nextact.dialogue.errors import NextactError
from nextact.models.embedding.network import EmbeddingNetwork
from nextact.models.policies import find_checkpoint, load_policy
from nextact.models.runtime import open_graph
from nextact.simulator.evaluation import LocalSystem, score_task
from nextact.simulator.simdial.episode import TextTask
from nextact.simulator.task import read_task
from nextact.training.settings import EmbeddingSettings
from nextact.training.trpo.embedding import embedding_trainee
from tests.conftest import Conversation, believed, serving
from tests.nextact.test_cli import dialogues
from tests.support.processes import Service, run_json


def trained(domains, until, **settings):
    trainee = embedding_trainee(EmbeddingSettings(milestone_dialogues=100, **settings), domains)
    trainee.train_until(until)
    return trainee


@pytest.mark.parametrize(
    ("observe", "task", "until"), [("text", "weather+rest", 800), ("belief", "restaurants", 1500)]
)
def test_it_learns_past_a_threshold(domains, observe, task, until):
    trainee = trained(domains, 0, observe=observe, task=task, text_masks=False)
    assert trainee.measure()["success"] < 0.5
    trainee.train_until(until)
    assert trainee.measure()["success"] > 0.85


def test_a_resumed_run_is_the_same(domains):
    settings = {"observe": "text", "task": "bus+rest", "round_dialogues": 10}
    first, second = trained(domains, 20, **settings), trained(domains, 0, **settings)
    second.restore(safetensors.torch.load(safetensors.torch.save(first.state())))
    second.done = first.done
    assert first.train_round(30) == second.train_round(30)
    torch.testing.assert_close(first.state(), second.state(), rtol=0, atol=0)


def test_transfer_keeps_the_embedding_and_starts_a_fresh_head(domains):
    source = safetensors.torch.load(find_checkpoint("embedding-text").read("weights.safetensors"))
    network = trained(domains, 0, init="embedding-text", task="bus").network
    assert torch.equal(network.embedding.weight, source["embedding.weight"])
    assert list(network.action_heads) == ["bus"]
    assert network.head("bus").weight.abs().max() < 0.01 < source["heads.0.weight"].abs().max()
    with pytest.raises(NextactError, match="only its own observation"):
        trained(domains, 0, init="embedding-text", observe="belief")
    with pytest.raises(NextactError, match="kind 'comnet'"):
        trained(domains, 0, init="comnet")


@pytest.mark.parametrize("name", ["embedding", "embedding-text"])
def test_the_bundled_export_agrees_with_pytorch(name):
    checkpoint = find_checkpoint(name)
    weights = safetensors.torch.load(checkpoint.read("weights.safetensors"))
    width, inputs = weights["embedding.weight"].shape
    network = EmbeddingNetwork(inputs, width, json.loads(checkpoint.read("heads.json")))
    network.load_state_dict(weights)
    seen = np.random.default_rng(0).random((7, inputs), np.float32)
    (exported,) = open_graph(checkpoint, "policy.onnx").run(None, {"seen": seen})
    np.testing.assert_allclose(exported, network.logits(seen), atol=1e-3)


@pytest.mark.parametrize("name", ["restaurants", "hotels", "laptops"])
def test_the_bundled_belief_policy_keeps_up_with_the_rules(domains, name):
    policies = (load_policy(find_checkpoint("embedding")), RulePolicy())
    task = read_task(name, domains, 0.15)
    learned, rules = (score_task(LocalSystem(p, domains), task, 400, seed=0) for p in policies)
    assert learned.success >= rules.success - 0.02


@pytest.mark.parametrize("name", DOMAINS)
def test_the_bundled_text_policy_succeeds(domains, name):
    system = LocalSystem(load_policy(find_checkpoint("embedding-text")), domains)
    assert score_task(system, TextTask(domains[name]), 200, seed=0).success > 0.95


@pytest.fixture
def text_chat(client):
    return Conversation(client, "embedding-text")


def test_a_dialogue_in_words(text_chat):
    assert text_chat.send(domains=["rest"])["text"] == "Dining guide here. How can I help?"
    assert text_chat.send(text="Hello there. Find me somewhere to eat.")["act"]["type"] == "request"
    text_chat.send(text="Near erm Carrick.", system_act="request(loc)")
    offer = text_chat.send(text="I fancy Polish.", system_act="request(food_pref)")
    assert offer["act_string"].endswith('loc="Carrick",food_pref="Polish")')
    assert offer["entity"]["name"] in offer["text"]
    answer = text_chat.send(text="Also. What will it cost?")
    assert answer["act"]["items"][-1] == {
        "slot": "price",
        "op": "=",
        "value": offer["entity"]["price"],
    }
    scores = {a["name"]: a["score"] for a in answer["explain"]["actions"] if a["allowed"]}
    assert max(scores, key=scores.get) == "inform_price"
    assert text_chat.send(text="That covers it. Goodbye.")["done"]
    assert text_chat.send(text="Find me somewhere to eat.")["act"]["type"] == "request"


@pytest.mark.parametrize("text", ["", "   ", "zxqv blorp", "😀 <b>\x00", "word " * 400, None])
def test_unknown_words_and_empty_text_are_ordinary_input(text_chat, text):
    text_chat.send(domains=["weather"], text="Give me the forecast.")
    text_chat.send(text="Near Carrick.", system_act="request(loc)")
    reply = text_chat.send(text=text, system_act="request(datetime)")
    assert not reply["done"]
    assert believed(reply, "weather")["loc"]["Carrick"] > 0.5


@pytest.mark.parametrize(
    ("policy", "body", "code", "advice"),
    [
        ("embedding-text", {"belief": {"bus": {}}}, "unreadable_input", "`comnet`"),
        ("embedding-text", {"user_acts": [{"act": "hello()"}]}, "unreadable_input", "only `text`"),
        ("embedding-text", {"text": "hi"}, "domain_needed", "`domains`"),
        (
            "embedding-text",
            {"text": "hi", "active": "hotels"},
            "unsupported_domain",
            "train tracker",
        ),
        ("embedding", {"domains": ["bus"]}, "unsupported_domain", "train embedding --task bus"),
    ],
)
def test_what_a_policy_cannot_take_is_refused_with_advice(client, policy, body, code, advice):
    chat = Conversation(client, policy)
    response = chat.post(**body)
    assert (response.status_code, response.json()["code"]) == (422, code)
    assert advice in response.json()["detail"]
    assert client.get(chat.path).status_code == 404


@pytest.mark.parametrize(
    ("policy", "domain", "old", "new"),
    [
        ("embedding", "hotels", "[search.parking]", '[search.garage]\ncolumn = "parking"'),
        ("embedding-text", "weather", "[info.temperature]", '[info.heat]\ncolumn = "temperature"'),
        ("embedding-text", "weather", '"Monday"', '"Monday", "Sunday"'),
    ],
)
def test_a_head_needs_the_same_slots_not_just_the_name(tmp_path, policy, domain, old, new):
    shutil.copy(BUILTIN_FOLDER / f"{domain}.csv", tmp_path)
    original = (BUILTIN_FOLDER / f"{domain}.domain.toml").read_text().split("[locales")[0]
    for text, status in ((original, 200), (original.replace(old, new), 422)):
        (tmp_path / f"{domain}.domain.toml").write_text(text)
        assert Conversation(serving(tmp_path), policy).post(domains=[domain]).status_code == status


def test_both_give_the_same_dialogues_through_a_service_on_redis(redis_server, tmp_path):
    with Service("--redis", redis_server.url, PYTHONHASHSEED="random") as service:
        for policy, task in (("embedding", "hotels+laptops"), ("embedding-text", "bus")):
            options = ["--policy", policy, "--task", task]
            assert dialogues(tmp_path, *options, "--url", service.url) == dialogues(
                tmp_path, *options
            )


def test_the_benchmark_writes_its_tables_and_resumes(tmp_path):
    config = tmp_path / "tiny.toml"
    config.write_text(
        "source_dialogues = 10\ntest_dialogues = 10\ncurve_dialogues = 5\n"
        "tracker_training = { dialogues = 10, epochs = 1 }"
    )
    command = ["benchmark", "embedding", "--config", config, "--dialogues", 20, "--out", tmp_path]
    command += ["--workers", 1]
    run_json(*command, "--seeds", 1)
    finished = {path: path.stat().st_mtime_ns for path in tmp_path.glob("runs/*")}
    result = run_json(*command, "--seeds", 2)
    assert {path: path.stat().st_mtime_ns for path in finished} == finished
    assert set(result["tracker"]["accuracy"]) == set(DOMAINS)
    runs = [json.loads(path.read_text()) for path in tmp_path.glob("runs/alone-rest-*")]
    first, second = (100 * each["curves"]["rest"][-1][1] for each in runs)
    expected = [(first + second) / 2, abs(first - second) / 2]
    assert result["success"]["rest"]["alone"]["final"] == pytest.approx(expected)
    strict, lenient = (result[each]["mean"]["script"] for each in ("strict_success", "success"))
    assert 50 < strict["final"][0] < lenient["final"][0]
    assert "| mean | multi-task |" in (tmp_path / "embedding.md").read_text()
    assert (tmp_path / "embedding.png").read_bytes().startswith(b"\x89PNG")
