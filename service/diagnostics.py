"""JSON logs, and what is known of the request under way. They hold no key and no user's words."""

import json
import logging
import traceback
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime

from nextact.service.log.contacts import safe_id


@dataclass(slots=True)
class Trace:
    request_id: str
    policy: str = ""
    # The error that the request ended with.
    code: str = ""


current_trace: ContextVar[Trace | None] = ContextVar("trace", default=None)


def trace_of_request() -> Trace:
    """Outside a request, it is one that nobody reads."""
    return current_trace.get() or Trace("")


class JsonFormatter(logging.Formatter):
    """Further fields go in `extra={"fields": ...}`."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage().strip(),
            "pid": record.process,
        }
        if trace := current_trace.get():
            entry["request_id"] = safe_id(trace.request_id)
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's message may quote what the user said.
            entry["error"] = type(error).__name__
            entry["stack"] = "".join(traceback.format_tb(error.__traceback__))
        return json.dumps(entry | getattr(record, "fields", {}))


def log_as_json(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    # Libraries' debug logs are not ours to vouch for.
    logging.basicConfig(
        handlers=[handler], level=level.replace("debug", "info").upper(), force=True
    )
    logging.getLogger("nextact").setLevel(level.upper())
