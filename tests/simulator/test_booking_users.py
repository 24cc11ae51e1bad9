import gzip
import json
import re
from collections import Counter
from copy import deepcopy
from itertools import groupby
from random import Random
from typing import get_args

import pytest
from typer.testing import CliRunner

from nextact.cli import app
from nextact.client.blocking import Client
from nextact.dialogue.decide.tuned import TunedRulePolicy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.domain.folders import load_domains
from nextact.dialogue.domain.transactions import DetailType
from nextact.dialogue.errors import NextactError
from nextact.dialogue.state.acts import Act, Item
from nextact.dialogue.state.draft import CHANGE_OR_ANOTHER
from nextact.simulator.contracts import Extras
from nextact.simulator.evaluation import LocalSystem, play_task
from nextact.simulator.generated import generate_linked_domains
from nextact.simulator.mixtures import domains_of, linked_tasks
from nextact.simulator.multiwoz import MultiwozTask, read_goals
from nextact.simulator.remote import RemoteSystem
from nextact.simulator.task import Conditions, Task, read_task
from nextact.simulator.user.goals import Goal, WantedBooking
from tests.simulator.users import User

BOOKING = Conditions("booking")
TRIP = "restaurants+hotels+taxi"


def played(task, count):
    return list(play_task(LocalSystem(TunedRulePolicy(), Domains(task.domains)), task, count, 0))


def run_json(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    return json.loads(result.stdout)


def turns_of(episodes):
    return [turn for episode in episodes for turn in episode.transcript()["turns"]]


@pytest.fixture(scope="module")
def trips(domains):
    return played(read_task(TRIP, domains, 0, BOOKING), 60)


@pytest.fixture(scope="module")
def groups():
    random = Random(0)
    return [generate_linked_domains(f"g{n}", 1 + n % 3, random) for n in range(18)]


def test_with_no_noise_every_trip_is_booked(trips):
    assert all(episode.success and not episode.wrong_bookings for episode in trips)
    assert all(episode.reward == pytest.approx(60 - episode.turns) for episode in trips)


@pytest.mark.parametrize(
    ("said", "heard"),
    [
        (r'^inform\(type="\w+",name=', ""),
        (r"@(hotels|restaurants)\.", ""),
        (r'type="\w+".* inform\(type=', ""),
        (r"change\(", "^review"),
        (r"cancel\(", "^review"),
        (r"^request\(reference", "reference="),
        (r"request\((phone|address|postcode)", "^review"),
        (r"^choose\(", "^review"),
        (r"^affirm", r"^refused\(\)"),
        (r"^affirm", r"^refused\(\w"),
        (r"^affirm", "^failed"),
    ],
)
def test_users_do_all_that_they_are_said_to(trips, said, heard):
    turns = turns_of(trips)
    assert any(re.search(said, t["user_act"]) and re.search(heard, t["reply"]) for t in turns)


def test_generated_domains_have_everything(groups):
    domains = [domain for group in groups for domain in group]
    details = [detail for domain in domains for detail in domain.details.values()]
    assert {detail.type for detail in details} == set(get_args(DetailType))
    for term in ("default", "suggest", "not_before", "not_after"):
        assert any(getattr(detail, term) for detail in details), term
    assert any(len(need) > 1 for d in domains for t in d.transactions.values() for need in t.needs)
    assert {len(domain.transactions) for domain in domains} == {0, 1, 2}
    assert any(not domain.has_catalogue for domain in domains)
    for group in groups:
        slots = {f"{domain.name}.{slot}" for domain in group for slot in domain.all_slots}
        assert all(link in slots for domain in group for _, link in domain.links)


@pytest.mark.parametrize("frontend", ["nbest", "one-best"])
def test_every_transaction_of_generated_domains_can_be_completed(groups, frontend):
    conditions = Conditions("booking", frontend)
    episodes = [e for group in groups for e in played(Task(group, 0, conditions), 4)]
    assert all(episode.success and not episode.wrong_bookings for episode in episodes)


def test_noise_has_its_rate_and_reaches_details_answers_and_deeds(domains):
    episodes = played(read_task(TRIP, domains, 0.3, BOOKING), 40)
    pairs = [(turn["user_act"], turn["nbest"][0][0]) for turn in turns_of(episodes)]
    assert sum(said != heard for said, heard in pairs) / len(pairs) == pytest.approx(0.3, abs=0.04)
    assert ("affirm()", "negate()") in pairs
    assert any("begin" in said and re.search("change|cancel", heard) for said, heard in pairs)
    people = [[re.findall(r'people="(\d+)', text) for text in pair] for pair in pairs]
    assert any(said and heard and said != heard for said, heard in people)
    assert any(episode.wrong_bookings for episode in episodes)


def at_a_wrong_review(domains, seed, **settings):
    """A user who has given every detail, and what it says to a review with the wrong time."""
    taxi = domains["taxi"]
    details = {"destination": "a", "departure": "b", "date": "2026-03-10", "time": "10:00"}
    goal = Goal(taxi, {}, {"name": None}, 4, wanted=[WantedBooking("book", details, {})])
    settings |= {"several_acts": True, "multitasks": True, "volunteer": 1}
    user = User(goal, seed=seed, values=Task([taxi], 0, BOOKING).values, **settings).greeted()
    wrong = details | {"time": "11:00"}
    review = Act("review", tuple(map(Item, wrong, wrong.values())))
    return user, user.reply(review, extras=Extras(review={"kind": "make", "transaction": "book"}))


def test_a_user_overlooks_some_mistakes_and_mends_those_that_it_saw(domains):
    outcomes = Counter()
    for seed in range(600):
        user, said = at_a_wrong_review(domains, seed, overlook_in_review=0.15)
        outcomes[said == "affirm()", user.reply(Act("completed"), called="taxi")] += 1
    assert outcomes.keys() == {(True, "bye()"), (False, 'change(time="10:00")')}
    assert outcomes[True, "bye()"] / 600 == pytest.approx(0.15, abs=0.04)


def test_a_user_says_whether_it_means_a_change_or_another_booking(domains):
    user, _ = at_a_wrong_review(domains, 0)
    assert user.reply(CHANGE_OR_ANOTHER) == "begin(book)"
    user.reply(Act("completed"), called="taxi")
    assert user.reply(CHANGE_OR_ANOTHER) == 'change(time="10:00")'


@pytest.mark.parametrize("turns", [0, 100])
def test_a_transcript_names_no_place_that_the_user_never_wanted(domains, turns):
    task, linked = read_task(TRIP, domains, 0, BOOKING), 0
    episodes = played(task, 20) if turns else [task.episode("test", 0, n) for n in range(20)]
    for number, episode in enumerate(episodes):
        goals = {goal["subtask"]: goal for goal in episode.transcript()["goals"]}
        places = goals["taxi"]["orders"][0]["details"]
        for name, link in task.episode("test", 0, number).goals[-1].follows.items():
            if link.endswith(".name"):
                chosen = goals[link.removesuffix(".name")]["told"]["name"]
                assert places[name] == (chosen or f"@{link}")
                linked += 1
    assert linked > 5


def test_an_episode_that_is_copied_in_mid_dialogue_goes_on_as_the_original_does(domains):
    task = read_task(TRIP, domains, 0.3, BOOKING)
    episode = task.episode("test", 0, 0)
    episode.hear(None, Act("hello"))
    twin = deepcopy(episode, {id(domain): domain for domain in task.domains})
    for each in (episode, twin):
        while not each.over:
            each.hear(each.caller.current.name, Act("request", (Item("area"),)))
    assert twin.transcript() == episode.transcript()


def test_a_user_hangs_up_on_a_system_that_repeats_itself(domains):
    episode = read_task("restaurants", domains, 0, BOOKING).episode("test", 0, 0)
    while not episode.over:
        episode.hear("restaurants", Act("request", (Item("area"),)))
    assert (episode.last_said, episode.success) == ("bye()", False)
    assert episode.turns <= 6


def test_only_users_who_book_are_given_a_domain_with_no_rows(domains):
    assert "taxi" not in read_task(None, domains, 0).name
    assert "taxi" in read_task(None, domains, 0, BOOKING).name
    with pytest.raises(NextactError, match="--users booking"):
        read_task("taxi", domains, 0)


@pytest.mark.parametrize("frontend", ["nbest", "one-best"])
def test_the_same_dialogues_are_held_over_http(domains, live, frontend):
    task = read_task(TRIP, domains, 0.3, Conditions("booking", frontend))
    with Client(live.url) as client:
        remote = list(play_task(RemoteSystem(client, "rules-tuned"), task, 5, 0))
    local, remote = (
        re.sub(
            r"c_\w{24}",
            "",
            json.dumps([episode.transcript() for episode in episodes], sort_keys=True),
        )
        for episodes in (played(task, 5), remote)
    )
    assert '"status": "done"' in remote
    assert local == remote


def test_the_commands_play_the_backend(live):
    options = ["--task", "taxi", "--users", "booking", "--ser", 0, "--url", live.url]
    scored = run_json("evaluate", *options, "--policy", "rules", "--dialogues", 5)
    assert (scored["success"], scored["wrong_bookings"]) == (1, 0)
    loaded = run_json("loadtest", *options, "--seconds", 1, "--concurrency", 1)
    assert (loaded["errors"], loaded["success"], loaded["wrong_bookings"]) == (0, 1, 0)


def test_the_console_can_watch_a_booking(live):
    wanted = {"domains": ["taxi"], "users": "booking", "ser": 0, "policy": "rules"}
    watched = live.http.post("/simulation", json=wanted).json()
    assert watched["success"]
    assert any("result" in turn["request"] for turn in watched["turns"])


def test_multiwoz_goals_are_played_as_they_are(shared):
    domains = load_domains([shared / "multiwoz" / "domains"])
    goals = read_goals(shared / "multiwoz" / "dev.jsonl.gz", domains)
    assert (len(goals.played), goals.left_out, goals.unsatisfiable) == (999, 0, 1)
    episodes = played(MultiwozTask(goals, domains, 0, BOOKING), 40)
    for goal, episode in zip(goals.played, episodes, strict=False):
        assert episode.success
        booked = {each.domain: each for each in episode.backend.standing.values()}
        assert booked.keys() == {name for name in goal if goal[name].book or name == "taxi"}
        for name in booked.keys() - {"taxi"}:
            assert {k: str(v) for k, v in booked[name].details.items()} == goal[name].book
        if "taxi" in goal and len(goal) > 1:
            places = {booked["taxi"].details[place] for place in ("departure", "destination")}
            assert places == {each.venue for each in episode.goals[:2]}
        refusals = sum(turn["reply"].startswith("refused") for turn in turns_of([episode]))
        assert refusals == sum(bool(each.fail_book) for each in goal.values())


def test_the_benchmark_says_what_it_could_not_play(tea_folder):
    goals = [
        {"teas": {"info": {"colour": "green"}, "reqt": ["code"], "fail_info": {"colour": "red"}}},
        {"teas": {"info": {"colour": "oolong", "origin": "japan"}}},
        {"police": {"info": {"name": "central"}}},
        {"teas": {"info": {"smell": "smoky"}}},
    ]
    path = tea_folder.parent / "goals.jsonl.gz"
    path.write_bytes(gzip.compress("\n".join(json.dumps({"goal": g}) for g in goals).encode()))
    options = ["benchmark", "multiwoz", "--goals", path, "--policy", "rules-tuned", "--ser", 0]
    result = run_json(*options, "--http")
    assert (result["goals"], result["left_out"], result["unsatisfiable"]) == (2, 2, 1)
    assert [row["success"] for row in result["rows"]] == [0.5]
    path.write_text('{"goal": 3}')
    with pytest.raises(NextactError, match="line 1"):
        run_json(*options)


def test_callers_on_linked_tasks_interleave_their_subtasks():
    tasks = linked_tasks(10, 0, "test")
    episodes = [task.episode("test", 0, number) for number, task in enumerate(tasks)]
    LocalSystem(TunedRulePolicy(), domains_of(tasks)).play(episodes)
    stretches = [len([*groupby(turn.subtask for turn in e.exchanges)]) for e in episodes]
    assert sum(n > len(e.goals) for n, e in zip(stretches, episodes, strict=True)) >= 10
    assert sum(e.success for e in episodes) >= 16


def test_a_second_thought_that_is_met_already_leaves_nothing_to_say(domains):
    details = {"date": "2026-03-09", "time": "19:00", "people": "4"}
    booking = WantedBooking("book", dict(details), {}, change=("people", "4"))
    goal = Goal(domains["restaurants"], {"food": "thai"}, {"name": None}, 4, wanted=[booking])
    values = read_task("restaurants", domains, 0, BOOKING).values
    booker = User(goal, values=values).caller.current.booker
    booker.note_review(
        Act("review", tuple(Item(*each) for each in details.items())), "make", "book"
    )
    booker.take_done(Act("completed"))
    assert not booker.think_again(at_last=True)
