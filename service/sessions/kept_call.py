"""What is stored of a call apart from its session."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from pydantic import TypeAdapter

from nextact.dialogue.state.ledger import UNSETTLED
from nextact.service.log.contacts import safe_id

# With a call's `since`, it stands for a session id that may not be shown.
ALIAS_PREFIX = "private-"


@dataclass(frozen=True, slots=True)
class KeptCall:
    """Enough to list a call and to answer its result, and nothing that the user said."""

    id: str
    session_id: str
    domain: str
    transaction: str
    kind: str
    # `out`, or the status of its latest result.
    status: str
    # When it was handed out: in UTC, as in 2030-05-01T11:00:00.000000Z.
    since: str
    locale: str
    policy: str
    policy_version: str
    format: Literal[1] = 1

    @property
    def is_settled(self) -> bool:
        return self.status not in UNSETTLED

    @property
    def position(self) -> str:
        """It sorts calls by age. No part of it has a space."""
        return f"{self.since} {self.id} {self.session_id}"

    @property
    def cursor(self) -> str:
        """It sorts just after `position`, and does not show the session's id."""
        return f"{self.since} {self.id}!"

    @property
    def shown_session_id(self) -> str:
        """The session's id, or an alias if the id looks like the caller's number or address."""
        is_safe = safe_id(self.session_id) == self.session_id
        return self.session_id if is_safe else ALIAS_PREFIX + self.since

    def dump(self) -> bytes:
        return _JSON.dump_json(self)

    @staticmethod
    def load(content: bytes) -> "KeptCall":
        return _JSON.validate_json(content)


_JSON = TypeAdapter(KeptCall)


def ago(seconds: int) -> str:
    """That moment, in a form that sorts with a call's `since`."""
    return (datetime.now(UTC) - timedelta(seconds=seconds)).isoformat()
