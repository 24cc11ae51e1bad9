"""A music school and a salon, as their owners would set them up and their callers would talk."""

import pytest

from nextact import Manager
from nextact.dialogue.decide.tuned import TunedRulePolicy
from nextact.dialogue.domain.folders import load_domains
from nextact.simulator.evaluation import LocalSystem, score_task
from nextact.simulator.task import Conditions, read_task

# A Tuesday.
NOW = "2030-04-30T09:00:00+00:00"
BOOKING = """
detail.date.type = "date"
detail.time.type = "time"
detail.customer.type = "person"
[transaction.book]
needs = ["date", "time", "customer"]
allows = ["change", "cancel"]
find_by = [["customer"]]
"""
FILES = {
    "teachers.csv": """name,instrument,level,days,hours
Anna Reid,Piano,Beginner,Monday|Thursday,3pm-7pm
Dev Shah,Drums,Beginner,Thursday|Friday,4pm-8pm
Elena Marsh,Piano,Advanced,Wednesday|Saturday,9am-1pm
Grace Lin,Violin,Beginner,,3pm-6pm
""",
    "teachers.domain.toml": """
format = 2
noun = "teacher"
catalogue = "teachers.csv"
search.instrument = {}
search.level = {}
search.days = {label = "day", separator = "|", weekdays = "open"}
info.hours = {}
"""
    + BOOKING,
    "salon.csv": """name,category,closed_on,price
Gel manicure,Nails,Mon,30
Full colour,Hair,Sun,85
""",
    "salon.domain.toml": """
format = 2
noun = "treatment"
catalogue = "salon.csv"
search.category = {}
search.closed_on.weekdays = "closed"
info.price.type = "number"
"""
    + BOOKING,
}
EARLIER = {
    "id": "c_1",
    "row": {"name": "Dev Shah"},
    "details": {"date": "2030-05-16", "time": "17:00", "customer": "Di Lee"},
}
REVIEW = "Book Dev Shah on 16 May at 5pm for Ann Lee"
FIND = "I'd like to change my booking"


def backend(call):
    if call.kind == "find":
        return {"status": "done", "bookings": [EARLIER] * (call.details["customer"] == "Di Lee")}
    return {"status": "done"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture(scope="module")
def manager(folder):
    return Manager(folder, builtin=True, backend=backend)


@pytest.fixture
def talk(manager):
    def last_reply(*sentences, domain="teachers", **options):
        session = manager.session(domains=[domain], **options)
        return [session.act(text=words, now=NOW, explain=True) for words in sentences][-1]

    return last_reply


@pytest.mark.parametrize(
    "opening", [("Book Anna Reid", "Thursday"), ("beginner piano on Thursday", "book it")]
)
def test_a_weekday_is_the_date(talk, opening):
    review = talk(*opening, "4pm", "Ann Lee").review
    assert (review.row["name"], review.details["date"]) == ("Anna Reid", "2030-05-02")


def test_a_recurring_weekday_only_finds_a_row(talk):
    assert talk("piano on Saturdays").explain.heard[0].act == [
        'inform(days="Saturday",instrument="Piano")'
    ]


@pytest.mark.parametrize("policy", ["rules", "rules-tuned", "comnet"])
def test_no_policy_reviews_a_day_on_which_the_row_is_closed(manager, policy):
    session = manager.session(domains=["teachers"], policy=policy)
    wish = 'inform(name="Anna Reid",date="2030-05-01",time="16:00",customer="Ann Lee")'
    for acts in ([wish, "begin()"], ["affirm()"]):
        reply = session.act(user_acts=[{"act": acts, "confidence": 1.0}], now=NOW)
        assert reply.act_string == "request(date)"
        assert "Anna Reid is available only on Monday and Thursday" in reply.text


def test_a_booking_is_not_moved_to_a_closed_day(talk):
    words = (FIND, "Di Lee", "Wednesday instead")
    assert "Dev Shah is available only on Thursday and Friday" in talk(*words).text
    assert talk(*words, "Friday").review.details["date"] == "2030-05-17"


@pytest.mark.parametrize("name", ["teachers", "salon"])
def test_simulated_users_take_a_day_that_is_open(folder, name):
    domains = load_domains([folder])
    task = read_task(name, domains, 0, Conditions("booking"))
    assert score_task(LocalSystem(TunedRulePolicy(), domains), task, 100, seed=0).success >= 0.97


def test_a_row_with_no_days_is_booked_on_any(talk):
    assert talk("Book Grace Lin on Sunday at 4pm for Ann Lee").review


def test_a_column_may_list_the_days_off(talk):
    words = "Book the gel manicure on {} at 4pm for Ann Lee"
    assert "not available on Mon" in talk(words.format("Monday"), domain="salon").text
    assert talk(words.format("Friday"), domain="salon").review


@pytest.mark.parametrize(
    "words", ["someone else on Wednesday", "is there another teacher?", "who is free on Wednesday?"]
)
def test_a_caller_may_keep_the_day_and_take_another_row(talk, words):
    reply = talk("Book Anna Reid on Wednesday", words)
    assert (reply.act.type, reply.entity["name"]) == ("offer", "Elena Marsh")


def test_a_newcomer_is_not_asked_for_an_earlier_booking(talk):
    reply = talk("my daughter wants lessons, she has never played before")
    assert reply.act.type == "request"
    assert "customer" not in reply.act_string


def test_a_find_says_why_it_asks_and_what_it_found(talk):
    words = "Can I move my lesson to 17 May, same time"
    assert talk(words).text == "Let me find your booking. In whose name?"
    reply = talk(words, "Di Lee")
    assert reply.text.startswith("You have a booking for Dev Shah on Thursday 16 May")
    assert reply.review.details == {"date": "2030-05-17", "time": "17:00"}


@pytest.mark.parametrize(
    "words",
    [
        "I haven't booked anything",
        "no, I want a new lesson",
        "never mind",
        "forget it",
    ],
)
def test_a_find_can_be_left(talk, words):
    reply = talk(FIND, words)
    assert reply.act.type == "request"
    assert reply.act.items[0].slot in ("instrument", "level", "days")


@pytest.mark.parametrize(
    "words", ["I just want drum lessons", "no I want drum lessons", "no, I need drums lessons"]
)
def test_a_wish_is_no_name_to_find_a_booking_by(talk, words):
    reply = talk(FIND, words)
    assert (reply.act.type, reply.entity["name"]) == ("offer", "Dev Shah")


@pytest.mark.parametrize("words", ["I need a new time", "I just want to cancel it"])
def test_words_about_the_booking_do_not_leave_its_find(talk, words):
    assert talk(FIND, words).act_string == "request(customer)"


def test_a_value_in_doubt_is_not_dropped(talk):
    heard = talk("she is a beginner, and plays the violin").explain.heard
    assert any('instrument="Violin"' in guess.act[0] for guess in heard)


def test_a_value_is_found_before_a_noun(talk):
    assert talk("drum lessons").entity["name"] == "Dev Shah"


def test_a_rows_times_are_its_hours(talk):
    assert "4pm-8pm" in talk("drum lessons", "what times does she do?").text


@pytest.mark.parametrize(
    ("words", "date", "time"),
    [
        (("no", "half four"), "2030-05-16", "16:30"),
        (("Friday instead",), "2030-05-17", "17:00"),
        (("yes", "Friday instead, same time"), "2030-05-17", "17:00"),
    ],
)
def test_a_correction_counts_from_the_booking(talk, words, date, time):
    details = talk(REVIEW, *words).review.details
    assert (details["date"], details["time"]) == (date, time)


@pytest.mark.parametrize(("locale", "says"), [("en", "I can book"), ("de", "buchen")])
def test_a_row_that_is_only_named_gets_no_fact(talk, locale, says):
    reply = talk("Gel manicure", domain="salon", locale=locale)
    assert reply.act_string == 'inform(name="Gel manicure")'
    assert says in reply.text


def test_a_row_that_was_only_named_can_be_asked_its_name(talk):
    reply = talk("Badger Larder", "what's it called?", domain="restaurants")
    assert reply.text == "It is called Badger Larder."


def test_an_offer_names_no_day_that_was_not_chosen(talk):
    reply = talk("drum lessons on any day")
    assert reply.act.type == "offer"
    assert "Thursday" not in reply.text


def test_text_domains_are_not_among_those_to_choose_from(manager):
    text = manager.session().act(text="hello").text
    assert "teachers" in text
    assert "weather" not in text
