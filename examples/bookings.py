"""A backend for any domain that has a table of its own. It keeps the bookings in SQLite.

A row is booked once for each date, or for each date and time, as suits a boat or a teacher.
A row with a column such as "Places" takes that many, and with no date there is no limit.
"""

import json
import re
import secrets
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from typing import Any

from nextact import Call, Result

# How many bookings a row takes at once, unless it has one of these columns. Raise it for a tour.
AT_ONCE = 1
PLACES = re.compile(r"(\w+_)?(places|spaces|spots|tickets|stock|quantity)(_\w+)?|seats_(left|free)")
DATE, TIME = re.compile(r"\d{4}-\d\d-\d\d"), re.compile(r"\d\d:\d\d")
TABLES = """
CREATE TABLE IF NOT EXISTS calls (id TEXT PRIMARY KEY, result TEXT);
CREATE TABLE IF NOT EXISTS bookings (id TEXT PRIMARY KEY, domain TEXT, booking TEXT);
"""


def backend(call: Call) -> Result:
    with closing(sqlite3.connect("bookings.db")) as db, db:
        db.executescript(f"BEGIN IMMEDIATE; {TABLES}")
        rows = db.execute("SELECT id, booking FROM bookings WHERE domain = ?", [call.domain])
        bookings = {booking_id: json.loads(text) for booking_id, text in rows}
        if call.kind == "find":
            found = [each for each in bookings.values() if has_keys(each, call.details)]
            return {"status": "done", "bookings": found}
        # The call's id is stored with its effect, so one that comes again does nothing more.
        if seen := db.execute("SELECT result FROM calls WHERE id = ?", [call.id]).fetchone():
            return json.loads(seen[0])
        result = carry_out(db, call, bookings)
        db.execute("INSERT INTO calls VALUES (?, ?)", [call.id, json.dumps(result)])
        return result


def carry_out(db: sqlite3.Connection, call: Call, bookings: dict[str, Any]) -> Result:
    earlier = bookings.pop(call.previous or "", None)
    if call.kind not in ("make", "change", "cancel"):
        return {"status": "failed"}
    if call.kind != "make" and earlier is None:
        return {"status": "refused", "reason": "That booking no longer stands"}
    booking = earlier or {"details": {}, "facts": {"reference": f"B{secrets.randbelow(10**7):07}"}}
    # A change keeps the details that it leaves out.
    booking |= {"id": call.id, "row": call.row, "details": booking["details"] | call.details}
    if call.kind != "cancel" and is_full(booking, bookings.values()):
        return {"status": "refused", "reason": "It is already booked then"}
    db.execute("DELETE FROM bookings WHERE id = ?", [call.previous])
    if call.kind == "cancel":
        return {"status": "done"}
    db.execute("INSERT INTO bookings VALUES (?, ?, ?)", [call.id, call.domain, json.dumps(booking)])
    return {"status": "done", "facts": booking["facts"]}


def is_full(booking: dict[str, Any], others: Iterable[dict[str, Any]]) -> bool:
    row, (days, times) = booking["row"], when(booking)
    if not (row and days):
        return False
    taken = 0
    for other in others:
        their_days, their_times = when(other)
        if their_days and (other["row"] or {}).get("name") == row["name"] and their_times == times:
            # A stay may begin on the day when another ends.
            overlaps = days[0] < their_days[-1] and their_days[0] < days[-1]
            taken += overlaps or days[0] == their_days[0]
    limits = [cell for key, cell in row.items() if PLACES.fullmatch(key)]
    if any(TIME.fullmatch(str(cell)) for cell in row.values()):
        # A class is shared up to its capacity, whereas a boat goes to one party.
        limits.append(row.get("capacity", ""))
    return taken >= next((int(each) for each in limits if str(each).isdecimal()), AT_ONCE)


def when(booking: dict[str, Any]) -> tuple[list[str], list[str]]:
    """Its dates and its times. A row of a diary has its own."""
    given = [str(v) for key, v in booking["details"].items() if not re.search("birth|dob", key)]
    cells = [str(cell) for cell in (booking["row"] or {}).values()]
    days = sorted(filter(DATE.fullmatch, given)) or list(filter(DATE.fullmatch, cells))[:1]
    return days, list(filter(TIME.fullmatch, given + cells))[:1]


def has_keys(booking: dict[str, Any], keys: dict[str, Any]) -> bool:
    held = booking["details"] | booking["facts"]
    return all(name in held and plain(held[name]) == plain(key) for name, key in keys.items())


def plain(key: object) -> str:
    """Case and spaces make no difference, and 07700 900123 is the same as +447700900123."""
    text = re.sub(r"\W", "", str(key)).casefold()
    return text[-10:] if text.isdecimal() else text
