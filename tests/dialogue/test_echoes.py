"""Echoes, two questions at once, spelling, and a belief that adds up what it hears."""

import pytest

from tests.conftest import Conversation, believed

NOW = "2024-05-01T09:00:00+01:00"
TAXI = {"domains": ["taxi"], "now": NOW}


def said(reply):
    return [(act["type"], {i["slot"]: i["value"] for i in act["items"]}) for act in reply["acts"]]


def echoing_thai(client, confidence=0.85):
    chat = Conversation(client)
    reply = chat.say('inform(food="thai")', confidence, domains=["restaurants"], echo=True)
    assert said(reply)[0] == ("echo", {"food": "thai"})
    assert reply["act"]["type"] == "request"
    return chat, reply["act"]["items"][0]["slot"]


def at_a_table(client, policy="rules-tuned", **first):
    """A restaurant is chosen, and its booking is begun."""
    chat = Conversation(client, policy)
    chat.say('inform(name="Badger Larder")', domains=["restaurants"], now=NOW, **first)
    return chat


@pytest.mark.parametrize(
    ("body", "echoes"),
    [
        ({"text": "thai food"}, True),
        ({"text": "thai food", "echo": False}, False),
        ({"user_acts": [{"act": 'inform(food="thai")'}]}, False),
        ({"user_acts": [{"act": 'inform(food="thai")'}], "echo": True}, True),
        ({"belief": {"restaurants": {"slots": {"food": "thai"}}}, "echo": True}, True),
    ],
)
def test_words_turn_echoes_on_unless_the_frontend_says_otherwise(client, body, echoes):
    reply = Conversation(client).send(domains=["restaurants"], **body)
    assert (said(reply)[0] == ("echo", {"food": "thai"})) == echoes
    assert reply["text"].startswith("Thai food. ") == echoes


def test_turning_echoes_off_is_remembered(client):
    chat = Conversation(client)
    chat.send(domains=["restaurants"], echo=False)
    assert len(chat.send(text="thai food")["acts"]) == 1


def test_an_answer_that_does_not_object_makes_the_value_surer(client):
    chat, asked = echoing_thai(client)
    reply = chat.say(f'inform({asked}="dontcare")')
    assert believed(reply)["food"]["thai"] > 0.9
    assert ("echo", {"food": "thai"}) not in said(reply)


@pytest.mark.parametrize("body", [{}, {"user_acts": [{"act": "ack()"}], "interrupted": True}])
def test_silence_or_an_interruption_says_nothing_of_an_echo(client, body):
    chat, _ = echoing_thai(client)
    assert believed(chat.send(**body))["food"]["thai"] == pytest.approx(0.85)


@pytest.mark.parametrize("pause", [[], ["wait()"], ["repeat()"]])
def test_a_no_is_about_the_echo(client, pause):
    chat, _ = echoing_thai(client)
    for act in pause:
        chat.say(act)
    reply = chat.say("negate()")
    assert "food" not in believed(reply)
    assert reply["act_string"] == "request(food)"


def test_a_correction_replaces_the_value_and_is_echoed_in_its_turn(client):
    chat, _ = echoing_thai(client)
    reply = chat.say(["negate()", 'inform(food="indian")'])
    assert believed(reply)["food"] == {"indian": 1.0}
    assert said(reply)[0] == ("echo", {"food": "indian"})


def test_two_details_are_asked_for_at_once_and_worded_in_both_languages(client):
    for locale, joint in (("en", "? And "), ("de", "? Und ")):
        reply = at_a_table(client, echo=True, locale=locale).say("inform(people=4)", 0.95)
        assert said(reply) == [("echo", {"people": "4"}), ("request", {"date": None, "time": None})]
        assert joint in reply["text"]
        assert "4" in reply["text"]
    assert len(at_a_table(client).say("inform(people=4)")["act"]["items"]) == 1


def test_a_no_to_an_echo_keeps_the_booking_and_asks_again(client):
    chat = at_a_table(client, echo=True)
    chat.say("inform(people=4)", 0.95)
    assert chat.say("negate()")["act_string"] == "request(people)"


def test_a_yes_after_an_echo_is_no_consent(client):
    chat = at_a_table(client, echo=True)
    chat.say('inform(people=4,date="2024-05-03")', 0.95)
    reply = chat.say(["affirm()", 'inform(time="19:00")'], turn=2)
    assert [kind for kind, _ in said(reply)] == ["review"]
    assert reply["review"]["details"] == {"people": "4", "date": "2024-05-03", "time": "19:00"}


def test_a_denied_value_stays_down_and_lets_its_rival_rise(client):
    chat = at_a_table(client, echo=True)
    guesses = [
        {"act": 'inform(time="19:50")', "confidence": 0.75},
        {"act": 'inform(time="19:15")', "confidence": 0.2},
    ]
    chat.send(user_acts=guesses[:1])
    assert chat.say("negate()")["act_string"] == "request(time)"
    times = believed(chat.send(user_acts=guesses))["time"]
    assert times["19:50"] < 0.5
    assert times["19:15"] > 0.3


def test_a_value_that_keeps_failing_is_asked_for_in_digits(client):
    chat = at_a_table(client, "rules", echo=True)
    for _ in range(2):
        assert said(chat.say('inform(time="19:50")', 0.9))[0] == ("echo", {"time": "19:50"})
        spelling = chat.say("negate()")
    assert said(spelling) == [("spell", {"time": None}), ("request", {"time": None})]
    assert spelling["text"].endswith("one digit at a time.")


def test_two_hearings_add_up_unless_the_line_has_repeated_an_error(client):
    def after_two_hearings(chat):
        chat.say('inform(pricerange="cheap")', 0.6)
        return believed(chat.say('inform(pricerange="cheap")', 0.6))["pricerange"]["cheap"]

    good, bad = Conversation(client, "rules-tuned"), Conversation(client, "rules-tuned")
    for chat in (good, bad):
        chat.say('inform(food="thai")', 0.9, domains=["restaurants"])
    bad.say("negate()", system_act='confirm(food="thai")')
    bad.say('inform(food="thai")', 0.9)
    assert after_two_hearings(bad) < after_two_hearings(good) - 0.05
    assert believed(good.send())["pricerange"]["cheap"] > 0.8


def test_a_detail_that_the_user_chooses_to_change_is_not_to_be_spelt(manager):
    session = manager.session(domains=["restaurants"])
    for text in ["Book Badger Larder for four on Friday", "half past seven", "no"]:
        session.act(text=text)
    assert session.act(text="the time").text == "At what time?"


@pytest.mark.parametrize(("people", "act"), [(4, "request"), (5, "review")])
def test_a_correction_to_the_very_value_that_was_said_back_is_asked_for_again(client, people, act):
    chat = at_a_table(client, echo=True)
    details = 'inform(date="2024-05-03",time="19:00",people=4)'
    assert chat.say(details, 0.95)["act"]["type"] == "review"
    reply = chat.say(f"negate(people={people})", 0.95)
    assert reply["act"]["type"] == act
    assert "people" in said(reply)[-1][1]


def test_an_answer_that_could_be_either_of_two_values_is_not_reviewed(client):
    chat = at_a_table(client)
    asked = chat.say('inform(date="2024-05-03",time="19:00")')
    assert said(asked) == [("request", {"people": None})]
    guesses = [{"act": f"inform(people={n})", "confidence": 0.45} for n in (6, 12)]
    assert chat.send(user_acts=guesses)["act"]["type"] == "select"
