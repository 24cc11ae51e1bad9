"""A boatyard's table, imported as it is and then booked from."""

import runpy
from pathlib import Path

import pytest

from nextact import Call, Manager
from nextact.dialogue.domain.checking import findings_of
from nextact.dialogue.domain.folders import load_domains
from nextact.importer.importer import import_table

# A Monday.
NOW = "2030-05-06T10:00:00+01:00"
BOOKING = '\n[detail.date]\ntype = "date"\n[transaction.book]\nneeds = ["date"]\n'
FLEET = """Boat,Moored at,Toilet,Dogs OK?,{}
Otter,Horning,no,yes,{}
Kingfisher,Wroxham,yes,no,{}
Marigold,Horning,yes,yes,{}
Moorhen,Wroxham,no,no,{}
"""
SIZES = ("4", "8", "10", "4-5")
DAYS = ("Mon;Tue", "Thursday", "Daily", "Never")


@pytest.fixture
def fleet(tmp_path):
    def imported(header, cells, booking=BOOKING, edit=("", "")):
        (tmp_path / "boats.csv").write_text(FLEET.format(header, *cells))
        file = import_table(tmp_path / "boats.csv", tmp_path / "mine").domain_file
        file.write_text(file.read_text().replace(*edit) + booking)
        return Manager(tmp_path / "mine")

    return imported


def talk(manager, *sentences):
    session = manager.session()
    return [session.act(text=words, now=NOW) for words in sentences][-1]


def begin(manager, items, **options):
    acts = [{"act": f"begin({items})", "confidence": 1.0}]
    return manager.session(**options).act(user_acts=acts, now=NOW)


@pytest.mark.parametrize("header", ["Max People", "Sleeps/Seats", "Capacity", "Berths"])
def test_a_party_gets_a_row_that_holds_it(fleet, header):
    boats = fleet(header, SIZES)
    assert talk(boats, "a boat for nine people").entity["name"] == "Marigold"
    words = "book Otter for six people on Friday"
    assert talk(boats, words).text.startswith("Sorry, Otter has room for only 4. How about King")
    assert talk(boats, words, "yes").review.row["name"] == "Kingfisher"


def test_a_row_is_too_small_whenever_the_party_is_given(fleet):
    boats = fleet("Max People", SIZES)
    assert "room for only 5" in talk(boats, "book Moorhen on Friday", "there are eight of us").text
    for policy in ("rules", "rules-tuned", "comnet"):
        reply = begin(boats, 'name=Otter,max_people=20,date="2030-05-10"', policy=policy)
        assert (reply.review, "room for only 4" in reply.text) == (None, True)


def test_a_party_that_is_a_detail_must_fit_too(fleet):
    boats = fleet("Seats", SIZES, BOOKING + '[detail.people]\ntype = "integer"\n')
    assert begin(boats, 'name=Otter,people=5,date="2030-05-10"').act_string == "request(people)"
    assert begin(boats, 'name=Otter,people=4,date="2030-05-10"').review


@pytest.mark.parametrize("header", ["Min people", "Capacity (litres)", "Price per person"])
def test_other_numbers_are_no_capacity(fleet, tmp_path, header):
    fleet(header, ("4", "8", "10", "4"))
    assert not load_domains([tmp_path / "mine"])["boats"].capacities


@pytest.mark.parametrize(
    ("header", "is_open"),
    [
        *[(header, True) for header in ("Days", "Drop-off days", "Tee off day")],
        *[(h, False) for h in ("Closed on", "Non working days", "Closures", "Days away", "Off")],
    ],
)
def test_the_header_says_whether_its_days_are_open(fleet, header, is_open):
    boats = fleet(header, DAYS)
    for name, day, is_listed in [
        ("Otter", 7, True), ("Otter", 8, False), ("Marigold", 8, True), ("Moorhen", 8, False),
    ]:  # fmt: skip
        reply = begin(boats, f'name={name},date="2030-05-0{day}"')
        assert bool(reply.review) == (is_listed == is_open)


def test_each_transaction_has_its_own_date_checked(fleet):
    other = '\n[detail.collect]\ntype = "date"\n[transaction.collect]\nneeds = ["collect"]\n'
    boats = fleet("Days", DAYS, other + BOOKING)
    assert begin(boats, 'book,name=Otter,date="2030-05-10"').act_string == "request(date)"


def test_check_names_weekdays_that_limit_nothing(fleet, tmp_path):
    fleet("Days", DAYS, edit=('weekdays = "open"', ""))
    findings = findings_of(load_domains([tmp_path / "mine"])["boats"])
    assert "unchecked_weekdays" in [each["code"] for each in findings]


def test_headers_that_are_no_nouns_are_worded_for_callers(fleet):
    boats = fleet("Sleeps", SIZES)
    wishes = [{"act": "inform(toilet=no,dogs_ok=yes,moored_at=Horning,sleeps=3)"}]
    assert boats.session().act(user_acts=wishes).text == (
        "How about Otter moored at Horning? It has room for 4 and no toilet. Dogs are allowed."
    )


def test_the_example_backend_books_a_row_once_for_a_time(tmp_path, monkeypatch):
    backend = runpy.run_path(str(Path(__file__).parents[2] / "examples/bookings.py"))["backend"]
    monkeypatch.chdir(tmp_path)

    def status(call_id, row, previous=None, **details):
        kind = "change" if previous else "make"
        terms = {"domain": "boats", "transaction": "book", "row": row, "details": details}
        return backend(Call(id=call_id, kind=kind, previous=previous, **terms))["status"]

    otter, tour = {"name": "Otter"}, {"name": "Tour", "places": "2"}
    assert status("a", otter, date="2030-05-10") == status("b", otter, date="2030-05-11") == "done"
    assert status("c", otter, date="2030-05-10") == "refused"
    assert status("d", otter, "b", date="2030-05-10") == "refused"
    assert status("e", otter, "b", customer="Ann Lee") == "done"
    assert [status(i, tour, date="2030-05-10") for i in "fgh"] == ["done", "done", "refused"]
    assert [status(i, {"name": "Map"}) for i in "ij"] == ["done", "done"]
