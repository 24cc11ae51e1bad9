import re
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from nextact import Manager, NextactError
from nextact.cli import app
from nextact.dialogue.domain.folders import load_domains
from nextact.dialogue.locales import LOCALES
from nextact.dialogue.locales.sentences import faults_of, templates_of, wording_of
from nextact.dialogue.phrases.voice import Voice
from nextact.dialogue.state.inputs import Reading, TurnInput
from nextact.dialogue.state.memory import DialogueState
from nextact.reading.readers import read_texts
from tests.support.bookings import Caller, write_domains
from tests.support.processes import run

TABLE = 'inform(name="Lemongrass Leaf",date="2030-05-03",time="19:30",people=4)'
BIKES = """format = 2
noun = "bike"
catalogue = "bikes.csv"
{top}
[search.frame]
[search.price]
type = "number"
unit = "€"
[info.ready]
type = "time"
[info.built]
type = "number"
[detail.day]
type = "date"
[transaction.book]
needs = ["day"]
{more}
"""
ROWS = "name,frame,price,ready,built\niBike,steel,1250.5,24:08,2019\nVelo,carbon,3000,9:00,2021\n"


@pytest.fixture
def bikes(tmp_path):
    def caller(more="", top=""):
        (tmp_path / "bikes.domain.toml").write_text(BIKES.format(top=top, more=more))
        (tmp_path / "bikes.csv").write_text(ROWS)
        return Caller(Manager([tmp_path]), "rules", ["bikes"])

    return caller


def diner(manager, locale):
    caller = Caller(manager, "rules", ["restaurants"])
    caller.send(locale=locale)
    return caller


@pytest.mark.parametrize("locale", LOCALES)
def test_a_locale_has_every_sentence_and_no_faulty_one(locale):
    wording = wording_of(locale)
    assert wording["sentences"].keys() == wording_of("en")["sentences"].keys()
    assert [
        f for key, own in wording["sentences"].items() for f in faults_of(key, own, locale)
    ] == []
    assert all(form.keys() == wording["genders"].keys() for form in wording["forms"].values())


@pytest.mark.parametrize(
    ("locale", "review", "another", "nothing_more"),
    [
        ("en", "on Friday 3 May at 7:30 pm for 4", "another", "Nothing more is booked."),
        ("de-AT", "am Freitag, 3. Mai um 19:30 Uhr für 4 Personen?", "weitere", "nichts Weiteres"),
    ],
)
def test_a_booking_is_read_back_as_people_say_it(manager, locale, review, another, nothing_more):
    caller = diner(manager, locale)
    assert review in caller.say(TABLE).text
    assert another not in caller.last.text
    caller.say("affirm()")
    done = caller.answer(facts={"reference": "QX71"}).text
    assert "QX71" in done
    assert another in caller.say("begin(book)", TABLE.replace("05-03", "05-04")).text
    caller.say("affirm()")
    failed = caller.answer("failed").text
    assert nothing_more in failed
    assert done.split(".")[0] not in failed


@pytest.mark.parametrize(
    ("locale", "facts"),
    [
        ("en", ["€1,250.50", "12:08 am the next day", "is 2019."]),
        ("de", ["1.250,50 €", "0:08 Uhr am Folgetag", "ist 2019."]),
    ],
)
def test_prices_times_and_years(bikes, locale, facts):
    caller = bikes()
    caller.send(locale=locale)
    text = caller.say("request(name=iBike,price,ready,built)").text
    assert [fact for fact in facts if fact not in text] == []


@pytest.mark.parametrize(
    ("locale", "offer", "facts", "nomatch"),
    [
        (
            "en",
            "Canteen in the north? It has",
            ". Its address is",
            "by the harbour with martian food",
        ),
        ("de", "Canteen im Norden? Das", ". Die Adresse ist", "am Hafen, das martian als Küche"),
    ],
)
def test_a_place_follows_the_name_which_is_said_once(manager, locale, offer, facts, nomatch):
    caller = diner(manager, locale)
    assert offer in caller.say("inform(food=thai,area=north,pricerange=cheap)").text
    assert facts in caller.say("request(phone,address)").text
    assert nomatch in caller.say("inform(food=martian,area=harbour,pricerange=dontcare)").text


def test_words_that_meant_nothing_are_owned_up_to_whatever_comes_next(manager):
    caller = diner(manager, "en")
    caller.say("inform(food=thai,area=north,pricerange=cheap)")
    assert "did not catch" in caller.send(text="blorp").text
    assert "did not catch" not in caller.send(text="what is the address?").text
    assert "did not catch" not in caller.send(text="").text


def test_a_far_date_has_its_year(bikes):
    assert "on Monday 5 May 2031?" in bikes().say('inform(name=Velo,day="2031-05-05")').text


def test_a_question_names_its_choices_when_they_are_few(bikes, manager):
    assert bikes().say("inform(type=bike)").text == "Which frame would you like: steel or carbon?"
    few = diner(manager, "de").say("inform(food=thai,pricerange=cheap)").text
    assert few == "In welchem Teil der Stadt: Zentrum, Norden oder Altstadt?"
    assert ":" not in diner(manager, "de").say("inform(food=thai)").text


def test_a_repeat_is_worded_anew_unless_it_was_asked_for(manager):
    def texts():
        caller = diner(manager, "en")
        first = caller.say("inform(food=thai)").text
        return [first, caller.send().text, caller.send().text]

    first, *again = texts()
    assert len({first, *again}) == 3
    assert all(text.endswith(first) for text in again)
    assert texts() == [first, *again]
    caller = diner(manager, "en")
    assert caller.say("inform(food=thai)").text == caller.say("repeat()").text


def test_a_stored_session_remembers_its_locale_until_it_is_changed(chat):
    assert chat.send(locale="de", domains=["hotels"])["text"].startswith("Guten Tag")
    assert "Stadt" in chat.say("inform(stars=4)")["text"]
    refused = chat.post(locale="ed")
    assert (refused.status_code, refused.json()["code"]) == (422, "unknown_locale")
    assert chat.say("bye()", locale="en")["text"] == "Thank you, and goodbye."


def test_a_domain_chooses_the_locale_unless_the_session_does(bikes):
    own = '[wording]\nbye = "Gute Fahrt!"'
    assert bikes(own, 'locale = "de"').send().text.startswith("Guten Tag")
    assert bikes(own, 'locale = "de"').say("bye()").text == "Gute Fahrt!"
    english = bikes(own, 'locale = "de"')
    english.send(locale="en")
    assert english.say("bye()").text == "Thank you, and goodbye."


def test_the_reader_is_told_the_locale(bikes, tmp_path):
    class Listener:
        def read(self, passages):
            locales.extend(passage.locale for passage in passages)
            return [Reading([]) for _ in passages]

    bikes(top='locale = "de"')
    locales, text = [], TurnInput(text="x")
    requests = [(DialogueState(), text), (DialogueState(locale="en"), text)]
    requests.append((DialogueState(), TurnInput(text="x", locale="en")))
    read_texts(Listener(), load_domains([tmp_path]), requests)
    assert locales == ["de", "en", "en"]


def test_a_domain_overrides_sentences_and_gives_its_words_in_another_language(bikes):
    words = """
[wording]
offer = "{name} is {noun:a} {noun} for you {{sic}}."
[locales.de]
noun = "Lastenrad"
plural = "Lastenräder"
transactions.book = "das {name} zurücklegen"
wording.completed = "{noun:der} {noun} wartet auf Sie."
slots.frame = { label = "Rahmen", values = { steel = "Stahl" }, phrase = "einen {value}rahmen" }
"""
    wishes = "inform(frame=steel,price=dontcare)"
    assert bikes(words).say(wishes).text.startswith("iBike is a bike for you {sic}. ")
    caller = bikes(words)
    caller.send(locale="de")
    assert (
        "Wie wäre es mit iBike? Das Lastenrad bietet einen Stahlrahmen" in caller.say(wishes).text
    )
    assert "das iBike zurücklegen: am Freitag" in caller.say('inform(day="2030-05-03")').text
    caller.say("affirm()")
    assert caller.answer().text.startswith("Das Lastenrad wartet auf Sie.")


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ('[wording]\nofer = "x"', "Did you mean 'offer'?"),
        ('[wording]\noffer = "{nam}"', "It has {name}, {noun}, {plural}"),
        ('[wording]\noffer = "{name.__class__}"', "no placeholder"),
        ('[wording]\noffer = "{name!r}"', "no placeholder"),
        ('[wording]\noffer = "{name:>99}"', "is no noun"),
        ('[wording]\noffer = "{noun:{name}}"', "no form"),
        ('[wording]\noffer = "{}"', "no placeholder"),
        ('[wording]\noffer = "a { b"', "stray brace"),
        ("[wording]\noffer = []", "must be a text"),
        ("[wording]\noffer = 3", "must be a text"),
        ('[wording]\noffer = { other = "x" }', "have a count"),
        ('[wording]\nlist = { one = "x" }', "needs `other`"),
        ('[wording]\nreview = ["{action}{details}?", "OK?"]', "must contain {action}"),
        ("[locales.dx]", "Did you mean 'de'?"),
        ('[locales.de]\ngender = "x"', "locales.de.gender: the genders"),
        ("[locales.de.slots.fram]", "Did you mean 'frame'?"),
        ('[locales.de.slots.frame]\nvalues.stel = "x"', "Did you mean 'steel'?"),
        ('[locales.de.slots.frame]\nphrase = "x"', "must contain {value}"),
        ('[locales.de.transactions]\nbok = "x"', "Did you mean 'book'?"),
        ('[locales.de.wording]\nbye = "{noun:a}"', "locales.de.wording.bye: there is no form"),
    ],
)
def test_faulty_wording_is_refused_when_it_is_loaded(tmp_path, more, cause):
    (tmp_path / "bikes.domain.toml").write_text(BIKES.format(top="", more=more))
    (tmp_path / "bikes.csv").write_text(ROWS)
    with pytest.raises(NextactError, match=f"bikes.domain.toml.*{re.escape(cause)}"):
        load_domains([tmp_path])


@pytest.fixture(scope="module")
def linked(tmp_path_factory):
    return Manager([write_domains(tmp_path_factory.mktemp("linked"))])


@settings(max_examples=25)
@given(st.text("{}:!0nameé%s$\\", min_size=1, max_size=12), st.sampled_from(LOCALES))
def test_users_text_stays_text(linked, payee, locale):
    caller, payee = Caller(linked, "rules", ["bank"]), f"{{{payee}}}"
    slots = {"amount": 5, "payee": payee}
    caller.send(locale=locale, belief={"bank": {"transaction": "transfer", "slots": slots}})
    assert payee in caller.say("affirm()").text
    caller.say("affirm()")
    assert payee in caller.answer("refused", reason=payee).text


@pytest.mark.parametrize("locale", LOCALES)
def test_every_value_of_the_built_in_domains_has_a_phrase(domains, locale):
    for domain in (each for each in domains.values() if not each.is_text):
        voice = Voice(domain, locale)
        default = templates_of(voice.glossary.sentences["value"])[0].format(value="", label="")
        for name in domain.search_slots:
            for value in domain.slots[name].values:
                if name != "brand":
                    assert default not in voice.phrase(voice.glossary.terms[name], value)


@pytest.mark.parametrize(
    ("locale", "journey", "review"),
    [
        ("en", " from cambridge to ely on friday leaving at 9:50 am", " for 1 person?"),
        (
            "de",
            " von cambridge nach ely am Freitag mit Abfahrt um 9:50 Uhr",
            " buchen: für eine Person?",
        ),
    ],
)
def test_a_domain_with_no_words_of_its_own(shared, locale, journey, review):
    caller = Caller(Manager([shared / "multiwoz" / "domains"]), "rules", ["train"])
    caller.send(locale=locale)
    wishes = (
        'inform(departure=cambridge,destination=ely,day=friday,leaveAt="9:00",arriveBy=dontcare)'
    )
    assert journey in caller.say(wishes).text
    assert caller.say("inform(people=1)").text.endswith(review)
    assert journey in caller.last.text


def test_babel_waits_for_a_reply_that_needs_it(monkeypatch):
    # On UTC, it is also asked for the time zone of the domains' region.
    monkeypatch.setenv("TZ", "Europe/London")
    code = (
        "import sys, nextact; s = nextact.Manager().session(policy='rules');"
        "s.act(belief={'restaurants': {'slots': {'food': 'thai'}}}); print('babel' in sys.modules)"
    )
    assert run("-c", code, program=[sys.executable]).stdout.strip() == "False"


def test_chat_speaks_the_locale():
    chat = CliRunner().invoke(app, ["chat", "--locale", "de", "--policy", "rules"], input="")
    assert chat.stdout.startswith("Guten Tag")
