"""Applying turns to stored sessions, each exactly once."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any
from weakref import WeakValueDictionary

from nextact.dialogue.domain import Domains
from nextact.dialogue.errors import NextactError, unknown_name
from nextact.dialogue.policy import Policy
from nextact.dialogue.reply import explanation_of, reply_of
from nextact.dialogue.spelling import fold
from nextact.dialogue.state import DialogueState
from nextact.dialogue.turn import take_turn
from nextact.models.policies import DEFAULT_POLICY
from nextact.service.record import RECENT_ACTS, RecentAct, SessionRecord
from nextact.service.request import ActRequest
from nextact.service.stores import Store, StoreUnavailableError

# The promise is a 503 within 2 seconds.
_STORE_DEADLINE_SECONDS = 1.5
_SESSION_ID = re.compile(r"[A-Za-z0-9._:@+-]{1,128}")


class Sessions:
    def __init__(self, store: Store, domains: Domains, policies: Mapping[str, Policy]) -> None:
        self._store = store
        self._domains = domains
        self._policies = policies
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def act(self, session_id: str, request: ActRequest, explain: bool) -> dict[str, Any]:
        _check_id(session_id)
        fingerprint = request.fingerprint()
        # Compare-and-set alone is correct. The lock saves this worker from racing itself.
        async with _in_time(), self._locks.setdefault(session_id, asyncio.Lock()):
            while True:
                stored = await self._store.get(session_id)
                record = None if stored is None else SessionRecord.load(stored)
                if record and _is_retry(record, request.turn, fingerprint):
                    return record.last_reply
                _check_turn(session_id, record, request.turn)
                record = self._advance(session_id, record, request, fingerprint, explain)
                if await self._store.replace(session_id, stored, record.dump()):
                    return record.last_reply

    async def read(self, session_id: str) -> SessionRecord:
        _check_id(session_id)
        async with _in_time():
            stored = await self._store.get(session_id)
        if stored is None:
            raise _not_found(session_id)
        return SessionRecord.load(stored)

    async def forget(self, session_id: str) -> None:
        _check_id(session_id)
        async with _in_time():
            await self._store.delete(session_id)

    async def check_store(self) -> None:
        async with _in_time():
            await self._store.ping()

    def _advance(
        self,
        session_id: str,
        record: SessionRecord | None,
        request: ActRequest,
        fingerprint: str,
        explain: bool,
    ) -> SessionRecord:
        name = self._policy_name(record, request.policy)
        policy = self._policies[name]
        state = record.state if record else DialogueState()
        turn = take_turn(policy, self._domains, state, request.turn_input())
        reply = {"session_id": session_id, **reply_of(turn)}
        reply["policy"] = {"name": name, "version": policy.version}
        if explain:
            reply["explain"] = explanation_of(turn, policy)
        latest = RecentAct(
            turn=state.turns, subtask=reply["subtask"], act_string=reply["act_string"]
        )
        return SessionRecord.model_construct(
            format=1,
            policy=name,
            policy_version=policy.version,
            state=turn.state,
            recent=[*(record.recent if record else ()), latest][-RECENT_ACTS:],
            last_request=fingerprint,
            last_reply=reply,
        )

    def _policy_name(self, record: SessionRecord | None, asked: str | None) -> str:
        name = asked if asked is not None else record.policy if record else DEFAULT_POLICY
        if name not in self._policies:
            same = [known for known in self._policies if fold(known) == fold(name)]
            if not same:
                raise unknown_name("policy", name, self._policies)
            name = same[0]
        if record and name != record.policy:
            detail = f"This session's first turn fixed its policy as {record.policy!r}."
            raise NextactError("policy_fixed", detail)
        return name


@asynccontextmanager
async def _in_time() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(_STORE_DEADLINE_SECONDS):
            yield
    except TimeoutError as error:
        raise StoreUnavailableError(f"no answer in {_STORE_DEADLINE_SECONDS} s") from error


def _is_retry(record: SessionRecord, turn: int | None, fingerprint: str) -> bool:
    return turn == record.state.turns - 1 and fingerprint == record.last_request


def _check_turn(session_id: str, record: SessionRecord | None, turn: int | None) -> None:
    if turn is None or turn == (record.state.turns if record else 0):
        return
    if record is None:
        raise _not_found(session_id, " Start again at turn 0, with `belief` and `system_act`.")
    expected = record.state.turns
    cause = "was applied with a different body" if turn == expected - 1 else "is out of order"
    raise NextactError(
        "turn_conflict",
        f"Turn {turn} {cause}. The next turn is {expected}.",
        expected_turn=expected,
        last_reply=record.last_reply,
    )


def _check_id(session_id: str) -> None:
    if not _SESSION_ID.fullmatch(session_id):
        detail = "A session id is 1 to 128 letters, digits or any of ._:@+-"
        raise NextactError("invalid_session_id", detail)


def _not_found(session_id: str, advice: str = "") -> NextactError:
    detail = f"There is no session {session_id!r}. It may have expired.{advice}"
    return NextactError("session_not_found", detail)
