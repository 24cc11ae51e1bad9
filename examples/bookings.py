"""A backend for any domain that has a table of its own. It keeps the bookings in SQLite.

It accepts every booking. Yours would check first that there is room, and refuse if there is none.
"""

import json
import re
import secrets
import sqlite3
from contextlib import closing
from typing import Any

from nextact import Call, Result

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
        result = carry_out(db, call, bookings.get(call.previous))
        db.execute("INSERT INTO calls VALUES (?, ?)", [call.id, json.dumps(result)])
        return result


def carry_out(db: sqlite3.Connection, call: Call, earlier: dict[str, Any] | None) -> Result:
    if call.kind not in ("make", "change", "cancel"):
        return {"status": "failed"}
    if call.kind != "make" and earlier is None:
        return {"status": "refused", "reason": "That booking no longer stands"}
    db.execute("DELETE FROM bookings WHERE id = ?", [call.previous])
    if call.kind == "cancel":
        return {"status": "done"}
    booking = earlier or {"details": {}, "facts": {"reference": f"B{secrets.randbelow(10**7):07}"}}
    # A change keeps the details that it leaves out.
    booking |= {"id": call.id, "row": call.row, "details": booking["details"] | call.details}
    db.execute("INSERT INTO bookings VALUES (?, ?, ?)", [call.id, call.domain, json.dumps(booking)])
    return {"status": "done", "facts": booking["facts"]}


def has_keys(booking: dict[str, Any], keys: dict[str, Any]) -> bool:
    held = booking["details"] | booking["facts"]
    return all(name in held and plain(held[name]) == plain(key) for name, key in keys.items())


def plain(key: object) -> str:
    """Case and spaces make no difference, and 07700 900123 is the same as +447700900123."""
    text = re.sub(r"\W", "", str(key)).casefold()
    return text[-10:] if text.isdecimal() else text
