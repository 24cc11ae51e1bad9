"""Keeping each call until it is settled, whatever becomes of its session.

A call is written in the same step as the turn that hands it out, and marked as settled in the same
step as the turn that takes its result. If no session knows it by then, it is settled by itself.
"""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from pydantic_core import to_json

from nextact.dialogue.errors import NextactError
from nextact.dialogue.locales import DEFAULT_LOCALE
from nextact.dialogue.respond.lone_result import reply_to_lone_result
from nextact.dialogue.state.ledger import Call, Result
from nextact.service.log.decisions import DecisionLog
from nextact.service.registry.reloading import Registry
from nextact.service.sessions.call_copies import CallCopies
from nextact.service.sessions.kept_call import ALIAS_PREFIX, KeptCall
from nextact.service.sessions.stored import SessionRecord
from nextact.service.sessions.stores import Store, StoreUnavailableError

_SWEEP_SECONDS = 60


class Calls:
    def __init__(
        self, store: Store, copies: CallCopies, registry: Registry, log: DecisionLog | None
    ) -> None:
        self.copies = copies
        self._store = store
        self._registry = registry
        self._log = log

    async def of_session(self, session_id: str, record: SessionRecord) -> dict[str, KeptCall]:
        """The session's unsettled calls, by id. Any that is not kept yet is from now on.

        That is so in a session from a release which did not keep calls.
        """
        found = {}
        for call in record.state.ledger.unsettled:
            while (kept := await self._store.get_call(session_id, call.id)) is None:
                await self._replace(None, self._as_kept(call, session_id, record))
            found[call.id] = kept
        return found

    def changed_by_turn(
        self,
        before: Mapping[str, KeptCall],
        result: Result | None,
        session_id: str,
        after: SessionRecord,
    ) -> list[KeptCall]:
        """What to write with a turn: the call that it hands out, and the one it has news of."""
        new = (call for call in after.state.ledger.unsettled if call.id not in before)
        changed = [self._as_kept(call, session_id, after) for call in new]
        if result and result.id in before:
            changed.append(replace(before[result.id], status=result.status))
        return changed

    async def settle_alone(self, session_id: str, result: Result) -> KeptCall | None:
        """Take a result for a call that no session knows. The first that settles it stands."""
        if copy := self.copies.find(session_id, result.id):
            await self._restore(copy)
        while call := await self._store.get_call(session_id, result.id):
            if call.is_settled or call.status == result.status:
                return call
            if await self._replace(call, answered := replace(call, status=result.status)):
                if self._log:
                    self._log.write_result(answered)
                return answered
        return None

    async def listed_under(self, alias: str, call_id: str) -> KeptCall | None:
        """The unsettled call that `GET /calls` shows with this alias for its session's id."""
        found = await self._store.unsettled_calls(
            f"{alias.removeprefix(ALIAS_PREFIX)} {call_id}", 1
        )
        return next((c for c in found if (c.shown_session_id, c.id) == (alias, call_id)), None)

    def reply_about(self, call: KeptCall, result: Result, turn: int, **fields: object) -> bytes:
        """The reply to a result whose dialogue is gone, or may not be shown."""
        if result.status != call.status:
            result = Result(call.id, call.status)
        domain = self._registry.loaded.domains.get(call.domain)
        reply = {
            "session_id": call.session_id,
            "turn": turn,
            **reply_to_lone_result(result, call.kind, domain, call.locale),
            "policy": {"name": call.policy, "version": call.policy_version},
        }
        return to_json(reply | fields)

    async def watch(self) -> None:
        """Put back what the store has forgotten, from the start and for as long as it serves."""
        while True:
            with suppress(StoreUnavailableError, NextactError):
                for copy in self.copies:
                    await self._restore(copy)
                # Reading the oldest calls deletes those whose time is up.
                await self._store.unsettled_calls("", 1)
                # It logs what is amiss with the store, so that the operator hears of it at once.
                await self._store.ping()
            await asyncio.sleep(_SWEEP_SECONDS)

    async def _restore(self, copy: KeptCall) -> None:
        if (call := await self._store.get_call(copy.session_id, copy.id)) is None:
            await self._store.replace_call(None, copy)
        elif call.is_settled:
            # Its result went to another machine.
            self.copies.update(call)

    async def _replace(self, old: KeptCall | None, new: KeptCall) -> bool:
        if is_written := await self._store.replace_call(old, new):
            self.copies.update(new)
        return is_written

    def _as_kept(self, call: Call, session_id: str, record: SessionRecord) -> KeptCall:
        domain = self._registry.loaded.domains.get(call.terms.domain)
        return KeptCall(
            id=call.id,
            session_id=session_id,
            domain=call.terms.domain,
            transaction=call.terms.transaction,
            kind=call.terms.kind,
            status=call.status,
            since=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
            locale=record.state.locale or (domain.locale if domain else DEFAULT_LOCALE),
            policy=record.policy,
            policy_version=record.policy_version,
        )
