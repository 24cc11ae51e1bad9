"""The HTTP routes."""

from collections.abc import Mapping
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic_core import to_json

from nextact.dialogue.domain import Domains
from nextact.dialogue.errors import NextactError, unknown_name
from nextact.dialogue.policy import Policy
from nextact.models.policies import DEFAULT_POLICY
from nextact.service.request import EXAMPLE, MAX_BODY_BYTES, ActRequest, parse_request
from nextact.service.schemas import (
    ActReply,
    DomainDetail,
    DomainList,
    DomainSummary,
    ErrorBody,
    Health,
    PolicyInfo,
    PolicyList,
    SessionInfo,
)
from nextact.service.sessions import Sessions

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


def session_routes(sessions: Sessions) -> APIRouter:
    router = APIRouter(prefix="/sessions", tags=["sessions"], responses=_errors(422, 503))

    @router.post(
        "/{session_id}/act",
        response_model=ActReply,
        responses=_errors(404, 409, 413),
        openapi_extra=_ACT_BODY,
    )
    async def act(session_id: str, request: Request, explain: bool = False) -> Response:
        """Apply one turn and get the next act. The first request creates the session."""
        reply = await sessions.act(session_id, parse_request(await _body(request)), explain)
        return Response(to_json(reply), media_type="application/json")

    @router.get("/{session_id}", responses=_errors(404, 409))
    async def read_session(session_id: str) -> SessionInfo:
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
    async def forget_session(session_id: str) -> None:
        """Safe to repeat: a session that is not there is forgotten already."""
        await sessions.forget(session_id)

    return router


def loaded_routes(domains: Domains, policies: Mapping[str, Policy]) -> APIRouter:
    router = APIRouter(tags=["loaded"])

    @router.get("/domains")
    async def list_domains() -> DomainList:
        return DomainList(
            domains=[DomainSummary(**domain.summary()) for domain in domains.values()]
        )

    @router.get("/domains/{name}", responses=_errors(404, 422))
    async def read_domain(name: str) -> DomainDetail:
        domain = domains.find(name)
        if domain is None:
            unknown = unknown_name("domain", name, domains)
            raise NextactError("domain_not_found", unknown.detail, **unknown.fields)
        return DomainDetail.of(domain)

    @router.get("/policies")
    async def list_policies() -> PolicyList:
        loaded = [PolicyInfo(name=name, version=p.version) for name, p in policies.items()]
        return PolicyList(default=DEFAULT_POLICY, policies=loaded)

    return router


def health_routes(sessions: Sessions) -> APIRouter:
    router = APIRouter(tags=["health"])

    @router.get("/healthz")
    async def alive() -> Health:
        return Health(status="ok")

    @router.get("/readyz", responses=_errors(503))
    async def ready() -> Health:
        """The store answers. Domains and policies were loaded before the port was opened."""
        await sessions.check_store()
        return Health(status="ok")

    return router


async def _body(request: Request) -> bytes:
    body = bytearray()
    if int(request.headers.get("content-length", 0)) <= MAX_BODY_BYTES:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                break
        else:
            return bytes(body)
    raise NextactError("body_too_large", f"The body is over the limit of {MAX_BODY_BYTES} bytes.")


def _errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": ErrorBody} for status in statuses}
