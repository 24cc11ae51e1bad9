"""Reading a request's body, no further than its limit."""

from typing import TypeVar

from pydantic import BaseModel
from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope

from nextact.dialogue.errors import NextactError
from nextact.dialogue.files import validating
from nextact.service.sessions.limits import MAX_BODY_BYTES

_Model = TypeVar("_Model", bound=BaseModel)


async def read_body(scope: Scope, receive: Receive, limit: int = MAX_BODY_BYTES) -> bytes:
    body = bytearray()
    if int(dict(scope["headers"]).get(b"content-length", 0)) <= limit:
        while len(body) <= limit:
            message = await receive()
            if message["type"] == "http.disconnect":
                raise ClientDisconnect
            body += message.get("body", b"")
            if not message.get("more_body") and len(body) <= limit:
                return bytes(body)
    raise NextactError("body_too_large", f"The body is larger than {limit >> 20} MiB.")


async def read_model(request: Request, model: type[_Model], name: str) -> _Model:
    """In place of FastAPI's own reading, which has no limit. An error begins with `name`."""
    with validating(name, "invalid_request"):
        return model.model_validate_json(await read_body(request.scope, request.receive))
