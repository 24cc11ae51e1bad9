"""A boatyard, whose rows have people's names and numerals, and whose callers say who they are."""

import pytest

from nextact import Manager

NOW = "2030-04-30T09:00:00+00:00"
FILES = {
    "boats.csv": """name,type,mooring,dogs_ok,seats,days,notes
Heron,Canoe,Horning,no,2,Monday|Friday,
Heron II,Canoe,Wroxham,yes,3,Monday|Friday,new paddles
Heron III,Day boat,Horning,yes,6,Monday|Friday,
Swift Four,Day boat,Wroxham,yes,8,Monday|Friday,
Miss Daisy,Picnic boat,Horning,no,10,Monday|Friday,
Lady Jane,Picnic boat,Wroxham,no,12,Monday|Friday,
""",
    "boats.domain.toml": """
format = 2
noun = "boat"
catalogue = "boats.csv"
search.type = {}
search.mooring = {}
search.dogs_ok = {}
search.seats.type = "number"
search.days = {label = "day", separator = "|", weekdays = "open"}
info.notes = {}
detail.date.type = "date"
detail.customer.type = "person"
detail.mobile.type = "phone"
[transaction.book]
needs = ["date", "customer", "mobile"]
allows = ["change", "cancel"]
find_by = [["customer", "mobile"]]
""",
}
HELLO = "Hello, this is Tom O'Neill"
EARLIER = {"id": "c_1", "row": {"name": "Miss Daisy"}, "details": {"date": "2030-05-17"}}


def backend(call):
    is_toms = call.details == {"customer": "Tom O'Neill", "mobile": "07700 900789"}
    return {"status": "done", "bookings": [EARLIER] * is_toms}


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    folder = tmp_path_factory.mktemp("boats")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    manager = Manager(folder, builtin=True, backend=backend)

    def last_reply(*sentences, domain="boats"):
        session = manager.session(domains=[domain])
        return [session.act(text=words, now=NOW, explain=True) for words in sentences][-1]

    return last_reply


def heard(reply):
    best = reply.explain.heard[0]
    assert best.confidence > 0.5
    return " ".join(best.act).replace('"', "")


@pytest.mark.parametrize(
    ("sentences", "expected"),
    [
        ([HELLO, "I'd like to cancel my booking"], "Shall I cancel your booking for Miss Daisy"),
        ([HELLO, "I'd like to move my booking"], "You have a booking for Miss Daisy"),
        ([HELLO, "I'd like to move my booking to Friday"], "Shall I change your booking"),
        ([HELLO, "when is my booking?"], "17 May"),
        (["Hi, it's Tom O'Neill, we won't be coming after all"], "Shall I cancel your booking"),
    ],
)
def test_a_name_given_first_is_a_key_to_the_booking(talk, sentences, expected):
    assert expected in talk(*sentences, "07700 900789").text


def test_a_name_can_still_be_corrected_and_a_new_booking_dropped(talk):
    assert "name of Tim O'Neill" in talk(HELLO, "sorry, change the name to Tim O'Neill").text
    assert "Nothing is booked" in talk(HELLO, "Book Heron II", "cancel that").text


@pytest.mark.parametrize(
    ("words", "size"),
    [
        ("four adults, two children under 12", 6),
        ("four adults, two under 12s", 6),
        ("six, two under 12", 6),
        ("two adults and three children aged 4, 6 and 9", 5),
        ("two kids aged 5 and 2 adults", 4),
        ("two adults and two kids, they're 5 and 7", 4),
        ("two adults and two 6 year olds", 4),
        ("five of us, all over 60", 5),
    ],
)
def test_an_age_is_no_party_size(talk, words, size):
    reply = talk("Book Badger Larder tomorrow at 7 pm", words, domain="restaurants")
    assert heard(reply) == f"inform(people={size})"


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("a hotel for two adults and two kids under 90", "pricerange<90"),
        ("a hotel for two adults over 100 pounds a night", "100"),
    ],
)
def test_a_bound_after_a_party_need_not_be_an_age(talk, words, expected):
    assert expected in heard(talk(words, domain="hotels"))


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("I'd like to hire the Heron Two on Friday", "name=Heron II)"),
        ("Can I book Heron 2 for Friday", "name=Heron II)"),
        ("Can I book Heron three for Friday", "name=Heron III)"),
        ("Can I book Swift IV for Friday", "name=Swift Four)"),
        ("Can I book Swift 4 for Friday", "name=Swift Four)"),
        ("Book Heron two people on Friday", "name=Heron)"),
        ("Book Heron 2 January", "name=Heron)"),
        ("Can I book Miss Daisy for the 17th of May", "name=Miss Daisy"),
        ("My name is Miss Daisy", "customer=Miss Daisy"),
        ("Tell me about Lady Jane", "name=Lady Jane"),
        ("a day boat out of Wroxham", "mooring=Wroxham"),
        ("not out of Wroxham", "mooring!=Wroxham"),
        ("I'd like a day boat at Wroxham, we've got a dog with us", "dogs_ok=yes"),
    ],
)
def test_what_is_heard(talk, words, expected):
    assert expected in heard(talk(words))


def test_a_row_is_corrected_to_its_namesake(talk):
    review = "Book Heron on 17 May", "Al Day", "07700 900333"
    assert "Shall I book Heron II" in talk(*review, "No, not the Heron, the Heron Two").text


@pytest.mark.parametrize(
    ("words", "expected"),
    [("Any notes on it?", "new paddles"), ("what days does he do?", "Friday")],
)
def test_a_question_about_the_row(talk, words, expected):
    assert expected in talk("Tell me about Heron II", words).text
