"""A plain `POST /act` goes straight to its handler, since FastAPI's layers cost a fifth more."""

import re
from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from nextact.service.http.failures import EXPECTED, failure_for

ACT_PATH = "/sessions/{session_id}/act"
_ACT = re.compile(ACT_PATH.format(session_id="([^/]+)"))

ActHandler = Callable[[str, Request], Awaitable[Response]]


class Shortcut:
    def __init__(self, app: ASGIApp, act: ActHandler) -> None:
        self._app = app
        self._act = act
        self._route = Route(ACT_PATH, act)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        plain_post = scope.get("method") == "POST" and not scope["query_string"]
        if not (found := plain_post and _ACT.fullmatch(scope["path"])):
            return await self._app(scope, receive, send)
        scope["route"] = self._route
        try:
            response = await self._act(found[1], Request(scope, receive))
        except EXPECTED as error:
            response = failure_for(error)
        return await response(scope, receive, send)
