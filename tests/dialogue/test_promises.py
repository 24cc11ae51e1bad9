"""What a frontend can rely on, under the rules and under the bundled network."""

import pytest

from nextact.dialogue.state.acts import Item, parse_act
from tests.conftest import Conversation, believed, serving

THAI = {"food": "thai", "area": "north", "pricerange": "cheap"}
THAI_ACT = "inform(food=thai,area=north,pricerange=cheap)"
HOTEL = {"slots": {"stars": 4}}


def kind(reply):
    return reply["act"]["type"]


def until(wanted, send):
    """A learned policy may check a slot or two first."""
    for _ in range(5):
        if kind(reply := send()) == wanted:
            return reply
    pytest.fail(f"no {wanted}, but {reply['act_string']}")


def test_a_whole_dialogue(any_chat):
    assert any_chat.send(domains=["restaurants"])["act_string"] == "hello()"
    first = any_chat.say(THAI_ACT)
    assert first["entity"] == first["entity"] | THAI
    second = any_chat.say("reqalts()")
    assert (kind(first), kind(second)) == ("offer", "offer")
    assert second["entity"]["name"] != first["entity"]["name"]
    assert second["entity"]["phone"] in any_chat.say("request(phone)")["text"]
    assert any_chat.say("bye()")["done"]
    assert not any_chat.say("request(address)")["done"]


def test_a_whole_dialogue_in_plain_beliefs(any_chat):
    offer = any_chat.believe(slots=THAI)
    assert kind(offer) == "offer"
    answer = any_chat.believe(slots=THAI, requested=["phone"])
    assert Item("phone", offer["entity"]["phone"]) in parse_act(answer["act_string"]).items
    assert kind(any_chat.believe(slots=THAI, method="finished")) == "bye"


def test_finishing_one_subtask_moves_to_the_other(any_chat):
    any_chat.send(belief={"restaurants": {"slots": THAI}, "hotels": HOTEL})
    finished = {"slots": THAI, "method": "finished"}
    for _ in range(2):
        reply = any_chat.send(belief={"restaurants": finished, "hotels": HOTEL})
        assert (reply["subtask"], reply["done"]) == ("hotels", False)
    reply = any_chat.send(
        belief={"restaurants": finished, "hotels": HOTEL | {"method": "finished"}}
    )
    assert (kind(reply), reply["done"]) == ("bye", True)


def test_discourse_bye_ends_everything(any_chat):
    any_chat.send(belief={"restaurants": {"slots": THAI}, "hotels": HOTEL})
    reply = any_chat.send(
        belief={"restaurants": {"slots": THAI, "discourse": "bye"}, "hotels": HOTEL}
    )
    assert kind(reply) == "bye"


def test_no_after_reqmore_closes_the_subtask(any_chat):
    any_chat.say(THAI_ACT)
    assert not any_chat.say("negate(food=greek)", system_act="reqmore()")["done"]
    assert kind(any_chat.say("negate()", system_act="reqmore()")) == "bye"


def test_no_after_reqmore_still_offers_the_untouched_domains(any_chat):
    any_chat.say(THAI_ACT, domains=["restaurants", "hotels"])
    reply = any_chat.say("negate()", system_act="reqmore()")
    assert (kind(reply), reply["subtask"]) == ("reqmore", None)
    assert "hotels" in reply["text"]
    assert kind(any_chat.say("negate()")) == "bye"


def test_no_evidence_among_several_domains_asks_which(any_chat):
    reply = any_chat.send(domains=["restaurants", "laptops"], belief={})
    assert (kind(reply), reply["subtask"]) == ("reqmore", None)
    assert "restaurants and laptops" in reply["text"]


def test_the_subtask_follows_new_evidence_and_not_a_resent_belief(any_chat):
    restaurants = {"slots": {"food": "thai"}, "discourse": "hello"}
    assert any_chat.send(belief={"restaurants": restaurants})["subtask"] == "restaurants"
    for slots in ({"stars": 4}, {"stars": 4, "area": "west"}, {"stars": 4, "area": "west"}):
        reply = any_chat.send(belief={"restaurants": restaurants, "hotels": {"slots": slots}})
        assert reply["subtask"] == "hotels"


def test_active_selects_the_subtask(any_chat):
    belief = {"restaurants": {"slots": THAI}, "laptops": {"active": 0.6}}
    assert any_chat.send(belief=belief)["subtask"] == "laptops"
    assert any_chat.say("inform(food=greek)", active="hotels")["subtask"] == "hotels"


def test_a_certain_value_is_confirmed_at_most_once(client):
    chat = Conversation(client, "comnet")

    def may_confirm(reply):
        return {a["name"]: a["allowed"] for a in reply["explain"]["actions"]}["confirm_food"]

    assert may_confirm(chat.believe(slots={"food": "thai"}))
    belief = {"restaurants": {"slots": {"food": "thai"}}}
    assert not may_confirm(chat.send(belief=belief, system_act="confirm(food=thai)"))
    assert may_confirm(chat.believe(slots={"food": "greek"}))


def test_without_method_an_alternative_may_follow_any_offer(any_chat):
    first, second = (any_chat.believe(slots=THAI) for _ in range(2))
    assert (kind(first), kind(second)) == ("offer", "offer")
    assert first["entity"]["name"] != second["entity"]["name"]


def test_alternatives_run_out(any_chat, domains):
    matches = domains["restaurants"].catalogue.matching(THAI).bit_count()
    names = [any_chat.say(THAI_ACT)["entity"]["name"]]
    names += [any_chat.say("reqalts()")["entity"]["name"] for _ in range(matches - 1)]
    reply = any_chat.say("reqalts()")
    assert kind(reply) == "nomore"
    assert [item["value"] for item in reply["act"]["items"] if item["op"] == "!="] == names


def test_a_named_row_is_answered_truly_until_set_aside(any_chat, domains):
    row = next(row for row in domains["restaurants"].catalogue.rows if row["food"] == "greek")
    slots = THAI | {"name": row["name"].upper()}
    reply = any_chat.believe(slots=slots)
    assert (kind(reply), reply["entity"]) == ("answer", row)
    assert Item("food", "greek") in parse_act(reply["act_string"]).items
    other = until("offer", lambda: any_chat.believe(slots=slots, method="byalternatives"))["entity"]
    assert other["food"] == "thai"
    assert any_chat.believe(slots=slots, requested=["phone"])["entity"] == other
    assert any_chat.say(f'request(name="{row["name"]}",phone)')["entity"] == row


def test_an_unknown_name_is_a_no_match_once(any_chat):
    slots = THAI | {"name": "Nowhere"}
    assert "no restaurant called nowhere" in any_chat.believe(slots=slots)["text"]
    assert until("offer", lambda: any_chat.believe(slots=slots))["entity"]["food"] == "thai"


def test_repeat_repeats(any_chat):
    offer = any_chat.say(THAI_ACT)
    assert any_chat.say("repeat()")["text"] == offer["text"]


def test_system_act_replaces_what_counts_as_offered(any_chat, domains):
    unheard = any_chat.say(THAI_ACT)["entity"]
    row = domains["restaurants"].catalogue.rows[3]
    heard = {"act": f'inform(name="{row["name"]}")', "domain": "restaurants"}
    assert any_chat.say("request(phone)", system_act=heard)["entity"] == row
    assert any_chat.say("reqalts()")["entity"] == unheard


def test_system_act_repeat_undoes_the_last_reply(chat):
    assert kind(chat.say("inform(food=thai)", 0.5)) == "confirm"
    assert believed(chat.say("affirm()", system_act="repeat()")) == {"food": {"thai": 0.5}}


def test_the_offered_row_is_remembered_when_names_repeat(tea_folder):
    chat = Conversation(serving(tea_folder))
    chat.say("inform(colour=verde,origin=taiwan)")
    assert chat.say('request(name="dragon well",code)')["text"] == "The code of Dragon Well is 031."


def test_users_text_stays_text(tea_folder):
    value = 'a "b", \\ {value} {0})'
    reply = Conversation(serving(tea_folder)).send(belief={"teas": {"slots": {"colour": value}}})
    items = [Item(i["slot"], i["value"], i["op"]) for i in reply["act"]["items"]]
    assert list(parse_act(reply["act_string"]).items) == items
    assert value in reply["text"]


@pytest.mark.parametrize(
    ("slots", "text"),
    [
        ({"food": {"thai": 0.6}}, "You would like thai food, is that right?"),
        ({"food": {"thai": 0.5, "greek": 0.4}}, "Would you like thai food or greek food?"),
        ({"area": {"dontcare": 0.6}}, "You have no preference about the area, is that right?"),
        ({"food": "thai"}, "Which part of town would you like?"),
        (
            {"food": "lunar"},
            "Sorry, there is no restaurant with lunar food. "
            "I could find one with a different kind of food.",
        ),
    ],
)
def test_wording(chat, slots, text):
    assert chat.believe(slots=slots)["text"] == text


@pytest.mark.parametrize("domain", ["restaurants", "hotels", "laptops"])
def test_a_question_about_a_named_row_is_answered(any_chat, domains, domain):
    row, slot = domains[domain].catalogue.rows[5], domains[domain].info_slots[1]
    any_chat.say(f'inform(name="{row["name"]}")')
    assert row[slot] in any_chat.say(f"request({slot})")["text"]
    plain = Conversation(any_chat.client, any_chat.policy)
    plain.send(belief={domain: {"slots": {"name": row["name"]}}})
    reply = plain.send(belief={domain: {"slots": {"name": row["name"]}, "requested": [slot]}})
    assert row[slot] in reply["text"]


def test_a_question_is_answered_whatever_the_method_says(any_chat, domains):
    row = domains["hotels"].catalogue.rows[0]
    belief = {
        "slots": {s: row[s] for s in domains["hotels"].search_slots},
        "method": "byconstraints",
    }
    phone = any_chat.send(belief={"hotels": belief})["entity"]["phone"]
    assert phone in any_chat.send(belief={"hotels": belief | {"requested": ["phone"]}})["text"]


def test_a_question_with_new_wishes_is_not_answered_about_the_old_row(any_chat):
    any_chat.say("inform(food=spanish,area=centre,pricerange=moderate)")
    assert any_chat.say([THAI_ACT, "request(phone)"])["entity"]["food"] == "thai"


def test_the_ordinary_ending_in_plain_beliefs(any_chat):
    any_chat.believe(slots=THAI)
    any_chat.believe(slots=THAI, requested=["phone"])
    assert kind(any_chat.believe(slots=THAI, discourse="thankyou")) in ("reqmore", "offer")
    belief = {"restaurants": {"slots": THAI, "discourse": "negate"}}
    assert kind(any_chat.send(belief=belief, system_act="reqmore()")) == "bye"
    assert (kind(reply := any_chat.send()), reply["subtask"]) == ("reqmore", None)
    restarted = Conversation(any_chat.client, any_chat.policy)
    assert kind(restarted.send(belief=belief, system_act="reqmore()")) == "bye"


def test_no_turns_an_offer_down_but_yes_and_silence_do_not(any_chat):
    first = any_chat.believe(slots=THAI)["entity"]
    second = any_chat.believe(slots=THAI, discourse="negate")["entity"]
    assert second not in (None, first)
    for reply in (any_chat.send(), any_chat.believe(slots=THAI, discourse="affirm")):
        assert kind(reply) != "nomore"
        assert reply["entity"] in (None, second)


@pytest.mark.parametrize("copied", [{"method": "byconstraints"}, {"discourse": "hello"}])
def test_what_is_copied_onto_every_domain_starts_none(any_chat, copied):
    belief = {"hotels": copied, "restaurants": {"slots": THAI} | copied, "taxi": copied}
    assert any_chat.send(belief=belief)["subtask"] == "restaurants"
    belief["restaurants"]["method"] = "finished"
    assert kind(any_chat.send(belief=belief)) == "bye"


def test_certain_evidence_for_one_subtask_selects_it(any_chat):
    said = [
        THAI_ACT,
        "inform(type=hotel)",
        "inform(stars=4)",
        "inform(type=laptop)",
        "inform(food=greek)",
    ]
    subtasks = [any_chat.say(act)["subtask"] for act in said]
    assert subtasks == ["restaurants", "hotels", "hotels", "laptops", "restaurants"]


def test_active_does_not_reopen_a_finished_subtask(any_chat):
    any_chat.believe(slots=THAI)
    belief = {"restaurants": {"slots": THAI, "method": "finished", "active": 1}, "hotels": HOTEL}
    assert [any_chat.send(belief=belief)["subtask"] for _ in range(3)] == ["hotels"] * 3


def test_a_certain_wish_that_nothing_matches_is_told_at_once(any_chat):
    assert kind(any_chat.believe(slots={"food": "lunar"})) == "nomatch"


def test_an_unknown_name_does_not_get_the_last_rows_facts(any_chat):
    any_chat.believe(slots=THAI)
    for slot in ("phone", "address"):
        assert (
            kind(any_chat.believe(slots=THAI | {"name": "Nowhere"}, requested=[slot])) != "answer"
        )


def test_a_no_match_says_which_wish_to_relax(any_chat):
    reply = any_chat.believe(slots={"area": "north", "food": "lunar", "pricerange": "cheap"})
    assert (kind(reply), reply["relax"]) == ("nomatch", ["food"])
    assert reply["text"].endswith("I could find one with a different kind of food.")


def test_a_fourth_repeat_to_an_unchanged_belief_is_a_handoff(chat):
    replies = [chat.believe(slots={"food": "thai"}) for _ in range(5)]
    assert [kind(reply) for reply in replies] == [*["request"] * 3, "handoff", "request"]
    assert [reply["done"] for reply in replies] == [False, False, False, True, False]
    foods = ["greek", "thai"] * 3
    assert {kind(chat.believe(slots={"food": food})) for food in foods} == {"request"}
