"""JSON logs, and what is known of the request under way. They hold no key and no user's words."""

import json
import logging
import os
import sys
import traceback
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from io import TextIOWrapper
from logging.handlers import WatchedFileHandler
from pathlib import Path
from typing import Any

from nextact.dialogue.respond.reply import belief_of
from nextact.dialogue.state.record import Turn


@dataclass(slots=True)
class Trace:
    request_id: str
    policy: str = ""
    # The error that the request ended with.
    code: str = ""


current_trace: ContextVar[Trace | None] = ContextVar("trace", default=None)


class JsonFormatter(logging.Formatter):
    """Further fields go in `extra={"fields": ...}`."""

    def __init__(self, error_messages: bool = False) -> None:
        super().__init__()
        self._error_messages = error_messages

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage().strip(),
            "pid": record.process,
        }
        if trace := current_trace.get():
            entry["request_id"] = trace.request_id
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's message may quote what the user said.
            entry["error"] = repr(error) if self._error_messages else type(error).__name__
            entry["stack"] = "".join(traceback.format_tb(error.__traceback__))
        return json.dumps(entry | getattr(record, "fields", {}))


def log_as_json(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter(error_messages=level == "debug"))
    # Libraries' debug logs are not ours to vouch for.
    logging.basicConfig(
        handlers=[handler], level=level.replace("debug", "info").upper(), force=True
    )
    logging.getLogger("nextact").setLevel(level.upper())


class _DecisionFile(WatchedFileHandler):
    def _open(self) -> TextIOWrapper:
        # It holds users' data. A file that is there already keeps the mode that it was given.
        for_its_owner = partial(os.open, mode=0o600)
        return open(self.baseFilename, "a", encoding="utf-8", opener=for_its_owner)

    def handleError(self, record: logging.LogRecord) -> None:  # noqa: N802  (the library's name)
        logging.getLogger(__name__).error("The decision log failed: %s", sys.exception())


class DecisionLog:
    """A line for each applied turn. Workers may share the file, and it may be rotated."""

    def __init__(self, path: Path) -> None:
        self._handler = _DecisionFile(path)
        self._handler.setFormatter(JsonFormatter())

    def write(self, turn: Turn, reply: dict[str, Any]) -> None:
        fields = {name: reply[name] for name in ("session_id", "turn", "policy", "subtask")}
        fields["act_string"] = reply["act_string"]
        fields["belief"] = {
            name: belief_of(own.belief) for name, own in turn.state.subtasks.items()
        }
        entry = {"msg": "decision", "levelname": "INFO", "fields": fields}
        record = logging.makeLogRecord(entry)
        try:
            self._handler.handle(record)
        except OSError:
            # The turn is stored already, and its caller must hear so.
            self._handler.handleError(record)

    def close(self) -> None:
        with suppress(OSError):
            self._handler.close()
