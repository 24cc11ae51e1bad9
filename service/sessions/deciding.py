"""Taking a stored session's next turn, with the domains and policies that are in service now."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from datetime import tzinfo
from typing import Any, NamedTuple

from nextact.dialogue.decide.policy import Policy
from nextact.dialogue.domain.domain import Domains
from nextact.dialogue.errors import NextactError
from nextact.dialogue.respond.reply import explained, reply_body
from nextact.dialogue.state.inputs import Reader, Request
from nextact.dialogue.state.memory import DialogueState
from nextact.dialogue.state.record import Option, Turn
from nextact.dialogue.state.view import Situation
from nextact.dialogue.turn import take_turns
from nextact.reading.readers import read_texts
from nextact.service.diagnostics import trace_of_request
from nextact.service.log.errors import safe_detail
from nextact.service.log.public import public_terms
from nextact.service.registry.reloading import Registry
from nextact.service.sessions.batching import Batcher, Job, in_groups
from nextact.service.sessions.continuity import is_unchanged, policy_for
from nextact.service.sessions.refitting import refit
from nextact.service.sessions.request import ActRequest
from nextact.service.sessions.stored import SessionRecord


class Queue(asyncio.Lock):
    """One session's requests in this worker, which take their turns one after another.

    Compare-and-set alone would be correct. The queue saves the worker from racing itself, and lets
    a resend wait for the first try instead of having its words read again.
    """

    # While the first is with its reader, the store is not to blame for anyone's wait.
    is_reading = False


class Taken(NamedTuple):
    """A turn that is not stored yet, and its reply."""

    turn: Turn
    policy: Policy
    domains_version: str
    reply: dict[str, Any]


class TurnTaker:
    """Concurrent requests are read together and decided together, to share each network call."""

    def __init__(
        self, registry: Registry, reader: Reader, max_pending: int, timezone: tzinfo | None
    ) -> None:
        self.reader = reader
        self._registry = registry
        self._timezone = timezone
        # Readers that compute share one thread, since more would starve the event loop.
        self._read_together: Batcher[Job[Reader], Request] = Batcher(_read_off_the_loop)
        self._take_together: Batcher[Job[Policy], Turn] = Batcher(_take_on_the_loop)
        self._waiting_threads = ThreadPoolExecutor(max_pending, "remote-reader")

    async def take(
        self,
        session_id: str,
        record: SessionRecord | None,
        request: ActRequest,
        explain: bool,
        queue: Queue,
    ) -> Taken:
        if record and not is_unchanged(record, self._registry.loaded):
            await self._registry.catch_up(record.domains_version, record.policy_version)
        while True:
            loaded = self._registry.loaded
            domains = loaded.domains
            try:
                name, policy = policy_for(loaded, session_id, record, request.policy)
                trace_of_request().policy = name
                state = record.state if record else DialogueState()
                if record and record.domains_version != domains.version:
                    state = refit(state.copy(), domains)
                given = request.turn_input(explain, self._timezone or loaded.timezone)
                if given.is_unread or policy.tracker:
                    reader = policy.tracker or self.reader
                    _, given = await self._read(reader, domains, (state, given), queue)
                turn = await self._take_together(Job(policy, domains, (state, given)))
                break
            except NextactError as error:
                await self._registry.look_for_cause(error)
                if self._registry.loaded is loaded:
                    error.detail = safe_detail(error, public_terms(domains))
                    raise
        if record and name != record.policy:
            detail = f"{record.policy!r} can no longer hold this dialogue. {name!r} carries on."
            turn.understood.warnings.found.append({"code": "policy_changed", "detail": detail})
        reply = reply_body(session_id, turn, name, policy.version)
        return Taken(turn, policy, domains.version, reply)

    def reply_again(self, session_id: str, record: SessionRecord, explain: bool) -> dict[str, Any]:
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

    async def _read(
        self, reader: Reader, domains: Domains, request: Request, queue: Queue
    ) -> Request:
        """The request with its words read, off the event loop."""
        queue.is_reading = True
        try:
            if not reader.is_remote:
                return await self._read_together(Job(reader, domains, request))
            # By itself, so that one slow answer holds up no other session.
            job = self._waiting_threads.submit(
                copy_context().run, read_texts, reader, domains, [request]
            )
            return (await asyncio.wrap_future(job))[0]
        finally:
            queue.is_reading = False


async def _read_off_the_loop(jobs: Sequence[Job[Reader]]) -> list[Request | Exception]:
    return await asyncio.to_thread(lambda: in_groups(read_texts, jobs))


async def _take_on_the_loop(jobs: Sequence[Job[Policy]]) -> list[Turn | Exception]:
    return in_groups(take_turns, jobs)
