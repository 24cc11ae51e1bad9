"""The speech channel, the families of callers, and what training needs of them."""

import json
from statistics import fmean, pstdev

import pytest
from typer.testing import CliRunner

from nextact.benchmarks import real_errors
from nextact.cli import app
from nextact.client.blocking import Client
from nextact.dialogue.decide.tuned import TunedRulePolicy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.errors import NextactError
from nextact.dialogue.state.acts import parse_act
from nextact.dialogue.state.memory import DialogueState
from nextact.dialogue.turn import take_turn
from nextact.simulator.channel.mishearing import Mishearer, Neighbours
from nextact.simulator.channel.sounds import ending_like, sound_of
from nextact.simulator.channel.speech import SpeechRecogniser
from nextact.simulator.conditions import Conditions
from nextact.simulator.evaluation import LocalSystem, Score, play_task, tell
from nextact.simulator.held_out.tasks import held_out_tasks
from nextact.simulator.mixtures import CALLERS, selection_tasks, training_tasks
from nextact.simulator.remote import RemoteSystem
from nextact.simulator.seeding import Dice
from nextact.simulator.task import read_task

SPEECH = Conditions(channel="speech")
BOOKING = Conditions("booking", channel="speech", echo=True)
THAI = [(parse_act('inform(food="thai")'), "restaurants")]


def played(task, count, purpose="test"):
    system = LocalSystem(TunedRulePolicy(), Domains(task.domains))
    return list(play_task(system, task, count, 0, purpose))


def measured(episodes):
    return real_errors.measure(map(real_errors.hearings_in, episodes))


@pytest.fixture(scope="module")
def lines(domains):
    mishearers = {"restaurants": Mishearer(domains["restaurants"], {}, by_sound=True)}
    return lambda count: (SpeechRecogniser(mishearers, 0.3, Dice(seed)) for seed in range(count))


@pytest.mark.parametrize("rate", [0, 0.15, 0.3])
def test_about_as_many_turns_are_misheard_as_the_error_rate_says(domains, rate):
    episodes = played(read_task("restaurants", domains, rate, SPEECH), 1500)
    turns = [turn for episode in episodes for turn in real_errors.hearings_in(episode)]
    assert fmean(turn.is_wrong for turn in turns) == pytest.approx(rate, abs=0.015)


def test_errors_come_again_differ_among_callers_and_show_in_the_confidence(domains):
    figures = measured(played(read_task("restaurants", domains, 0.25, SPEECH), 500))
    assert figures["Value misheard after being misheard"] > 0.4
    assert figures["Value misheard when first said"] < 0.25
    assert figures["Value misheard again in the same way"] > 0.7
    assert figures["Spread of the error rate among calls"] > 0.1
    assert figures["Confidence when right"] > figures["Confidence when wrong"] + 0.15


def test_the_channel_is_near_a_real_recogniser(shared):
    figures = real_errors.run(shared / "dstc2/train-words.jsonl.gz", 500, 0).figures
    for name in (
        "Value misheard after being misheard",
        "Value misheard again in the same way",
        "Spread of the error rate among calls",
        "Confidence when right",
    ):
        assert figures["speech"][name] == pytest.approx(figures["DSTC2"][name], abs=0.1)


def test_a_confidence_means_something_else_in_each_call(lines):
    def when_right(line):
        firsts = [line.hear(THAI)[0] for _ in range(60)]
        return fmean(guess.confidence for guess in firsts if guess.acts == (THAI[0][0],))

    assert pstdev(map(when_right, lines(40))) > 0.05


def test_spelling_gets_a_failing_value_through(lines):
    def fails(line, is_spelt=False):
        return line.hear(THAI, is_spelt)[0].acts != (THAI[0][0],)

    again, spelt = (
        fmean(fails(line, is_spelt) for line in lines(600) if fails(line))
        for is_spelt in (False, True)
    )
    assert 0 < spelt < again / 2


def test_words_are_taken_for_those_that_sound_or_end_alike():
    near, dice = Neighbours(["denny", "timmy", "dense"], written=sound_of), Dice(0)
    assert [near.draw("denny", dice) for _ in range(100)].count("timmy") > 60
    assert ending_like("inexpensive", ["inexpensive", "indian", "expensive"]) == "expensive"
    assert ending_like("thai", ["thai", "greek"]) is None


def test_guesses_name_no_domain_and_come_best_first(domains):
    task = read_task("restaurants+hotels", domains, 0.4, BOOKING)
    for number in range(100):
        episode = task.episode("test", 0, number)
        episode.hear(None, parse_act("hello()"))
        guesses = episode.next_input().user_acts
        confidences = [guess.confidence for guess in guesses]
        assert {guess.domain for guess in guesses} == {None}
        assert confidences == sorted(confidences, reverse=True)
        assert sum(confidences) <= 1


@pytest.mark.parametrize("callers", CALLERS)
@pytest.mark.parametrize("users", ["varied", "booking"])
def test_on_a_clear_line_every_family_is_served(domains, users, callers):
    conditions = BOOKING._replace(users=users, callers=callers)
    assert Score.of(played(read_task("restaurants", domains, 0, conditions), 40)).success >= 0.9


def test_the_families_differ(domains):
    def score(callers):
        task = read_task("restaurants", domains, 0.3, BOOKING._replace(callers=callers))
        return Score.of(played(task, 200))

    terse, talkative, impatient, quitting = map(
        score, ("terse", "talkative", "impatient", "quitting")
    )
    assert terse.turns > talkative.turns + 1
    assert min(impatient.hangups, quitting.hangups) > talkative.hangups


def test_the_same_speech_is_held_over_http(domains, live):
    task = read_task("restaurants+hotels", domains, 0.3, BOOKING)
    with Client(live.url) as client:
        remote = list(play_task(RemoteSystem(client, "rules-tuned"), task, 5, 0))
    assert list(map(words_of, remote)) == list(map(words_of, played(task, 5)))


def words_of(episode):
    return [(turn.said, turn.guesses, str(turn.reply)) for turn in episode.exchanges]


def go_on(episode, state, domains, turns=1000):
    while turns and not episode.over:
        turn = take_turn(TunedRulePolicy(), domains, state, episode.next_input())
        tell(episode, turn)
        state, turns = turn.state, turns - 1
    return state


@pytest.mark.parametrize("conditions", [BOOKING, Conditions("varied", "one-best")])
def test_a_fork_goes_on_by_itself(domains, conditions):
    task, differing = read_task("restaurants+hotels", domains, 0.3, conditions), 0
    for number, whole in enumerate(played(task, 20)):
        episode = task.episode("test", 0, number)
        state = go_on(episode, DialogueState(), domains, turns=1 + number % 9)
        same, one, twin, other = forks = [episode.fork(seed) for seed in (None, 1, 1, 2)]
        for each in (*forks, episode):
            go_on(each, state, domains)
        assert words_of(whole) == words_of(episode) == words_of(same)
        assert whole.reward == episode.reward == same.reward
        assert words_of(one) == words_of(twin)
        differing += words_of(one) != words_of(other)
    assert differing > 10


def test_training_selection_and_testing_share_no_domain_and_can_all_be_played():
    groups = {
        "training": training_tasks(2, 0),
        "selection": [task for own in selection_tasks(1, 0).values() for task in own],
        "test": [task for own in held_out_tasks(1).values() for task in own],
    }
    tables = [
        {d.catalogue.rows[0]["name"] for task in own for d in task.domains if d.has_catalogue}
        for own in groups.values()
    ]
    assert len(set.union(*tables)) == sum(map(len, tables))
    for purpose, tasks in groups.items():
        assert Score.of(e for task in tasks for e in played(task, 2, purpose)).success > 0.6


@pytest.mark.parametrize("purpose", ["training", "selection"])
def test_what_is_held_out_cannot_be_learned_from(purpose):
    for tasks in held_out_tasks(1).values():
        with pytest.raises(NextactError, match="for testing"):
            tasks[0].episode(purpose, 0, 0)


def test_evaluate_counts_handoffs_and_hangups(tmp_path):
    options = "--policy rules-tuned --task restaurants --users booking --dialogues 100 --ser 0.4"
    options += (
        f" --channel speech --callers impatient --json --transcripts {tmp_path / 'all.jsonl'}"
    )
    result = json.loads(CliRunner().invoke(app, ["evaluate", *options.split()]).stdout)
    calls = map(json.loads, (tmp_path / "all.jsonl").read_text().splitlines())
    handed_off = [call["turns"][-1]["reply"].startswith("handoff") for call in calls]
    assert result["handoffs"] == fmean(handed_off) > 0
    assert 0 < result["hangups"] < 1
    assert result["untagged"]
    assert result["echo"]
