"""Finding out whether a turn was applied, when the store never answered its write."""

import asyncio
import contextvars
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from nextact.dialogue.errors import NextactError
from nextact.service.sessions.stored import SessionRecord
from nextact.service.sessions.stores import Store, StoreUnavailableError

_LOOK_EVERY_SECONDS = 0.2
# A write may sit in a frozen server's socket, and take effect when it wakes.
_WRITE_MAY_TAKE_SECONDS = 60
_MAX_SESSIONS = 10_000


class SentTurn(NamedTuple):
    turn: int
    stamp: str
    # Called with True if the turn was applied, and with False if that can no longer be known.
    note: Callable[[bool], None]
    # When the store was found not to have answered.
    since: float = 0.0


class UnconfirmedTurns:
    """Turns that were sent to the store, and that may or may not have been written.

    A turn is counted in the metrics and logged only once it is known to be applied. The caller's
    retry may go to another replica, or never come. So the worker that wrote keeps reading the
    session, and looks there for the random stamp that it gave its write.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._open: dict[str, list[SentTurn]] = {}
        self._looking: asyncio.Task[None] | None = None

    def add(self, session_id: str, write: SentTurn) -> None:
        if len(self._open) >= _MAX_SESSIONS:
            self._give_up(next(iter(self._open)))
        self._open.setdefault(session_id, []).append(write._replace(since=time.monotonic()))
        if self._looking is None or self._looking.done():
            self._looking = asyncio.create_task(self._keep_looking(), context=contextvars.Context())

    def settle(self, session_id: str, found: SessionRecord | None) -> None:
        """Judge a session's unconfirmed turns by what has just been read of it."""
        for write in self._open.pop(session_id, ()):
            turns = found.state.turns if found else 0
            if found and write.stamp in found.stamps:
                write.note(True)
            elif turns < write.turn or (found and turns - len(found.stamps) > write.turn):
                # The session is gone, or has moved on too far to tell.
                write.note(False)
            elif turns == write.turn and time.monotonic() - write.since < _WRITE_MAY_TAKE_SECONDS:
                self._open.setdefault(session_id, []).append(write)

    async def close(self) -> None:
        if self._looking:
            self._looking.cancel()
        for session_id in await self._look():
            self._give_up(session_id)

    def _give_up(self, session_id: str) -> None:
        for write in self._open.pop(session_id, ()):
            write.note(False)

    async def _keep_looking(self) -> None:
        while self._open:
            await asyncio.sleep(_LOOK_EVERY_SECONDS)
            await self._look()

    async def _look(self) -> list[str]:
        """Returns the sessions that could not be read."""
        unread = set(self._open)

        async def look_at(session_id: str) -> None:
            with suppress(StoreUnavailableError, NextactError):
                # What is added meanwhile must not be judged by an older session.
                asked = list(self._open.get(session_id, ()))
                stored = await self._store.get(session_id)
                if asked == self._open.get(session_id):
                    self.settle(session_id, SessionRecord.load(stored) if stored else None)
                unread.remove(session_id)

        await asyncio.gather(*map(look_at, list(unread)))
        return list(unread)
