"""The example clinic, and the calls by which it is accepted, for any frontend."""

import runpy
import shutil
import sqlite3
from contextlib import closing
from datetime import date, timedelta

from tests.support.processes import NEXTACT, ROOT, Service

FOLDER = ROOT / "examples/clinic"
ANN = ("Ann Lee", "07700 900123")


def diary_in(folder, **options):
    return runpy.run_path(FOLDER / "diary.py")["Diary"](folder / "clinic.db", **options)


def console_in(folder):
    """The manual's command for it."""
    shutil.copytree(FOLDER, folder / "examples/clinic")
    page = (ROOT / "docs/bookings.md").read_text()
    command = next(line for line in page.splitlines() if line.startswith("nextact console"))
    return Service(*command.split()[1:], program=NEXTACT, cwd=folder)


def appointments(folder):
    with closing(sqlite3.connect(folder / "clinic.db")) as db:
        return db.execute("SELECT doctor, day, start, patient, mobile FROM appointments").fetchall()


def weekday_after(day):
    return next(d for n in (1, 2, 3) if (d := day + timedelta(n)).weekday() < 5)


def give_details(say, heard):
    """Answer the questions for a name and a number, in whichever order they come."""
    answers = {"patient's name?": ANN[0], "mobile number?": "it's 07700 900123"}
    while asked := [question for question in answers if question in heard]:
        heard = say(answers.pop(asked[0]))
    return heard


def ring_the_clinic(ring, folder):
    """`ring()` starts a dialogue, and returns a function from the caller's words to the reply's."""
    first = weekday_after(date.today())
    later = weekday_after(first + timedelta(7))

    say = ring()
    assert "at 2 pm" in say("I'd like the earliest afternoon appointment with Dr Patel")
    question = say("Yes please").splitlines()[0]
    assert f"parking behind the surgery. {question}" in say("Where can I park?")
    assert "prescription number" in say("Oh, and is my prescription ready?")
    assert "ready to collect. What is the" in (heard := say("RX1042"))
    assert "at 2 pm for Ann Lee" in give_details(say, heard)
    assert appointments(folder) == []
    assert "That is booked" in say("Yes, that's right")
    assert appointments(folder) == [("Dr Patel", str(first), "14:00", *ANN)]

    say = ring()
    assert "Dr Patel" in give_details(say, say("I need to move my appointment"))
    assert "at 9 am" in say(f"The morning of {later.day} {later:%B}")
    assert "Shall I change" in say("That's fine")
    assert "is changed" in say("Yes")
    assert appointments(folder) == [("Dr Patel", str(later), "09:00", *ANN)]
    assert "Shall I cancel" in say("Actually, please cancel it")
    assert "is cancelled" in say("Yes please")
    assert appointments(folder) == []

    say = ring()
    say("Can I see Dr Okafor tomorrow?")
    urgent = say("I've got a bad pain in my chest")
    assert ("999" in urgent, "pass you to someone" in urgent) == (True, True)
    assert appointments(folder) == []
