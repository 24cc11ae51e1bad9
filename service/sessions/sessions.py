"""Applying turns to stored sessions, each exactly once."""

import asyncio
import re
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import replace
from datetime import tzinfo
from functools import partial
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from pydantic_core import to_json

from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.errors import NextactError
from nextact.dialogue.respond.reply import explained, reply_body
from nextact.dialogue.state.inputs import Reader
from nextact.dialogue.state.ledger import Result
from nextact.dialogue.state.memory import DialogueState
from nextact.dialogue.state.record import Option, Turn
from nextact.dialogue.state.view import Situation
from nextact.service.diagnostics import Trace, current_trace
from nextact.service.log.decisions import DecisionLog
from nextact.service.log.errors import reply_in_an_error, safe_detail
from nextact.service.log.mask import Mask
from nextact.service.log.public import public_terms
from nextact.service.metrics import Metrics
from nextact.service.registry.reloading import Registry
from nextact.service.registry.snapshot import Loaded
from nextact.service.sessions.calls import (
    changed_calls,
    keep_calls_of,
    listed_under,
    reply_about,
    settle_alone,
)
from nextact.service.sessions.continuity import is_unchanged, policy_for
from nextact.service.sessions.deadline import StoreDeadline
from nextact.service.sessions.deciding import TurnTaker
from nextact.service.sessions.kept_call import ALIAS_PREFIX, KeptCall
from nextact.service.sessions.refitting import refit
from nextact.service.sessions.request import ActRequest, Outcome
from nextact.service.sessions.stored import RecentAct, SessionRecord
from nextact.service.sessions.stores import Store, StoreUnavailableError
from nextact.service.sessions.unconfirmed import UnconfirmedTurns

SESSION_ID = re.compile(r"[!-~]{1,128}")

T = TypeVar("T")


class _Queue(asyncio.Lock):
    """One session's requests in this worker, which take their turns one after another.

    Compare-and-set alone would be correct. The queue saves the worker from racing itself, and lets
    a resend wait for the first try instead of having its words read again.
    """

    # While the first is with its reader, the store is not to blame for anyone's wait.
    is_reading = False


class Sessions:
    """Reads a session, takes its turn, and writes it back unless another turn came first."""

    def __init__(
        self,
        store: Store,
        registry: Registry,
        metrics: Metrics,
        reader: Reader,
        max_pending: int,
        decision_log: DecisionLog | None = None,
        timezone: tzinfo | None = None,
    ) -> None:
        self._reader = reader
        self._timezone = timezone
        self._store = store
        self._registry = registry
        self._metrics = metrics
        # How many more requests may wait. Those for a slow reader take no room from the others.
        self._room = {False: max_pending, True: max_pending}
        self._decision_log = decision_log
        self._unconfirmed = UnconfirmedTurns(store)
        self._turns = TurnTaker(max_pending)
        self._queues: WeakValueDictionary[tuple[str, bool], _Queue] = WeakValueDictionary()

    async def act(self, session_id: str, request: ActRequest, explain: bool) -> bytes:
        """Take one turn, or recognise a resend of the last. Returns the reply as JSON."""
        _check_id(session_id)
        if request.result and session_id.startswith(ALIAS_PREFIX):
            result = request.result.plain()
            if call := await self._in_time(listed_under(self._store, session_id, result.id)):
                return await self._settle_by_alias(call, request, result)
        # Words have a queue of their own, so that a slow reading holds up no other input.
        has_words = request.text is not None
        queue = self._queues.setdefault((session_id, has_words), _Queue())
        work = self._act(session_id, request, explain, queue)
        return await self._in_time(work, queue, is_slow=has_words and self._reader.is_remote)

    async def _settle_by_alias(self, call: KeptCall, request: ActRequest, result: Result) -> bytes:
        """The real session takes the result. Its reply is private, so only the outcome is told."""
        await self.act(call.session_id, request.model_copy(update={"turn": None}), explain=False)
        shown = replace(call, session_id=call.shown_session_id, status=result.status)
        if shown.is_settled:
            # It is no longer listed, so a resend must find it under the alias.
            await self._in_time(self._store.replace_call(None, shown))
        reply = reply_about(shown, result, request.turn or 0, self._registry.loaded.domains)
        return to_json(reply | {"warnings": []})

    async def read(self, session_id: str) -> SessionRecord:
        _check_id(session_id)
        _, record, _ = await self._in_time(self._load(session_id))
        if record is None:
            raise _not_found(session_id)
        return record

    async def unsettled_calls(self, after: str, limit: int) -> list[KeptCall]:
        return await self._in_time(self._store.unsettled_calls(after, limit))

    async def count_unsettled_calls(self) -> int | None:
        """None if the store does not answer."""
        with suppress(TimeoutError, StoreUnavailableError):
            async with StoreDeadline():
                return await self._store.count_unsettled_calls()
        return None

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
        if self._decision_log:
            self._decision_log.write_outcome(
                session_id, record, outcome, self._registry.loaded.domains
            )

    async def close(self) -> None:
        await self._unconfirmed.close()
        await self._store.close()
        if self._decision_log:
            self._decision_log.close()

    async def forget(self, session_id: str) -> None:
        async def delete() -> None:
            # Loading it makes sure that its calls are kept. One that is unreadable goes as it is.
            with suppress(NextactError):
                await self._load(session_id)
            await self._store.delete(session_id)

        _check_id(session_id)
        await self._in_time(delete())

    async def check_store(self) -> None:
        # A busy worker is still ready. Taking it out of service would swamp the others.
        await self._in_time(self._store.ping(), even_if_full=True)

    async def _in_time(
        self,
        work: Coroutine[Any, Any, T],
        queue: _Queue | None = None,
        is_slow: bool = False,
        even_if_full: bool = False,
    ) -> T:
        """Do the work if there is room for it, and give up when the store's time is up."""
        if self._room[is_slow] <= 0 and not even_if_full:
            work.close()
            raise NextactError("overloaded", "Too many requests are waiting. Nothing was applied.")
        self._room[is_slow] -= 1
        try:
            async with StoreDeadline(lambda: queue is not None and queue.is_reading):
                return await work
        except (TimeoutError, StoreUnavailableError) as error:
            self._metrics.store_errors(_trace().policy).inc()
            raise StoreUnavailableError(str(error) or "no answer in time") from error
        finally:
            self._room[is_slow] += 1

    async def _load(
        self, session_id: str
    ) -> tuple[bytes | None, SessionRecord | None, dict[str, KeptCall]]:
        """A session as it is stored, the same parsed, and its unsettled calls."""
        stored = await self._store.get(session_id)
        record = None if stored is None else SessionRecord.load(stored)
        self._unconfirmed.settle(session_id, record)
        if record is None:
            return None, None, {}
        domains = self._registry.loaded.domains
        return stored, record, await keep_calls_of(self._store, session_id, record, domains)

    async def _act(
        self, session_id: str, request: ActRequest, explain: bool, queue: _Queue
    ) -> bytes:
        fingerprint, trace = request.fingerprint(), _trace()
        result = request.result.plain() if request.result else None
        async with queue:
            while True:
                stored, record, calls = await self._load(session_id)
                if record:
                    trace.policy = record.policy
                    is_resent = record.repeats_last(request.turn, fingerprint)
                    if is_resent or (result and record.state.has_had(result)):
                        self._metrics.repeats(record.policy).inc()
                        return to_json(self._reply_again(session_id, record, explain))
                if result and result.id not in calls:
                    call = await settle_alone(self._store, session_id, result, self._note_result)
                    if call:
                        domains = self._registry.loaded.domains
                        return to_json(reply_about(call, result, request.turn or 0, domains))
                self._check_turn(session_id, record, request.turn)
                loaded, policy, turn, reply = await self._take_turn(
                    session_id, record, request, explain, queue
                )
                following = SessionRecord.after(
                    record, turn.state, loaded.domains_version, fingerprint, reply, turn.reasons
                )
                changed = changed_calls(calls, result, session_id, following, loaded.domains)
                if request.turn is None and any(call.id not in calls for call in changed):
                    raise _turn_needed()
                line = None
                if log := self._decision_log:
                    line = log.line_for(request, turn, policy, reply, following)
                note = partial(self._note, following.policy, turn.said.act.type, line)
                try:
                    is_stored = await self._store.replace(
                        session_id, stored, following.dump(), changed
                    )
                except (StoreUnavailableError, asyncio.CancelledError):
                    self._unconfirmed.add(session_id, following, note)
                    raise
                if is_stored:
                    note(True)
                    return following.reply_json
                self._metrics.conflicts(following.policy, "race").inc()

    async def _take_turn(
        self,
        session_id: str,
        record: SessionRecord | None,
        request: ActRequest,
        explain: bool,
        queue: _Queue,
    ) -> tuple[Loaded, Policy, Turn, dict[str, Any]]:
        if record and not is_unchanged(record, self._registry.loaded):
            await self._registry.catch_up(record.domains_version, record.policy_version)
        while True:
            loaded = self._registry.loaded
            try:
                name, policy = policy_for(loaded, session_id, record, request.policy)
                _trace().policy = name
                state = record.state if record else DialogueState()
                if record and record.domains_version != loaded.domains_version:
                    state = refit(state.copy(), loaded.domains)
                given = request.turn_input(explain, self._timezone)
                if given.is_unread or policy.tracker:
                    reader, queue.is_reading = policy.tracker or self._reader, True
                    try:
                        _, given = await self._turns.read(reader, loaded.domains, (state, given))
                    finally:
                        queue.is_reading = False
                turn = await self._turns.take(policy, loaded.domains, (state, given))
                break
            except NextactError as error:
                await self._registry.look_for_cause(error)
                if self._registry.loaded is loaded:
                    error.detail = safe_detail(error, public_terms(loaded.domains))
                    raise
        if record and name != record.policy:
            detail = f"{record.policy!r} can no longer hold this dialogue. {name!r} carries on."
            turn.understood.warnings.found.append({"code": "policy_changed", "detail": detail})
        return loaded, policy, turn, reply_body(session_id, turn, name, policy.version)

    def _reply_again(self, session_id: str, record: SessionRecord, explain: bool) -> dict[str, Any]:
        """The stored reply. An explanation that it lacks is rebuilt, but without the scores."""
        reply, loaded = record.last_reply, self._registry.loaded
        if not explain or "explain" in reply or not is_unchanged(record, loaded):
            return reply
        situation, name = Situation(record.state, loaded.domains, []), reply["subtask"]
        space = policy_for(loaded, session_id, record, None)[1].actions
        actions = []
        if name is not None:
            pairs = zip(
                space.names(loaded.domains[name]), space.mask(situation.view(name)), strict=True
            )
            chosen = record.last_reasons.action
            actions = [Option(own, None, ok or n == chosen) for n, (own, ok) in enumerate(pairs)]
        subtasks = [Option(each, None, each == name) for each in record.state.subtasks]
        return reply | {
            "explain": explained(situation, name, record.last_reasons, subtasks, actions)
        }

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

    def _note(self, policy: str, kind: str, line: bytes | None, is_confirmed: bool) -> None:
        """Count and log a turn. One that is not confirmed may never have been stored."""
        self._metrics.acts(policy, kind).inc(is_confirmed)
        if kind == "handoff" and is_confirmed:
            self._metrics.handoffs(policy).inc()
        if self._decision_log:
            self._decision_log.write(line, is_confirmed)

    def _note_result(self, call: KeptCall) -> None:
        if self._decision_log:
            self._decision_log.write_result(call)


def _trace() -> Trace:
    return current_trace.get() or Trace("")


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
