"""Bounds, alternatives, preferences, lists and asides, in words."""

import pytest

from nextact import Manager
from tests.dialogue.test_wishes import SHOP, WINES

TRAINS = """name,to,leaves,arrives,day,fare,seats
T1,Ely,06:10,07:00,2026-03-01,12,4
T2,York,10:45,13:00,2026-03-02,48,20
T3,Ely,18:20,19:10,2026-03-03,9,60
"""
TIMETABLE = """
format = 2
noun = "train"
catalogue = "trains.csv"
[search.to]
label = "destination"
[search.leaves]
label = "departure time"
type = "time"
means = ">="
[search.arrives]
label = "arrival time"
type = "time"
[search.day]
type = "date"
[search.fare]
type = "number"
unit = "€"
[search.seats]
type = "number"
"""


@pytest.fixture(scope="module")
def manager(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shops")
    for name, table, file in (("wines", WINES, SHOP), ("trains", TRAINS, TIMETABLE)):
        (folder / f"{name}.csv").write_text(table)
        (folder / f"{name}.domain.toml").write_text(file, encoding="utf-8")
    return Manager(folder, builtin=True)


def heard(reply):
    """Each guess, with its confidence unless it is sure."""
    return " / ".join(
        " ".join(act).replace('"', "") + (f" {confidence:g}" if confidence < 1 else "")
        for act, confidence in ((each.act, each.confidence) for each in reply.explain.heard)
    )


# The domain, the slot that was just asked for, the words, and what is heard.
CASES = """
wines | | under 20 | inform(price<20)
wines | | red, <=£19.99 | inform(price<=19.99,colour=red)
wines | | no more than twenty five pounds | inform(price<=25)
wines | | I don't want to pay more than 20 | inform(price<=20)
wines | | not red under 20 | inform(price<20,colour!=red)
wines | | between 10 and 20 | inform(price>=10,price<=20)
wines | | between one hundred and two hundred | inform(price>=100,price<=200)
wines | | 10-20 quid | inform(price>=10,price<=20)
wines | | over 10 but under 20 | inform(price>10,price<20)
wines | | 20 pounds or less | inform(price<=20)
wines | | more than 20 less than 30 | inform(price>20,price<30)
wines | | at least £12 and under £30 | inform(price>=12,price<30)
wines | | under 20 or over 30 |
wines | | 10 or 12 pounds | inform(price=10,price=12)
wines | | not the cheapest |
wines | | not red, white or rose | inform(colour!=red,colour!=white,colour!=rose)
wines | | I don't want to speak to a human |
wines | | 15 pounds | inform(price=15)
wines | | red for 12 people | inform(colour=red) 0.65
wines | | red, 12 | inform(colour=red) 0.65
wines | price | 13.50 | inform(price=13.5)
wines | price | a red one | inform(colour=red)
wines | price | around 20 | inform(price=20) 0.45
wines | price | one moment | wait()
wines | | over 12 bottles | inform(price>12) 0.45
wines | | under 20 kg |
wines | | after 6 pm |
wines | | at least 4 stars | inform(rating>=4)
wines | | the cheapest red under 20 | inform(price<20,colour=red) prefer(price=lowest)
wines | price | the cheapest one | prefer(price=lowest)
wines | | the least expensive white | inform(colour=white) prefer(price=lowest)
wines | | the highest rating | prefer(rating=highest)
wines | | the lowest price | prefer(price=lowest)
wines | | red or white, what do you have? | inform(colour=red,colour=white) reqlist()
wines | | the best price | prefer(price=lowest)
wines | | highest rating under 20 | inform(price<20) prefer(rating=highest)
wines | | red, white or rose | inform(colour=red,colour=white,colour=rose)
wines | | neither red nor white | inform(colour!=red,colour!=white)
wines | colour | what do you have? | reqlist()
wines | | which reds have you got? | inform(colour=red) reqlist()
wines | | hang on a second | wait()
wines | | wait, white | inform(colour=white)
wines | | get me a person | human()
wines | | can I speak to a real human? | human()
wines | | red for one person | inform(colour=red) 0.65
trains | | leaving after 6 pm | inform(leaves>18:00)
trains | | arriving before 10:30 in Ely | inform(arrives<10:30,to=Ely)
trains | | leave after 9am and arrive by 1 p.m. | inform(leaves>09:00,arrives<=13:00)
trains | | after 6 pm | inform(leaves>18:00) 0.65 / inform(arrives>18:00) 0.35
trains | leaves | after six | inform(leaves>18:00) 0.6 / inform(leaves>06:00) 0.4
trains | leaves | between 6 and 8 pm | inform(leaves>=18:00,leaves<=20:00)
trains | leaves | 10:45 | inform(leaves=10:45)
trains | arrives | 10:30 at the latest | inform(arrives<=10:30)
trains | | the earliest departure | prefer(leaves=lowest)
trains | leaves | the earliest | prefer(leaves=lowest)
trains | | 2026-03-02 | inform(day=2026-03-02)
trains | | before 3 March 2026 | inform(day<2026-03-03)
trains | | under 20 | inform(fare<20) 0.5 / inform(seats<20) 0.5
trains | seats | under 20 euros | inform(fare<20)
trains | leaves | at least 4 seats under €20 | inform(seats>=4,fare<20)
trains | | fare under 20 seats over 4 | inform(fare<20,seats>4)
hotels | | at least 4 stars | inform(stars>=4)
hotels | | 4 or more stars | inform(stars>=4)
hotels | | the least expensive | prefer(pricerange=lowest)
laptops | | at least 512 GB storage |
hotels | stars | 4+ | inform(stars>=4)
hotels | stars | 3 or 4 | inform(stars=3,stars=4)
hotels | stars | one | inform(stars=1)
hotels | | 4-star, under 100 | inform(stars=4,pricerange<100)
laptops | | less than 16 GB of memory | inform(memory=8 GB)
restaurants | | thai/greek | inform(food=thai,food=greek)
restaurants | | the cheapest | prefer(pricerange=lowest)
"""


@pytest.mark.parametrize("case", CASES.strip().splitlines())
def test_what_is_heard(manager, case):
    domain, asked, words, expected = map(str.strip, case.split("|"))
    prompt = f"request({asked})" if asked else "hello()"
    session = manager.session(policy="rules", domains=[domain])
    assert heard(session.act(text=words, system_act=prompt, explain=True)) == expected


@pytest.mark.parametrize(
    ("domain", "words", "code"),
    [
        ("hotels", "cheap, under 100 metres", "partly_understood"),
        ("wines", "red, not between 10 and 20", "partly_understood"),
    ],
)
def test_a_bound_is_never_dropped_in_silence(manager, domain, words, code):
    reply = manager.session(domains=[domain]).act(text=words)
    assert {each.code for each in reply.warnings} == {code}


@pytest.mark.parametrize("policy", ["rules", "comnet"])
def test_a_wine_shop(manager, policy):
    def shop():
        return manager.session(policy=policy, domains=["wines"]).act

    assert shop()(text="The cheapest from Spain under 20").entity["name"] == "Duna"
    act = shop()
    # The one red under 20 is sold out.
    assert act(text="The cheapest red under 20").proposal == {"price": "21.99"}
    assert act(text="yes").entity["name"] == "Alba"
    assert act(text="hang on").act.type == "wait"
    assert act(text="get me a person").handoff.summary.rows["wines"]["name"] == "Alba"


@pytest.mark.parametrize(
    ("words", "place"),
    [("the second one", 1), ("2", 1), ("option three", 2), ("the last", 2), ("yes, the 1st", 0)],
)
def test_choosing_from_a_list(manager, words, place):
    act = manager.session(domains=["wines"]).act
    listed = act(text="what do you have?").entities
    assert act(text=words).entity == listed[place]


@pytest.mark.parametrize("words", ["no", "what else do you have?", "none of those", "more"])
def test_a_list_goes_on(manager, words):
    act = manager.session(domains=["wines"]).act
    first, second = act(text="what do you have?").entities, act(text=words).entities
    assert (len(first), len({row["name"] for row in first + second})) == (3, 5)


@pytest.mark.parametrize("words", ["no", "no thanks", "not that one", "no, I don't like it"])
def test_a_refused_row_does_not_come_back(manager, words):
    act = manager.session(domains=["wines"]).act
    assert act(text="the cheapest red").entity["name"] == "Alba"
    assert act(text=words).entity["name"] == "Fiume"
    assert [row["name"] for row in act(text="what do you have?").entities] == ["Fiume", "Clos"]
