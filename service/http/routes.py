"""The HTTP routes."""

from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST
from pydantic_core import to_json
from starlette.requests import ClientDisconnect

from nextact.dialogue.domain.catalogue import each_row
from nextact.dialogue.domain.domain import Domain
from nextact.dialogue.domain.wishes import DONTCARE
from nextact.dialogue.errors import NextactError, Warnings, unknown_name
from nextact.dialogue.respond.reply_types import PolicyInfo, Reply
from nextact.service.http.schemas import (
    DomainDetail,
    DomainList,
    DomainSummary,
    ErrorBody,
    Health,
    PolicyDetail,
    PolicyList,
    RowList,
    SessionInfo,
)
from nextact.service.metrics import Metrics
from nextact.service.registry.watching import Registry
from nextact.service.sessions.request import EXAMPLE, MAX_BODY_BYTES, ActRequest, parse_request
from nextact.service.sessions.sessions import SESSION_ID, Sessions

# The pattern is for the API reference. `Sessions` checks it, to give an error of its own.
_SessionId = Annotated[str, Path(json_schema_extra={"pattern": f"^{SESSION_ID.pattern}$"})]
# `/act` reads its own body, to stop at the size limit, so FastAPI has to be told its schema.
_ACT_BODY = {
    "requestBody": {
        "content": {
            "application/json": {
                "schema": {"$ref": f"#/components/schemas/{ActRequest.__name__}"},
                "example": EXAMPLE,
            }
        }
    }
}


async def answer_act(
    sessions: Sessions, session_id: str, request: Request, explain: bool = False
) -> Response:
    reply = await sessions.act(session_id, parse_request(await read_body(request)), explain)
    return Response(to_json(reply), media_type="application/json")


def session_routes(sessions: Sessions) -> APIRouter:
    router = APIRouter(prefix="/sessions", tags=["sessions"], responses=errors(401, 404, 422, 503))

    @router.post(
        "/{session_id}/act",
        response_model=Reply,
        responses=errors(409, 413),
        openapi_extra=_ACT_BODY,
    )
    async def act(session_id: _SessionId, request: Request, explain: bool = False) -> Response:
        """Apply one turn and get the next act. The first request creates the session."""
        return await answer_act(sessions, session_id, request, explain)

    @router.get("/{session_id}", responses=errors(409))
    async def read_session(session_id: _SessionId) -> SessionInfo:
        """How many turns were applied, the running option, and the recent acts."""
        record = await sessions.read(session_id)
        return SessionInfo(
            session_id=session_id,
            turns=record.state.turns,
            subtask=record.state.running,
            domains=list(record.state.subtasks),
            done=record.last_reply["done"],
            policy=PolicyInfo(name=record.policy, version=record.policy_version),
            recent_acts=record.recent,
        )

    @router.delete("/{session_id}", status_code=204)
    async def forget_session(session_id: _SessionId) -> None:
        """Safe to repeat: a session that is not there is forgotten already."""
        await sessions.forget(session_id)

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
        """The same of one domain, with its values."""
        return DomainDetail.of(find_domain(name))

    @router.get("/domains/{name}/rows", responses=errors(404, 422))
    async def search_rows(
        name: str,
        where: Annotated[tuple[str, ...], Query(description="`slot=value`, repeatable.")] = (),
        limit: Annotated[int, Query(ge=0, le=100)] = 20,
    ) -> RowList:
        """How many rows match, and the first of them."""
        domain = find_domain(name)
        matches = domain.catalogue.matching(dict(_wish(domain, each) for each in where))
        rows = [domain.catalogue.rows[row] for row in islice(each_row(matches), limit)]
        return RowList(matches=matches.bit_count(), rows=rows)

    @router.get("/policies")
    async def list_policies() -> PolicyList:
        """The names and versions that new sessions can have."""
        loaded = registry.loaded
        policies = [PolicyDetail(**summary) for summary in loaded.policy_summaries()]
        return PolicyList(default=loaded.default, split=dict(loaded.split), policies=policies)

    return router


def health_routes(sessions: Sessions, metrics: Metrics) -> APIRouter:
    router = APIRouter(tags=["health"])

    @router.get("/healthz")
    async def alive() -> Health:
        """The process answers."""
        return Health(status="ok")

    @router.get("/readyz", responses=errors(503))
    async def ready() -> Health:
        """The store answers. Domains and policies passed a trial before the port was opened."""
        await sessions.check_store()
        return Health(status="ok")

    @router.get("/metrics", response_class=PlainTextResponse)
    async def read_metrics() -> Response:
        """For Prometheus, over all workers of this process."""
        return Response(metrics.exposition(), media_type=CONTENT_TYPE_LATEST)

    return router


def _wish(domain: Domain, condition: str) -> tuple[str, str]:
    name, _, value = condition.partition("=")
    slot = domain.find_slot(name)
    if slot is None or not slot.searchable:
        raise unknown_name("slot", name, domain.search_slots, "the search slots")
    return slot.name, domain.read_value(slot, value, Warnings()) or DONTCARE


async def read_body(request: Request) -> bytes:
    body = bytearray()
    if int(request.headers.get("content-length", 0)) <= MAX_BODY_BYTES:
        while len(body) <= MAX_BODY_BYTES:
            message = await request.receive()
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            body += message.get("body", b"")
            if not message.get("more_body") and len(body) <= MAX_BODY_BYTES:
                return bytes(body)
    raise NextactError("body_too_large", f"The body is over the limit of {MAX_BODY_BYTES} bytes.")


def errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": ErrorBody} for status in statuses}
