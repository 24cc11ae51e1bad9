"""Applying turns to stored sessions, each exactly once."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple
from weakref import WeakValueDictionary

from pydantic_core import to_json

from nextact.dialogue.errors import NextactError
from nextact.dialogue.state.ledger import Result
from nextact.service.diagnostics import trace_of_request
from nextact.service.log.decisions import DecisionLog
from nextact.service.log.errors import reply_in_an_error
from nextact.service.log.mask import Mask
from nextact.service.metrics import Metrics
from nextact.service.registry.reloading import Registry
from nextact.service.sessions.admission import Admission, Lane
from nextact.service.sessions.calls import Calls
from nextact.service.sessions.deciding import Queue, TurnTaker
from nextact.service.sessions.kept_call import ALIAS_PREFIX, KeptCall
from nextact.service.sessions.request import ActRequest, Outcome
from nextact.service.sessions.stored import RecentAct, SessionRecord
from nextact.service.sessions.stores import Store, StoreUnavailableError
from nextact.service.sessions.unconfirmed import SentTurn, UnconfirmedTurns

SESSION_ID = re.compile(r"[!-~]{1,128}")


class _Write(NamedTuple):
    """A turn that is ready to store. It holds no state, which is freed while still in the cache."""

    old: bytes | None
    new: bytes
    calls: list[KeptCall]
    policy: str
    reply: bytes
    sent: SentTurn


class Sessions:
    """Reads a session, takes its turn, and writes it back unless another turn came first."""

    def __init__(
        self,
        store: Store,
        calls: Calls,
        turns: TurnTaker,
        admission: Admission,
        registry: Registry,
        metrics: Metrics,
        log: DecisionLog | None,
    ) -> None:
        self._store = store
        self._calls = calls
        self._turns = turns
        self._admission = admission
        self._registry = registry
        self._metrics = metrics
        self._log = log
        self._unconfirmed = UnconfirmedTurns(store)
        self._queues: WeakValueDictionary[tuple[str, bool], Queue] = WeakValueDictionary()

    async def act(self, session_id: str, request: ActRequest, explain: bool) -> bytes:
        """Take one turn, or recognise a resend of the last. Returns the reply as JSON."""
        _check_id(session_id)
        if request.result and session_id.startswith(ALIAS_PREFIX):
            result = request.result.plain()
            if call := await self._admission.run(self._calls.listed_under(session_id, result.id)):
                return await self._settle_by_alias(call, request, result)
        # Words have a queue of their own, so that a slow reading holds up no other input.
        has_words = request.text is not None
        queue = self._queues.setdefault((session_id, has_words), Queue())
        lane: Lane = "slow reader" if has_words and self._turns.reader.is_remote else "usual"
        work = self._act(session_id, request, explain, queue)
        return await self._admission.run(work, lane, lambda: queue.is_reading)

    async def read(self, session_id: str) -> SessionRecord:
        _check_id(session_id)
        _, record, _ = await self._admission.run(self._load(session_id))
        if record is None:
            raise _not_found(session_id)
        return record

    def recent_acts(self, record: SessionRecord) -> list[RecentAct]:
        """Without their private values."""
        mask = Mask(record, self._registry.loaded.domains)
        return [
            {**each, "act_string": mask.act(each["act_string"], each["subtask"], is_own=True)}
            for each in record.recent
        ]

    async def note_outcome(self, session_id: str, outcome: Outcome) -> None:
        record = await self.read(session_id)
        self._metrics.outcomes(record.policy, str(outcome.success).lower()).inc()
        if self._log:
            self._log.write_outcome(session_id, record, outcome, self._registry.loaded.domains)

    async def forget(self, session_id: str) -> None:
        async def delete() -> None:
            # Loading it makes sure that its calls are kept. One that is unreadable goes as it is.
            with suppress(NextactError):
                await self._load(session_id)
            await self._store.delete(session_id)

        _check_id(session_id)
        await self._admission.run(delete())

    async def close(self) -> None:
        await self._unconfirmed.close()
        await self._store.close()
        if self._log:
            self._log.close()

    async def _act(
        self, session_id: str, request: ActRequest, explain: bool, queue: Queue
    ) -> bytes:
        async with queue:
            while True:
                write = await self._prepare(session_id, request, explain, queue)
                if isinstance(write, bytes):
                    return write
                try:
                    if await self._store.replace(session_id, write.old, write.new, write.calls):
                        write.sent.note(True)
                        return write.reply
                except (StoreUnavailableError, asyncio.CancelledError):
                    self._unconfirmed.add(session_id, write.sent)
                    raise
                self._metrics.conflicts(write.policy, "race").inc()

    async def _prepare(
        self, session_id: str, request: ActRequest, explain: bool, queue: Queue
    ) -> _Write | bytes:
        """The next turn, or the reply at once if the request takes no turn."""
        fingerprint = request.fingerprint()
        result = request.result.plain() if request.result else None
        stored, record, calls = await self._load(session_id)
        if record:
            trace_of_request().policy = record.policy
            is_resent = record.repeats_last(request.turn, fingerprint)
            if is_resent or (result and record.state.has_had(result)):
                self._metrics.repeats(record.policy).inc()
                return to_json(self._turns.reply_again(session_id, record, explain))
        if result and result.id not in calls:
            call = await self._calls.settle_alone(session_id, result)
            if call:
                return self._calls.reply_about(call, result, request.turn or 0)
        self._check_turn(session_id, record, request.turn)
        taken = await self._turns.take(session_id, record, request, explain, queue)
        turn, policy, domains_version, reply = taken
        after = SessionRecord.after(
            record, turn.state, domains_version, fingerprint, reply, turn.reasons
        )
        changed = self._calls.changed_by_turn(calls, result, session_id, after)
        if request.turn is None and any(call.id not in calls for call in changed):
            raise _turn_needed()
        line = self._log.line_for(request, turn, policy, reply, after) if self._log else None
        note = partial(self._note, after.policy, turn.said.act.type, line, changed)
        sent = SentTurn(after.state.turns - 1, after.stamps[-1], note)
        return _Write(stored, after.dump(), changed, after.policy, after.reply_json, sent)

    async def _load(
        self, session_id: str
    ) -> tuple[bytes | None, SessionRecord | None, dict[str, KeptCall]]:
        """A session as it is stored, the same parsed, and its unsettled calls."""
        stored = await self._store.get(session_id)
        record = None if stored is None else SessionRecord.load(stored)
        self._unconfirmed.settle(session_id, record)
        return stored, record, await self._calls.of_session(session_id, record) if record else {}

    async def _settle_by_alias(self, call: KeptCall, request: ActRequest, result: Result) -> bytes:
        """The real session takes the result. Its reply is private, so only the outcome is told."""
        await self.act(call.session_id, request.model_copy(update={"turn": None}), explain=False)
        shown = replace(call, session_id=call.shown_session_id, status=result.status)
        if shown.is_settled:
            # It is no longer listed, so a resend must find it under the alias.
            await self._admission.run(self._store.replace_call(None, shown))
        return self._calls.reply_about(shown, result, request.turn or 0, warnings=[])

    def _check_turn(self, session_id: str, record: SessionRecord | None, turn: int | None) -> None:
        """Refuse a `turn` that is not the next one."""
        if turn is None or turn == (record.state.turns if record else 0):
            return
        if record is None:
            raise _not_found(session_id, " Start again at turn 0, with `belief` and `system_act`.")
        self._metrics.conflicts(record.policy, "order").inc()
        expected = record.state.turns
        cause = "was applied with a different body" if turn == expected - 1 else "is out of order"
        mask = Mask(record, self._registry.loaded.domains)
        raise NextactError(
            "turn_conflict",
            f"Turn {turn} {cause}. The next turn is {expected}.",
            expected_turn=expected,
            last_reply=reply_in_an_error(record.last_reply, mask),
        )

    def _note(
        self, policy: str, kind: str, line: bytes | None, calls: list[KeptCall], is_confirmed: bool
    ) -> None:
        """Count, copy and log a turn. One that is not confirmed may never have been stored."""
        if is_confirmed:
            self._metrics.acts(policy, kind).inc()
            if kind == "handoff":
                self._metrics.handoffs(policy).inc()
            for call in calls:
                self._calls.copies.update(call)
        if self._log:
            self._log.write(line, is_confirmed)


def _check_id(session_id: str) -> None:
    if not SESSION_ID.fullmatch(session_id):
        detail = "A session id is 1 to 128 printable ASCII characters, with no space."
        raise NextactError("invalid_session_id", detail)


def _turn_needed() -> NextactError:
    return NextactError(
        "turn_needed",
        "This request would make a call, so it must have `turn`, as should every request: "
        "without it, a resend cannot be told from the user's yes. Nothing was applied.",
    )


def _not_found(session_id: str, advice: str = "") -> NextactError:
    detail = f"There is no session {session_id!r}. It may have expired.{advice}"
    return NextactError("session_not_found", detail)
