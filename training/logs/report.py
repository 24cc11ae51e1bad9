"""What a set of decision logs says of the calls in it, as JSON data. DuckDB does the reading."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb

from nextact.dialogue.errors import NextactError
from nextact.dialogue.state.acts import parse_act
from nextact.service.log.contacts import safe_id, without_contacts
from nextact.service.log.decisions import FORMAT
from nextact.service.log.public import common_words
from nextact.simulator.evaluation import Z_95, Score
from nextact.training.logs.advice import advice_on
from nextact.training.logs.reading import (
    CONSOLE_PREFIX,
    current_lines,
    first_release_turn,
    no_log,
    too_new,
)

OUTCOMES = (
    "success", "completed", "found", "failure", "handoff", "abandoned", "unmet", "unchecked",
    "unknown",
)  # fmt: skip
_LISTED = 25
_WORST = 10
_LONGEST_TRANSCRIPT = 60
# Of each unknown value, so many dialogues are read to see what callers went on to.
_FOLLOWED = 50
# What does not fit goes to disk. Nothing is ever fetched.
_SETTINGS: dict[str, Any] = {
    "memory_limit": "512MB",
    "threads": 2,
    "preserve_insertion_order": False,
    "autoinstall_known_extensions": False,
}
_FIGURES = f"""
    count(*) AS dialogues, count(succeeded) AS known, count(*) FILTER (succeeded) AS successes,
    count(*) FILTER (NOT inferred) AS posted, count(*) FILTER (handed_off) AS handoffs,
    avg(turns) AS mean_turns, round(coalesce(stddev_samp(turns), 0), 6) AS deviation,
    round(avg(score), 6) AS mean_score,
    {", ".join(f"count(*) FILTER (outcome = '{kind}') AS n_{kind}" for kind in OUTCOMES)}
"""

Row = dict[str, Any]


def report_on(paths: Sequence[Path]) -> dict[str, Any]:
    with _database(paths) as database:
        return _Reporter(database, paths).report()


@contextmanager
def _database(paths: Sequence[Path]) -> Iterator[duckdb.DuckDBPyConnection]:
    with TemporaryDirectory(prefix="nextact-") as name:
        folder = Path(name)
        plain = _readable(paths, folder)
        with duckdb.connect(folder / "report.db", config=_SETTINGS) as database:
            database.execute("SET enable_progress_bar = false")
            database.execute("SET VARIABLE files = ?", [plain])
            database.execute("SET VARIABLE console = ?", [CONSOLE_PREFIX])
            try:
                database.execute(files(__package__).joinpath("tables.sql").read_text())
            except (duckdb.InvalidInputException, duckdb.IOException) as error:
                raise NextactError("invalid_log", f"The logs cannot be read: {error}") from error
            yield database


def _readable(paths: Sequence[Path], folder: Path) -> list[str]:
    """Files for DuckDB, which takes a name for a pattern, and refuses a gzip that is cut off."""
    ready = [path for path in paths if _needs_no_conversion(path)]
    for number, path in enumerate(ready):
        (folder / f"{number}.jsonl").symlink_to(path.resolve())
    with (folder / f"{len(ready)}.jsonl").open("wb") as converted:
        converted.writelines(current_lines([path for path in paths if path not in ready]))
    return [str(folder / f"{number}.jsonl") for number in range(len(ready) + 1)]


def _needs_no_conversion(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.peek(1)[:1] == b"{" and not any(map(first_release_turn, file))


class _Reporter:
    def __init__(self, database: duckdb.DuckDBPyConnection, paths: Sequence[Path]) -> None:
        self._database = database
        self._paths = paths

    def _rows(self, query: str, *parameters: object) -> list[Row]:
        found = self._database.execute(query, parameters)
        names = [column[0] for column in found.description]
        return [dict(zip(names, row, strict=True)) for row in found.fetchall()]

    def report(self) -> dict[str, Any]:
        (extent,) = self._rows("""
            SELECT (SELECT count(*) FROM chosen) AS turns, max(format) AS format,
                strftime(min(time), '%Y-%m-%dT%H:%M:%SZ') AS since,
                strftime(max(time), '%Y-%m-%dT%H:%M:%SZ') AS until,
                (SELECT count(*) FROM lines) - count(*) AS unreadable_lines,
                count(DISTINCT dialogue) FILTER (starts_with(session_id, getvariable('console')))
                    AS console_dialogues
            FROM sound""")
        if (found := extent.pop("format") or 0) > FORMAT:
            raise too_new(found)
        if not extent["turns"] and extent["console_dialogues"]:
            detail = "The log has only the console's dialogues, which are not counted as calls."
            raise NextactError("invalid_log", detail)
        if not extent["turns"]:
            raise no_log(self._paths)
        policies = self._groups("policy, version", "dialogues")
        in_domains = """(SELECT DISTINCT id, subtask AS domain FROM turns WHERE subtask IS NOT NULL)
            JOIN dialogues USING (id)"""
        return {
            **extent,
            **_figures(self._rows(f"SELECT {_FIGURES} FROM dialogues")[0]),
            "policies": [each | _against(each, policies[0]) for each in policies],
            "domains": self._groups("domain, policy, version", in_domains),
            "lengths": self._rows("""
                SELECT least(turns, 40) AS turns, count(*) FILTER (succeeded) AS succeeded,
                    count(*) FILTER (NOT succeeded) AS failed
                FROM dialogues GROUP BY ALL ORDER BY 1"""),
            "left": self._commonest("""
                SELECT left_in AS domain, left_after AS after, outcome, handoff AS reason,
                    count(*) AS dialogues
                FROM dialogues WHERE NOT succeeded"""),
            "no_match": self._commonest("""
                SELECT subtask AS domain, coalesce(wishes, '') AS wishes,
                    count(DISTINCT id) AS dialogues
                FROM turns WHERE type = 'nomatch'"""),
            "unknown_values": self._unknown_values(),
            "unknown_words": self._unknown_words(),
            "handed_off": self._handed_off(),
            "worst": self._worst(),
        }

    def _groups(self, by: str, source: str) -> list[Row]:
        query = f"SELECT {by}, {_FIGURES} FROM {source} GROUP BY {by} ORDER BY dialogues DESC, {by}"
        return list(map(_figures, self._rows(query)))

    def _commonest(self, query: str, *parameters: object) -> list[Row]:
        ordered = f"SELECT * FROM ({query} GROUP BY ALL) ORDER BY dialogues DESC, COLUMNS(*)"
        return self._rows(f"{ordered} LIMIT {_LISTED}", *parameters)

    def _unknown_values(self) -> list[Row]:
        found = self._commonest(f"""
            SELECT domain, slot, value, mode(nearest) AS nearest, count(DISTINCT id) AS dialogues,
                min((id, turn), {_FOLLOWED}) AS places
            FROM (
                SELECT domain, slot, value, id, min(turn) AS turn, any_value(nearest) AS nearest
                FROM warned WHERE code = 'unknown_value' AND value IS NOT NULL GROUP BY ALL
            )""")
        for each, sequels in zip(found, self._sequels(found), strict=True):
            later = [turns for _, turns in sequels]
            each |= advice_on(each["value"], each["slot"], each["nearest"], later)
        return found

    def _unknown_words(self) -> list[Row]:
        found = self._commonest(
            rf"""
            SELECT word, count(DISTINCT id) AS dialogues, mode(subtask) AS domain,
                min(said) AS example, min((id, turn), {_FOLLOWED}) AS places
            FROM (
                SELECT *, unnest(regexp_extract_all(lower(said), '[\pL\pM]{{2,}}')) AS word
                FROM warned WHERE code = 'not_understood' AND said NOT LIKE '%[private%'
            ) ANTI JOIN (SELECT unnest(?) AS word) USING (word)""",
            common_words(),
        )
        for each, sequels in zip(found, self._sequels(found), strict=True):
            asked = Counter(act for act, _ in sequels if re.fullmatch(r"request\([^,]+\)", act))
            each["slot"] = parse_act(asked.most_common(1)[0][0]).items[0].slot if asked else None
            advice = advice_on(each["word"], each["slot"], None, [turns for _, turns in sequels])
            # A word that nobody explained may be no value at all, so it shows no missing row.
            each |= advice if advice["missing"] == "word" else dict.fromkeys(advice)
        return found

    def _sequels(self, found: Sequence[Row]) -> list[list[tuple[str, list[Row]]]]:
        """For each row's callers: the act before they first said it, and their later turns."""
        places = [dict(reversed(each.pop("places"))) for each in found]
        wanted = list({str(key) for own in places for key in own})
        turns: dict[int, dict[int, Row]] = {}
        query = """SELECT id, turn, act_string, acts, posted_belief AS belief FROM turns
            WHERE id IN (SELECT unnest(?::UBIGINT[])) ORDER BY turn"""
        for row in self._rows(query, wanted):
            turns.setdefault(row["id"], {})[row["turn"]] = row

        def sequel(own: dict[int, Row], turn: int) -> tuple[str, list[Row]]:
            before = own[turn - 1]["act_string"] if turn - 1 in own else ""
            return before, [row for number, row in own.items() if number > turn]

        return [[sequel(turns[key], turn) for key, turn in own.items()] for own in places]

    def _handed_off(self) -> list[Row]:
        """Every one, the latest first. `dialogue` finds its lines though its id be hidden."""
        found = self._rows("""
            SELECT session_id, dialogue, strftime(time, '%Y-%m-%dT%H:%M:%SZ') AS time, policy,
                left_in AS domain, handoff AS reason
            FROM dialogues WHERE handed_off ORDER BY dialogues.time DESC, dialogue""")
        return [row | {n: safe_id(row[n]) for n in ("session_id", "dialogue")} for row in found]

    def _worst(self) -> list[Row]:
        worst = self._rows(f"""
            SELECT id, session_id, policy, outcome, inferred, turns, score, note FROM dialogues
            WHERE NOT succeeded
            ORDER BY inferred, score NULLS LAST, turns DESC, session_id LIMIT {_WORST}""")
        transcripts: dict[int, list[Row]] = {}
        query = """SELECT id, turn, said AS user, act_string AS system FROM turns
            WHERE id IN (SELECT unnest(?::UBIGINT[])) ORDER BY turn"""
        for row in self._rows(query, [str(each["id"]) for each in worst]):
            # An earlier release logged contacts as they were said.
            row["user"] = row["user"] and without_contacts(row["user"])
            transcripts.setdefault(row.pop("id"), []).append(row)
        for each in worst:
            each["session_id"] = safe_id(each["session_id"])
            each["note"] = each["note"] and without_contacts(each["note"])
            each["transcript"] = transcripts[each.pop("id")][-_LONGEST_TRANSCRIPT:]
        return worst


def _figures(row: Row) -> Row:
    """Success is a share of the dialogues whose outcome is known, and None if there is none."""
    outcomes = {kind: row.pop(f"n_{kind}") for kind in OUTCOMES}
    known = Score(row.pop("known"), row.pop("successes"))
    posted = Score(row.pop("posted"), outcomes["success"])
    margin = Z_95 * row.pop("deviation") / math.sqrt(row["dialogues"])
    return row | {
        "outcomes": outcomes,
        "inferred": row["dialogues"] - posted.dialogues,
        "success": known.success if known.dialogues else None,
        "success_interval": known.success_interval if known.dialogues else None,
        "posted_success": posted.success if posted.dialogues else None,
        "posted_success_interval": posted.success_interval if posted.dialogues else None,
        "mean_turns_interval": (max(row["mean_turns"] - margin, 1), row["mean_turns"] + margin),
    }


def _against(one: Row, base: Row) -> Row:
    """Its success less that of the most used policy, with Newcombe's 95% interval."""
    if one is base or None in (one["success"], base["success"]):
        return {"difference": None, "difference_interval": None}
    (low, high), (base_low, base_high) = one["success_interval"], base["success_interval"]
    own, other = one["success"], base["success"]
    below, above = (
        math.hypot(own - low, base_high - other),
        math.hypot(high - own, other - base_low),
    )
    difference = own - other
    return {
        "difference": difference,
        "difference_interval": (difference - below, difference + above),
    }
