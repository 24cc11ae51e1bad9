"""Turns whose write the store never answered. Each is noted once it proves to have been applied."""

import asyncio
import contextvars
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from nextact.dialogue.errors import NextactError
from nextact.service.sessions.stored import SessionRecord
from nextact.service.sessions.stores import DEADLINE_SECONDS, Store, StoreUnavailableError

_LOOK_EVERY_SECONDS = 0.2
# A write may sit in a frozen server's socket, and take effect when it wakes.
_WRITE_MAY_TAKE_SECONDS = 60
_MAX_SESSIONS = 10_000


class Doubt(NamedTuple):
    turn: int
    stamp: str
    # Called with True if the turn was applied, and with False if that can no longer be known.
    note: Callable[[bool], None]
    since: float


class Doubts:
    """The caller's retry may go to another replica, or never come. So the worker that wrote looks
    for its own stamp in the stored session."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._open: dict[str, list[Doubt]] = {}
        self._looking: asyncio.Task[None] | None = None

    def add(self, session_id: str, written: SessionRecord, note: Callable[[bool], None]) -> None:
        if len(self._open) >= _MAX_SESSIONS:
            self._give_up(next(iter(self._open)))
        doubt = Doubt(written.state.turns - 1, written.stamps[-1], note, time.monotonic())
        self._open.setdefault(session_id, []).append(doubt)
        if self._looking is None or self._looking.done():
            self._looking = asyncio.create_task(self._keep_looking(), context=contextvars.Context())

    def settle(self, session_id: str, found: SessionRecord | None) -> None:
        for doubt in self._open.pop(session_id, ()):
            turns = found.state.turns if found else 0
            if found and doubt.stamp in found.stamps:
                doubt.note(True)
            elif turns < doubt.turn or (found and turns - len(found.stamps) > doubt.turn):
                # The session is gone, or has moved on too far to tell.
                doubt.note(False)
            elif turns == doubt.turn and time.monotonic() - doubt.since < _WRITE_MAY_TAKE_SECONDS:
                self._open.setdefault(session_id, []).append(doubt)

    async def close(self) -> None:
        if self._looking:
            self._looking.cancel()
        for session_id in await self._look():
            self._give_up(session_id)

    def _give_up(self, session_id: str) -> None:
        for doubt in self._open.pop(session_id, ()):
            doubt.note(False)

    async def _keep_looking(self) -> None:
        while self._open:
            await asyncio.sleep(_LOOK_EVERY_SECONDS)
            await self._look()

    async def _look(self) -> list[str]:
        """Returns the sessions that could not be read."""
        unread = set(self._open)

        async def look_at(session_id: str) -> None:
            with suppress(TimeoutError, StoreUnavailableError, NextactError):
                # What is added meanwhile must not be judged by an older session.
                asked = list(self._open.get(session_id, ()))
                async with asyncio.timeout(DEADLINE_SECONDS):
                    stored = await self._store.get(session_id)
                if asked == self._open.get(session_id):
                    self.settle(session_id, SessionRecord.load(stored) if stored else None)
                unread.remove(session_id)

        await asyncio.gather(*map(look_at, list(unread)))
        return list(unread)
