"""Conditions, preferences, references, lists and house rules, as a frontend meets them."""

import pytest

from tests.conftest import Conversation, believed, serving
from tests.dialogue.test_promises import THAI_ACT, kind

WINES = """name,colour,country,price,rating,stock
Alba,red,Italy,21.99,4.1,3
Bodega,red,Spain,9.50,3.2,0
Clos,red,France,34,4.8,1
Duna,white,Spain,12,3.9,8
Estela,rose,Spain,15,4.0,2
Fiume,red,Italy,25,4.5,5
"""
SHOP = """
format = 2
noun = "wine"
catalogue = "wines.csv"
[search.colour]
[search.country]
[search.price]
type = "number"
unit = "£"
[info.rating]
type = "number"
[rules]
only = ["stock>0"]
"""
ANY = "colour=dontcare,country=dontcare"


def shop(folder, policy="rules", file=SHOP):
    (folder / "wines.csv").write_text(WINES)
    (folder / "wines.domain.toml").write_text(file, encoding="utf-8")
    return Conversation(serving(folder), policy)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    return shop(tmp_path_factory.mktemp("shop")).client


@pytest.fixture(params=["rules", "comnet"])
def wines(service, request):
    return Conversation(service, request.param)


def names(reply):
    return [row["name"] for row in reply["entities"]]


@pytest.mark.parametrize(
    ("act", "belief", "where", "found"),
    [
        ("inform(price<15)", {"slots": {"price": "<15"}}, ["price<15"], ["Duna"]),
        (
            'inform(price>="£15",price<=21.99)',
            {
                "where": [
                    {"slot": "price", "op": op, "value": v} for op, v in ((">=", 15), ("<=", 21.99))
                ]
            },
            ["price>=15", "price<=21.99"],
            ["Alba", "Estela"],
        ),
        (
            "inform(colour=white,colour=ROSE)",
            {"slots": {"colour": ["rose", "white"]}},
            ["colour=white", "colour=rose"],
            ["Duna", "Estela"],
        ),
        (
            "deny(colour=red)",
            {"where": [{"slot": "colour", "op": "!=", "value": "red"}]},
            ["colour!=red"],
            ["Duna", "Estela"],
        ),
    ],
)
def test_each_form_of_input_gives_the_same_rows(service, act, belief, where, found):
    said = Conversation(service).say([act, "reqlist()"])
    sent = Conversation(service).send(belief={"wines": belief | {"method": "list"}})
    echoed = Conversation(service).send(belief=said["explain"]["belief"])
    rows = service.get("/domains/wines/rows", params={"where": where}).json()["rows"]
    assert names(said) == names(sent) == names(echoed) == [row["name"] for row in rows] == found


@pytest.mark.parametrize(
    ("said", "wish"),
    [
        (["price<20", "price>10"], ">10 & <20"),
        (["price<20", "price<=30"], "<=30"),
        (["price<20", "price=12"], "12"),
        (["price=12", "price>12"], ">12"),
        (["price<20", "price=dontcare"], "dontcare"),
        (["price!=12", "price!=15"], "!=12 & !=15"),
        (["price=12,price=15", "price!=15"], "12"),
        (["price>20", "price<=20"], "<=20"),
        (["price<9", "price>10"], ">10"),
        (["price>=20", "price<=20"], ">=20 & <=20"),
        (["price>10", "price=dontcare,price<20"], "<20"),
        (["price=12", "price=dontcare,price!=15"], "!=15"),
    ],
)
def test_what_a_later_wish_replaces(wines, said, wish):
    replies = [wines.say(f"inform({each})") for each in said]
    assert believed(replies[-1], "wines") == {"price": {wish: 1}}


def test_the_noun_is_no_wish_for_a_column_called_type(tmp_path):
    chat = shop(tmp_path, file=SHOP.replace("[search.colour]", '[search.type]\ncolumn = "colour"'))
    assert believed(chat.say('inform(_type="wine",type="red")'), "wines") == {"type": {"red": 1}}


def test_a_condition_is_confirmed_like_a_value(service):
    chat = Conversation(service)
    reply = chat.say("inform(price<20)", 0.6)
    assert reply["act_string"] == 'confirm(price<"20")'
    assert reply["text"] == "You would like a price under £20, is that right?"
    assert believed(chat.say("affirm()", 0.5), "wines")["price"] == pytest.approx({"<20": 0.8})
    reply = chat.say("negate()", system_act="confirm(price<20)")
    assert believed(reply, "wines") == {}


@pytest.mark.parametrize(
    "belief",
    [
        {"slots": {"colour": "<20"}},
        {"slots": {"price": "<cheap"}},
        {"slots": {"name": ">4"}},
        {"where": [{"slot": "colour", "op": ">", "value": "red"}]},
        {"prefer": {"colour": "lowest"}},
        {"prefer": {"price": "nicest"}},
    ],
)
def test_a_condition_that_a_slot_cannot_take_is_refused(service, belief):
    response = Conversation(service).post(belief={"wines": belief})
    assert (response.status_code, response.json()["code"]) == (422, "invalid_condition")


def test_a_slot_with_ranges_is_tested_by_the_rows_own_number(tmp_path):
    ranges = "[search.price]\nranges = {low = 11, medium = 23, high = inf}"
    chat = shop(tmp_path, file=f'format = 1\ncatalogue = "wines.csv"\n{ranges}')
    reply = chat.send(belief={"wines": {"slots": {"price": "<20"}, "method": "list"}})
    assert names(reply) == ["Bodega", "Duna", "Estela"]
    rows = chat.client.get("/domains/wines/rows", params={"where": "price!=12"}).json()["rows"]
    assert len(rows) == 5
    chat.say("choose(option=1)")
    reply = chat.say("request(price)")
    assert reply["act"]["items"][1]["value"] in reply["text"]
    assert float(reply["act"]["items"][1]["value"]) == 9.5


def test_a_bare_value_means_what_its_slot_says(tmp_path):
    chat = shop(tmp_path, file=SHOP.replace('unit = "£"', 'means = "<="'))
    assert believed(chat.say("inform(price=20)"), "wines") == {"price": {"<=20": 1}}


def test_a_preference_gives_the_extreme_row_and_follows_the_wishes(wines):
    assert wines.say(["inform(colour=red)", "prefer(price=lowest)"])["entity"]["name"] == "Alba"
    assert wines.say("inform(colour=dontcare)")["entity"]["name"] == "Duna"
    assert wines.say("reqalts()")["entity"]["name"] == "Estela"
    reply = wines.say("prefer(rating=highest)")
    assert (reply["entity"]["name"], "4.8. That is the highest" in reply["text"]) == ("Clos", True)


def test_a_doubtful_preference_is_confirmed(wines):
    wines.say(f"inform({ANY},price>1)")
    reply = wines.say("prefer(price=highest)", 0.6)
    assert reply["text"] == "You would like the highest price, is that right?"
    assert wines.say("affirm()")["entity"]["name"] == "Clos"


def test_a_no_match_proposes_the_nearest_and_a_yes_takes_it(wines):
    reply = wines.say("inform(colour=red,price<20)")
    assert reply["act_string"] == 'inform(name=none,colour="red",price<"20")'
    assert (reply["relax"], reply["proposal"]) == (["price"], {"price": "21.99"})
    assert reply["text"].endswith("a price under £20. The lowest price is £21.99. Would that do?")
    assert wines.say("affirm()")["entity"]["name"] == "Alba"


def test_a_list_is_paged_and_chosen_from(wines):
    reply = wines.say("reqlist()")
    assert (names(reply), reply["matches"]) == (["Alba", "Clos", "Duna"], 5)
    assert names(wines.say("reqalts()")) == ["Estela", "Fiume"]
    reply = wines.say("choose(option=3)")
    assert (kind(reply), reply["warnings"][0]["code"]) == ("list", "invalid_choice")
    reply = wines.say("choose(option=2)")
    assert (kind(reply), reply["entity"]["name"]) == ("offer", "Clos")
    assert "4.8" in wines.say("request(rating)")["text"]


def test_a_choice_in_a_belief_is_taken_once(wines):
    wines.send(belief={"wines": {"method": "list"}})
    assert wines.send(belief={"wines": {"choice": 3}})["entity"]["name"] == "Duna"
    reply = wines.send(belief={"wines": {"choice": 3, "requested": ["rating"]}})
    assert (kind(reply), reply["entity"]["name"]) == ("answer", "Duna")


def test_a_question_comes_with_the_values_that_remain(service):
    reply = Conversation(service).say("inform(colour=red)")
    assert (reply["act_string"], sorted(reply["choices"])) == (
        "request(country)",
        ["France", "Italy"],
    )


def test_what_is_sold_out_is_not_given_even_by_name(wines):
    reply = wines.say("inform(name=bodega)")
    assert (reply["text"], reply["entity"]) == ("Sorry, Bodega is not available.", None)


@pytest.mark.parametrize("policy", ["rules", "comnet"])
def test_a_required_slot_is_asked_for_and_confirmed_before_any_row(tmp_path, policy):
    file = SHOP.replace("[search.country]", "[search.country]\nrequired = true")
    chat = shop(
        tmp_path, policy, file + 'confirm = ["country"]\nmax_options = 1\norder = "-rating"'
    )
    assert chat.say([f"inform({ANY})", "reqlist()"])["act_string"] == "request(country)"
    assert chat.say("inform(country=italy)")["act_string"] == 'confirm(country="Italy")'
    assert names(chat.say("affirm()")) == ["Fiume"]
    assert (
        chat.say(["inform(country=spain)", "reqlist()"])["act_string"] == 'confirm(country="Spain")'
    )


@pytest.mark.parametrize("limit", [2, 7])
def test_a_domain_sets_how_long_a_call_may_go_nowhere(tmp_path, limit):
    chat = shop(tmp_path, file=f"{SHOP}handoff_after = {limit}")
    chat.say("inform(colour=red)")
    assert [chat.send()["done"] for _ in range(limit)] == [*[False] * (limit - 1), True]


def test_a_person_is_fetched_with_a_summary(wines):
    offer = wines.say(["inform(price<30)", "prefer(price=highest)"])
    assert wines.say("human()")["handoff"] == {
        "reason": "asked",
        "summary": {
            "wishes": {"wines": {"price": "<30"}},
            "prefer": {"wines": {"price": "highest"}},
            "rows": {"wines": offer["entity"]},
            "details": {},
            "transactions": [],
        },
    }


def test_after_a_wait_the_question_still_stands(chat):
    chat.say("inform(food=thai)", 0.6)
    assert [kind(chat.say("wait()")), kind(chat.send())] == ["wait", "wait"]
    assert believed(chat.say("affirm()")) == {"food": {"thai": 1}}


def test_a_reference_is_the_other_subtasks_value_or_else_its_rows(any_chat):
    row = any_chat.say("inform(food=thai,area=dontcare,pricerange=cheap)")["entity"]
    reply = any_chat.say("inform(area=@restaurants.area)", domain="hotels")
    assert believed(reply, "hotels") == {"area": {row["area"]: 1}}
    belief = {
        "hotels": {"slots": {"area": "@restaurants.area"}},
        "restaurants": {"slots": {"area": "west"}},
    }
    assert believed(any_chat.send(belief=belief), "hotels") == {"area": {"west": 1}}


@pytest.mark.parametrize(
    "given",
    [
        {"user_acts": [{"act": "inform(area=@hotels.area)", "domain": "restaurants"}]},
        {"belief": {"restaurants": {"slots": {"area": "@hotels.area"}}}},
    ],
)
def test_a_reference_to_nothing_yet_is_asked_about(any_chat, given):
    reply = any_chat.send(**given)
    assert (reply["subtask"], reply["act_string"]) == ("restaurants", "request(area)")
    assert reply["warnings"][0]["code"] == "unresolved_reference"


def test_the_conditions_of_one_belief_hold_at_once(wines):
    where = [{"slot": "price", "op": ">", "value": 13}]
    belief = {"slots": {"price": [12, 15]}, "where": where, "method": "list"}
    assert names(wines.send(belief={"wines": belief})) == ["Estela"]
    belief = {"where": [*where, {"slot": "price", "op": "<", "value": 13}], "method": "list"}
    assert kind(wines.send(belief={"wines": belief})) == "nomatch"


def test_a_half_heard_wish_is_confirmed_before_the_cheapest_is_given(wines):
    belief = {"slots": {"colour": {"red": 0.45}}, "prefer": {"price": "lowest"}}
    reply = wines.send(belief={"wines": belief})
    assert reply["act_string"] in ('confirm(colour="red")', "request(colour)")


def test_a_reference_may_be_to_the_same_breath_and_a_faint_one_asks_nothing(any_chat):
    reply = any_chat.say(["inform(stars=4,area=west)", "inform(food=thai,area=@hotels.area)"])
    assert believed(reply)["area"] == {"west": 1}
    faint = {"act": "inform(food=@laptops.brand)", "confidence": 0.02, "domain": "restaurants"}
    reply = any_chat.send(user_acts=[{"act": THAI_ACT, "confidence": 0.98}, faint])
    assert reply["act_string"] != "request(food)"
