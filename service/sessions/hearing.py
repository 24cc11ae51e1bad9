"""Turns whose words a language model reads. It is slow, so it is asked outside the store's
deadline and the session's compare-and-set, and its wait takes no room from other requests."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from nextact.dialogue.errors import NextactError
from nextact.dialogue.state.inputs import Passage, Reading

if TYPE_CHECKING:
    from nextact.service.language_model import LanguageModel


# Gives a turn its reading, or else breaks the turn off.
Lookup = Callable[[Passage], Reading]
_Apply = Callable[[Lookup], Awaitable[bytes]]


class _UnreadError(Exception):
    """The turn is in order and is no repeat, but cannot go on until this has been read."""

    def __init__(self, passage: Passage) -> None:
        self.passage = passage


class Hearing:
    def __init__(self, model: "LanguageModel", max_pending: int) -> None:
        self.close = model.close
        self._model = model
        self._room = max_pending
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def take(self, session_id: str, apply: _Apply) -> bytes:
        if self._room <= 0:
            detail = "Too many requests are waiting for the language model. Nothing was applied."
            raise NextactError("overloaded", detail)
        self._room -= 1
        try:
            return await self._one_at_a_time(session_id, apply)
        finally:
            self._room += 1

    async def _one_at_a_time(self, session_id: str, apply: _Apply) -> bytes:
        """A resend waits for the first try, and then gets its reply without asking again."""
        deadline = asyncio.get_running_loop().time() + self._model.timeout
        lock = self._locks.setdefault(session_id, asyncio.Lock())
        try:
            async with asyncio.timeout_at(deadline):
                await lock.acquire()
        except TimeoutError:
            raise self._model.too_slow() from None
        try:
            read = None
            while True:
                try:
                    return await apply(partial(_look_up, read))
                except _UnreadError as unread:
                    passage = unread.passage
                read = passage, await self._model.hear(passage, deadline)
        finally:
            lock.release()


def _look_up(read: tuple[Passage, Reading] | None, passage: Passage) -> Reading:
    """If another turn came in meanwhile, the words answer another question."""
    if read is None or read[0].state != passage.state:
        raise _UnreadError(passage)
    return read[1]
