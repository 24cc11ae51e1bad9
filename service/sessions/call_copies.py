"""A file on this machine for each call that a worker handed out, until the call is settled.

A store can forget: memory ends with its process, and Redis loses its last writes in a failover, or
in a crash without `appendonly`. A call that the store has forgotten is put back from its file.
"""

import hashlib
import logging
from collections.abc import Iterator
from pathlib import Path

from nextact.dialogue.files import write_atomically
from nextact.service.sessions.kept_call import KeptCall, ago

logger = logging.getLogger(__name__)


class CallCopies:
    def __init__(self, folder: Path, call_seconds: int) -> None:
        self._folder = folder
        self._call_seconds = call_seconds

    def update(self, call: KeptCall) -> None:
        """Copy a call that the store has taken. It is made by now, so a failure is only logged."""
        path = self._path(call.session_id, call.id)
        try:
            if call.is_settled:
                path.unlink(missing_ok=True)
            else:
                write_atomically(path, call.dump(), private=True)
        except OSError as error:
            message = "The call %s could not be copied to --call-folder %s: %s."
            logger.error(message, call.id, self._folder, error.strerror)

    def find(self, session_id: str, call_id: str) -> KeptCall | None:
        return self._read(self._path(session_id, call_id))

    def __iter__(self) -> Iterator[KeptCall]:
        return filter(None, map(self._read, list(self._folder.glob("call-*.json"))))

    def _read(self, path: Path) -> KeptCall | None:
        """None if there is no such copy. One whose time is up is deleted."""
        try:
            call = KeptCall.load(path.read_bytes())
            if call.since >= ago(self._call_seconds):
                return call
            path.unlink()
        except FileNotFoundError:
            pass
        except (OSError, ValueError):
            logger.error("%s cannot be read as a call. It was left as it is.", path)
        return None

    def _path(self, session_id: str, call_id: str) -> Path:
        # A hash, since a frontend chose the ids.
        name = hashlib.sha256(f"{session_id} {call_id}".encode()).hexdigest()[:32]
        return self._folder / f"call-{name}.json"
