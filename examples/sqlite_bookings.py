"""A backend that books tables into SQLite, each exactly once.

    python examples/sqlite_bookings.py bookings.db [URL]

With no URL, the dialogue manager runs in this process.
"""

import json
import sqlite3
import sys
from contextlib import closing
from datetime import date, timedelta

from nextact import Call, Client, Manager, Result

SEATS = 8
SITTINGS = ("18:00", "19:00", "20:00")
TABLES = """
CREATE TABLE IF NOT EXISTS calls (id TEXT PRIMARY KEY, result TEXT, booking INTEGER);
CREATE TABLE IF NOT EXISTS bookings (
    number INTEGER PRIMARY KEY AUTOINCREMENT, restaurant TEXT, date TEXT, time TEXT, people INTEGER
);
"""


class Tables:
    def __init__(self, path: str) -> None:
        self._path = path
        with closing(sqlite3.connect(path)) as db:
            db.executescript(TABLES)

    def __call__(self, call: Call) -> Result:
        """The call's id is stored in the same transaction as the booking. So a call that comes
        again, say after a crash, gets its first result and books nothing more."""
        with closing(sqlite3.connect(self._path)) as db, db:
            db.execute("BEGIN IMMEDIATE")
            if seen := db.execute("SELECT result FROM calls WHERE id = ?", [call.id]).fetchone():
                return json.loads(seen[0])
            result, number = carry_out(db, call)
            db.execute("INSERT INTO calls VALUES (?, ?, ?)", [call.id, json.dumps(result), number])
            return result


def carry_out(db: sqlite3.Connection, call: Call) -> tuple[Result, int | None]:
    earlier = db.execute("SELECT booking FROM calls WHERE id = ?", [call.previous]).fetchone()
    number = earlier[0] if earlier else None
    if call.kind != "make" and number is None:
        return {"status": "refused", "reason": "We have no such booking"}, None
    if call.kind == "cancel":
        db.execute("DELETE FROM bookings WHERE number = ?", [number])
        return {"status": "done"}, number
    wanted = {"number": number, "restaurant": call.row["name"], **call.details}
    if not has_room(db, wanted):
        free = [{"time": time} for time in SITTINGS if has_room(db, wanted | {"time": time})]
        return {"status": "refused", "reason": "It is full", "alternatives": free}, None
    made = db.execute(
        "REPLACE INTO bookings VALUES (:number, :restaurant, :date, :time, :people)", wanted
    )
    return {"status": "done", "facts": {"reference": f"T{made.lastrowid}"}}, made.lastrowid


def has_room(db: sqlite3.Connection, wanted: dict) -> bool:
    (taken,) = db.execute(
        "SELECT total(people) FROM bookings WHERE number IS NOT :number"
        " AND (restaurant, date, time) = (:restaurant, :date, :time)",
        wanted,
    ).fetchone()
    return taken + wanted["people"] <= SEATS


def main(path: str, url: str | None = None) -> None:
    backend, tomorrow = Tables(path), date.today() + timedelta(days=1)
    system = Client(url, backend=backend) if url else Manager(backend=backend)
    for guest in ("Ann", "Bo"):
        session = system.session(domains=["restaurants"])
        wish = f'inform(name="Badger Larder",date="{tomorrow}",time="19:00",people=6)'
        reply = session.act(user_acts=[{"act": wish}])
        while reply.act.type in ("review", "refused") and (reply.review or reply.alternatives):
            print(f"to {guest}: {reply.text}")
            answer = "affirm()" if reply.review else "choose(option=1)"
            reply = session.act(user_acts=[{"act": answer}])
        print(f"to {guest}: {reply.text}")


if __name__ == "__main__":
    main(*sys.argv[1:])
