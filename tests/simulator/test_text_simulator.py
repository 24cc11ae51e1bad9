import json
import lzma
from random import Random
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextact.dialogue.decide.text_actions import ground_text_action, text_actions, worded
from nextact.dialogue.domain.catalogue import each_row
from nextact.dialogue.errors import NextactError
from nextact.dialogue.respond.wording import words_in
from nextact.dialogue.state.acts import Act, Item
from nextact.simulator.evaluation import Score, play_task, score_task
from nextact.simulator.simdial.baselines import BaselineSystem
from nextact.simulator.simdial.corpus import generate_corpus
from nextact.simulator.simdial.episode import TextTask
from nextact.simulator.simdial.noise import mishear
from nextact.simulator.simdial.speech import speak
from nextact.simulator.simdial.user import HELLO, NO, YES
from nextact.training.tracker.corpus import read_corpus
from tests.support.processes import run

# Values of each user slot and of each system slot, rows, and the rules' success and turns, all as
# measured on SimDial.
SIMDIAL = {
    "bus": ([12, 12, 29], [6, 12], 150, 0.513, 12.93),
    "movie": ([14, 6, 9], [5, 5, 26], 200, 0.488, 13.17),
    "rest_slot": ([12, 10], [4, 3, 3], 150, 0.715, 11.40),
    "rest": ([10, 12], [2, 3, 3], 100, 0.727, 11.37),
    "rest_style": ([10, 12], [2, 3, 3], 100, 0.722, 11.28),
    "weather": ([10, 6], [10, 6], 40, 0.776, 10.72),
}


@pytest.mark.parametrize("name", SIMDIAL)
def test_the_domains_have_simdials_shape(domains, name):
    domain, rows = domains[name], domains[name].catalogue.rows
    searched = [len(domain.slots[slot].values) for slot in domain.search_slots]
    told = [len({row[slot] for row in rows}) for slot in domain.info_slots if slot != "name"]
    assert (searched, told, len(rows)) == SIMDIAL[name][:3]


@pytest.mark.parametrize("name", SIMDIAL)
def test_the_rule_baseline_scores_as_on_simdial(domains, name):
    score = score_task(BaselineSystem("rules", 0), TextTask(domains[name]), 2000, seed=0)
    assert score.success == pytest.approx(SIMDIAL[name][3], abs=0.04)
    assert score.turns == pytest.approx(SIMDIAL[name][4], abs=0.5)


def test_baselines_meet_the_same_goals_and_are_paid_as_in_the_paper(domains):
    task = TextTask(domains["movie"])
    script, random = (
        list(play_task(BaselineSystem(n, 0), task, 300, 0)) for n in ("script", "random")
    )
    for one, other in zip(script, random, strict=True):
        # A second goal comes only once the first is met, so the final constraints may differ.
        (goal,), (same,) = one.transcript()["goals"], other.transcript()["goals"]
        assert (goal["constraints"], goal["requests"]) == (same["constraints"], same["requests"])
    assert Score.of(script).success > 0.98 > 0.3 > Score.of(random).success
    assert {(e.turns, e.reward) for e in random if not e.success} == {(15, -14)}
    assert all(e.reward == 31 - e.turns for e in script if e.success)
    second_goals = fmean("new_search()" in json.dumps(e.transcript()) for e in script)
    assert second_goals == pytest.approx(0.4, abs=0.08)


def test_the_user_checks_every_value_and_counts_one_item_an_inform(domains):
    domain = domains["rest"]
    episodes = (TextTask(domain).episode("test", 0, number) for number in range(50))
    user = next(e.user for e in episodes if len(e.user.unmet) > 1)
    name, second, *_ = wanted = list(user.unmet)
    assert user.reply(HELLO) == [HELLO, Act("request", (Item(name),))]

    def inform(item, **changed):
        return user.reply(
            ground_text_action(domain, "inform", item, user.constraints | changed).act
        )

    assert inform(name, food_pref="lunar") == [user.state("food_pref")]
    assert user.unmet == wanted
    assert inform(second)[1] == Act("request", (Item(name),))
    assert second not in user.unmet


def test_noise_changes_values_and_flips_answers_at_simdials_rates(domains):
    random, said = Random(0), Act("inform", (Item("loc", "Carrick"),))
    values = fmean(mishear([said], domains["rest"], random)[0] != [said] for _ in range(4000))
    answers = fmean(mishear([YES], domains["rest"], random)[0] == [NO] for _ in range(4000))
    assert (values, answers) == pytest.approx((0.27, 0.205), abs=0.02)


def test_words_come_from_the_domain_and_carry_disfluencies(domains):
    random, said = Random(0), [Act("inform", (Item("loc", "Carrick"),))]
    texts = [speak(said, domains["rest"], random) for _ in range(300)]
    assert all(text.rstrip(".").endswith("Carrick") for text in texts)
    assert {"Carrick.", "Near Carrick."} <= set(texts)
    assert any(" erm " in text for text in texts)
    assert any("Scratch that," in text for text in texts)


@given(st.data())
def test_an_inform_comes_from_a_closest_row_and_says_so(domains, data):
    domain = domains["bus"]
    wishes = {
        slot: data.draw(st.sampled_from([*domain.slots[slot].values, "dontcare"]))
        for slot in domain.search_slots
    }
    met = [
        sum(v in ("dontcare", row[s]) for s, v in wishes.items()) for row in domain.catalogue.rows
    ]
    closest = [number for number, count in enumerate(met) if count == max(met)]
    assert list(each_row(domain.catalogue.closest(wishes))) == closest
    said = ground_text_action(domain, "inform", "duration", wishes)
    assert (said.act.type, said.row in closest) == ("answer", True)
    assert {Item(*wish) for wish in wishes.items()} <= set(said.act.items)
    assert ("closest" in words_in(domain, worded(domain, said))) == (max(met) < 3)


def test_the_number_of_actions(domains):
    assert [len(text_actions(domains[name])) for name in SIMDIAL] == [9, 10, 8, 8, 8, 7]


def test_a_generated_corpus_reads_back_with_its_labels(tmp_path):
    assert run("corpus", "--task", "weather", "--dialogues", 40, "--out", tmp_path).returncode == 0
    assert "exists" in run("corpus", "--task", "weather", "--out", tmp_path).stderr
    corpus = read_corpus(tmp_path)
    assert (len(corpus.train), len(corpus.test)) == (40, 10)
    heads = corpus.heads["weather"]
    checked = 0
    for _, exchanges, labels in corpus.train:
        for (_, said), (town, _, asked) in zip(exchanges, labels, strict=True):
            if said.removesuffix(".") in heads.slots["loc"]:
                assert f"{heads.slots['loc'][town]}." == said
                checked += 1
            if "How many degrees?" in said:
                assert heads.items[asked] == "temperature"
    assert checked > 5


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:100], "Invalid JSON"),
        (lambda text: text.replace('"usr_slots"', '"slots"', 1), "meta.usr_slots"),
        (lambda text: text.replace('"USR"', '"SYS"', 1), "must alternate"),
        (lambda text: text.replace('"max_val": null', '"max_val": "Mars"', 1), "'Mars'"),
    ],
)
def test_a_bad_corpus_file_is_refused_with_its_cause(domains, tmp_path, damage, message):
    content = generate_corpus(domains["weather"], range(3), seed=0)
    content["dialogs"][0][0]["state"] = None
    (tmp_path / "w-train.json.xz").write_bytes(lzma.compress(damage(json.dumps(content)).encode()))
    with pytest.raises(NextactError, match=f"w-train.json.xz.*{message}"):
        read_corpus(tmp_path)
