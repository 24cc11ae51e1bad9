"""What the reader takes as said, and what only as a guess."""

import pytest

from nextact import Manager
from nextact.importer.importer import import_table
from tests.support.processes import ROOT


@pytest.fixture(scope="module")
def manager(tmp_path_factory):
    folder = tmp_path_factory.mktemp("walks")
    import_table(ROOT / "examples/walks.csv", folder)
    return Manager(folder, builtin=True)


def sure_acts(manager, domain, prompt, words):
    """Those that have more than half of the confidence."""
    session = manager.session(domains=[domain])
    heard = session.act(text=words, system_act=prompt, explain=True).explain.heard
    acts = {act for guess in heard for act in guess.act}
    shares = {act: sum(g.confidence for g in heard if act in g.act) for act in acts}
    return {act.replace('"', ""): round(p, 2) for act, p in shares.items() if p > 0.5}


@pytest.mark.parametrize(
    ("prompt", "words", "act"),
    [
        ("hello()", "An easy walk by a lake", "inform(difficulty=easy,scenery=lake)"),
        ("hello()", "I want a hard walk near the coast", "inform(difficulty=hard,scenery=coast)"),
        ("confirm(difficulty=easy)", "by a lake", "inform(scenery=lake)"),
    ],
)
def test_a_catalogues_own_value_is_taken(manager, prompt, words, act):
    assert sure_acts(manager, "walks", prompt, words) == {act: 1.0}


@pytest.mark.parametrize(
    ("domain", "prompt", "words", "wrong"),
    [
        ("walks", "hello()", "hard to say", "inform(difficulty=hard)"),
        ("restaurants", "request(area)", "the north's too far for us", "inform(area=north)"),
        ("restaurants", "hello()", "The last thing I want is Turkish food", "inform(food=turkish)"),
        ("restaurants", "confirm(food=thai)", "You've misheard me", "affirm()"),
    ],
)
def test_a_misreading_is_at_most_a_guess(manager, domain, prompt, words, wrong):
    assert wrong not in sure_acts(manager, domain, prompt, words)


AT_A_ROW = "inform(name=Badger Larder)"


def heard_at_a_row(manager, words):
    session = manager.session(domains=["restaurants"])
    session.act(user_acts=[{"act": AT_A_ROW}], now="2027-03-10T09:00:00Z")
    reply = session.act(text=words, explain=True, now="2027-03-10T09:00:00Z")
    return reply.explain.heard, [each.code for each in reply.warnings]


@pytest.mark.parametrize(
    ("words", "item"),
    [
        ("book it for every other Friday", 'date="2027-03-12"'),
        ("book it for each Monday", 'date="2027-03-15"'),
        ("book it for 4 people, one in a wheelchair", 'people="4"'),
        ("book it for 5 people, one is a baby", 'people="5"'),
        ("book it for six, two vegetarians", 'people="6"'),
    ],
)
def test_a_detail_with_more_said_of_it_is_flagged_and_unsure(manager, words, item):
    heard, codes = heard_at_a_row(manager, words)
    sure = sum(guess.confidence for guess in heard if item in " ".join(guess.act))
    assert 0.3 < sure < 0.8
    assert "partly_understood" in codes


@pytest.mark.parametrize(
    ("words", "day"),
    [("3 days away from now", "03-13"), ("two days short of Christmas", "12-23")],
)
def test_days_are_counted_from_another(manager, words, day):
    (guess,), codes = heard_at_a_row(manager, f"book it {words}")
    assert (guess.act[0], codes) == (f'inform(date="2027-{day}")', [])


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("I'm looking for a restaurant called lucy ola try to real", "Lucciola Trattoria"),
        ("What's the phone number of gear a soul Austria?", "Girasole Osteria"),
        ("color bash hut", "Calabash Hut"),
    ],
)
def test_a_name_that_only_sounds_right_is_asked_about(manager, words, name):
    reply = manager.session(domains=["restaurants"]).act(text=words)
    assert reply.act_string == f'confirm(name="{name}")'


def test_a_name_that_sounds_like_none_finds_no_row(manager):
    words = "I'm looking for a restaurant called Golden Dragon"
    assert manager.session(domains=["restaurants"]).act(text=words).act.type == "nomatch"
