"""The HTTP routes. `/act` is only described here, and is answered in `act.py`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import APIRouter, Body, Path, Query, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import Order, Wish
from nextact.dialogue.errors import NextactError, Warnings, unknown_name
from nextact.dialogue.respond.reply_types import PolicyInfo, Reply
from nextact.dialogue.state.acts import OPERATORS, Item
from nextact.dialogue.state.conditions import DIRECTIONS, MAX_LISTED, wishes_in
from nextact.dialogue.track.inputs.items import ItemReader, read_order
from nextact.reading.llm.schema import schema_of
from nextact.service.http.bodies import read_model
from nextact.service.http.failures import meanings
from nextact.service.http.schemas import (
    CallList,
    DomainDetail,
    DomainList,
    DomainSummary,
    ErrorBody,
    Health,
    PolicyDetail,
    PolicyList,
    RowList,
    SessionInfo,
    UnsettledCall,
)
from nextact.service.metrics import Metrics
from nextact.service.registry.reloading import Registry
from nextact.service.sessions.admission import Admission
from nextact.service.sessions.deadline import StoreDeadline
from nextact.service.sessions.limits import MAX_DOMAINS
from nextact.service.sessions.request import EXAMPLE, ActRequest, Outcome
from nextact.service.sessions.sessions import SESSION_ID, Sessions
from nextact.service.sessions.stores import Store, StoreUnavailableError

_OPERATOR = re.compile(f"({'|'.join(OPERATORS)})")
# The pattern is for the API reference. `Sessions` checks it, to give an error of its own.
# The gateway leaves the id percent-encoded.
_SessionId = Annotated[
    str, Path(examples=["call-1"], json_schema_extra={"pattern": f"^{SESSION_ID.pattern}$"})
]


def session_routes(sessions: Sessions) -> APIRouter:
    router = APIRouter(prefix="/sessions", tags=["sessions"], responses=errors(401, 404, 422, 503))

    @router.post(
        "/{session_id}/act",
        responses=errors(409, 413),
        response_description="The next act.",
        openapi_extra={"requestBody": {"content": {"application/json": {"example": EXAMPLE}}}},
    )
    async def act(
        session_id: _SessionId,
        request: Annotated[ActRequest, Body(default_factory=ActRequest)],
        explain: Annotated[bool, Query(description="Add how the act was chosen.")] = False,
    ) -> Reply:
        """Apply one turn and get the next act. The first request creates the session."""
        raise AssertionError("This is for the API reference. `ActRoute` answers before it.")

    @router.get("/{session_id}", responses=errors(409))
    async def read_session(session_id: _SessionId) -> SessionInfo:
        """How many turns were applied, the running subtask, and the recent acts."""
        session_id = unquote(session_id)
        record = await sessions.read(session_id)
        return SessionInfo(
            session_id=session_id,
            turns=record.state.turns,
            subtask=record.state.running,
            domains=list(record.state.subtasks),
            done=record.last_reply["done"],
            policy=PolicyInfo(name=record.policy, version=record.policy_version),
            recent_acts=sessions.recent_acts(record),
        )

    # The body is read here, and not by FastAPI, so that its limit holds.
    example = {"success": True, "score": 5, "note": "Booked at the first try."}
    body = {
        "required": True,
        "content": {
            "application/json": {"schema": Outcome.model_json_schema(), "example": example}
        },
    }

    @router.post(
        "/{session_id}/outcome",
        status_code=204,
        responses=errors(409, 413),
        openapi_extra={"requestBody": body},
    )
    async def post_outcome(session_id: _SessionId, request: Request) -> None:
        """Say how the dialogue ended, for the decision log. Post it before the session goes."""
        outcome = await read_model(request, Outcome, "Outcome")
        await sessions.note_outcome(unquote(session_id), outcome)

    @router.delete("/{session_id}", status_code=204)
    async def forget_session(session_id: _SessionId) -> None:
        """Forget a session. This is safe to repeat, and its unsettled calls are kept."""
        await sessions.forget(unquote(session_id))

    return router


def call_routes(store: Store, admission: Admission) -> APIRouter:
    router = APIRouter(tags=["sessions"], responses=errors(401, 422, 503))

    @router.get("/calls")
    async def list_calls(
        after: Annotated[
            str, Query(description="The last page's `next`.", pattern="^([2-7][0-9a-f])*$")
        ] = "",
        limit: Annotated[int, Query(description="At most 500 calls.", ge=1, le=500)] = 100,
    ) -> CallList:
        """The calls that have had no result, or only `unknown`. The oldest is first."""
        found = await admission.run(store.unsettled_calls(bytes.fromhex(after).decode(), limit + 1))
        shown = [replace(call, session_id=call.shown_session_id) for call in found[:limit]]
        calls = [UnsettledCall.model_validate(call, from_attributes=True) for call in shown]
        following = found[limit - 1].cursor.encode().hex() if len(found) > limit else None
        return CallList(calls=calls, next=following)

    return router


def loaded_routes(registry: Registry) -> APIRouter:
    router = APIRouter(tags=["loaded"], responses=errors(401))

    def find_domain(name: str) -> Domain:
        try:
            return registry.loaded.domains.require(name)
        except NextactError as unknown:
            raise NextactError("domain_not_found", unknown.detail, **unknown.fields) from None

    @router.get("/domains")
    async def list_domains() -> DomainList:
        """Each domain's number of rows, and its slots."""
        domains = registry.loaded.domains.values()
        return DomainList(domains=[DomainSummary(**domain.summary()) for domain in domains])

    @router.get("/domains/{name}", responses=errors(404, 422))
    async def read_domain(name: str) -> DomainDetail:
        """One domain's number of rows, its slots and their values."""
        return DomainDetail.of(find_domain(name))

    @router.get("/domains/{name}/rows", responses=errors(404, 422))
    async def search_rows(
        name: str,
        where: Annotated[
            tuple[str, ...],
            Query(
                description="As in `area=north` or `price<20`. Repeatable.", max_length=MAX_LISTED
            ),
        ] = (),
        order: Annotated[
            str | None, Query(description="`price`, or `-price` for the highest first.")
        ] = None,
        limit: Annotated[int, Query(description="At most 100 rows.", ge=0, le=100)] = 20,
        named: Annotated[str | None, Query(description="Only the rows of this name.")] = None,
    ) -> RowList:
        """How many rows match, and the first of them."""
        domain = find_domain(name)
        matches = domain.catalogue.matching(_wishes(domain, where))
        if named is not None:
            matches &= sum(1 << row for row in domain.catalogue.named(named))
        ordered = domain.catalogue.ordered(matches, _order(domain, order) if order else None)
        rows = [dict(domain.catalogue.rows[row]) for row in islice(ordered, limit)]
        return RowList(matches=matches.bit_count(), rows=rows)

    @router.get("/schema", responses=errors(422))
    async def read_schema(
        domains: Annotated[
            tuple[str, ...],
            Query(
                description="As in `restaurants,hotels`. Default: all but the text domains.",
                max_length=MAX_DOMAINS,
            ),
        ] = (),
    ) -> dict[str, Any]:
        """The JSON Schema of `heard`: what a language model should return for one utterance."""
        names = [name.strip() for each in domains for name in each.split(",") if name.strip()]
        return schema_of(registry.loaded.domains, names)

    @router.get("/policies")
    async def list_policies() -> PolicyList:
        """The names and versions that new sessions can have."""
        loaded = registry.loaded
        policies = [PolicyDetail(**summary) for summary in loaded.policy_summaries()]
        return PolicyList(default=loaded.default, split=dict(loaded.split), policies=policies)

    return router


def health_routes(store: Store, admission: Admission, metrics: Metrics) -> APIRouter:
    router = APIRouter(tags=["health"])

    @router.head("/healthz", include_in_schema=False)
    @router.get("/healthz")
    async def alive() -> Health:
        """Answers 200 while the process is alive. It takes `HEAD` too."""
        return Health(status="ok")

    @router.head("/readyz", include_in_schema=False)
    @router.get("/readyz", responses=errors(503))
    async def ready() -> Health:
        """Answers 200 while the store takes a write. It takes `HEAD` too."""
        await admission.run(store.ping(), "health")
        return Health(status="ok")

    @router.get("/metrics", response_class=PlainTextResponse)
    async def read_metrics() -> Response:
        """Prometheus metrics, added up over all workers of this service."""
        unsettled = None
        with suppress(TimeoutError, StoreUnavailableError):
            unsettled = await StoreDeadline().wait_for(store.count_unsettled_calls())
        return Response(metrics.exposition(unsettled), media_type=CONTENT_TYPE_LATEST)

    return router


def _wishes(domain: Domain, conditions: Sequence[str]) -> dict[str, Wish]:
    reader, items = ItemReader(Warnings()), list[Item]()
    for condition in conditions:
        name, op, value = (*_OPERATOR.split(condition, maxsplit=1), "=", "")[:3]
        slot = domain.find_slot(name)
        if slot is None or not slot.searchable:
            raise unknown_name("slot", name, domain.search_slots, "the search slots")
        items += reader.read(Item(slot.name, value, op), domain)
    return wishes_in(items)


def _order(domain: Domain, order: str) -> Order | None:
    name = order.removeprefix("-")
    if (slot := domain.find_slot(name)) is None:
        raise domain.unknown_slot(name)
    return read_order(slot, DIRECTIONS[name != order])


def errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": ErrorBody, "description": meanings(status)} for status in statuses}
