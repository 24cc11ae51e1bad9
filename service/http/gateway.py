"""What every request passes: it gets an id, shows its key, and is timed and logged."""

import hashlib
import hmac
import logging
import re
import time
from collections.abc import Sequence
from random import getrandbits

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nextact.service.http.failures import SESSIONS_PATH, failure, failure_for
from nextact.service.logs import Trace, current_trace
from nextact.service.metrics import Metrics

OPEN_PATHS = frozenset({"/healthz", "/readyz", "/", "/docs", "/openapi.json", "/favicon.ico"})
STATIC_PATH = "/static"
MAX_URL_BYTES = 4096
MAX_PARAMETERS = 50
_RAW_SESSIONS_PATH = SESSIONS_PATH.encode()
_REQUEST_ID = re.compile(rb"[\w.:+=/-]{1,128}")

logger = logging.getLogger(__name__)


class Gateway:
    def __init__(self, app: ASGIApp, keys: Sequence[str], metrics: Metrics) -> None:
        self._app = app
        self._key_digests = [hashlib.sha256(key.encode()).digest() for key in keys]
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), 0
        headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id", b"")
        if not _REQUEST_ID.fullmatch(request_id):
            request_id = b"%016x" % getrandbits(64)
        trace = Trace(request_id.decode())
        token = current_trace.set(trace)
        if scope["raw_path"].startswith(_RAW_SESSIONS_PATH):
            # Routed as it was sent, so that %2F stays inside the id.
            scope["path"] = scope["raw_path"].decode("latin-1")

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id)]
            await send(message)

        try:
            refusal = self._refusal(scope, headers.get(b"authorization", b""))
            await (refusal or self._app)(scope, receive, send_with_id)
        except Exception as error:
            logger.exception("A request failed.")
            if not status:
                await failure_for(error)(scope, receive, send_with_id)
        finally:
            self._record(scope, status, trace, time.perf_counter() - started)
            current_trace.reset(token)
        return None

    def _refusal(self, scope: Scope, authorization: bytes) -> ASGIApp | None:
        query = scope["query_string"]
        if (
            len(scope["raw_path"]) + len(query) > MAX_URL_BYTES
            or query.count(b"&") >= MAX_PARAMETERS
        ):
            detail = f"A URL has at most {MAX_URL_BYTES} bytes and {MAX_PARAMETERS} parameters."
            return failure(414, "url_too_long", detail)
        return None if self._admits(scope["path"], authorization) else _unauthorized()

    def _admits(self, path: str, authorization: bytes) -> bool:
        if not self._key_digests or path in OPEN_PATHS or path.startswith(f"{STATIC_PATH}/"):
            return True
        scheme, _, key = authorization.partition(b" ")
        # Digests have one length, and every key is tried, so the time taken tells nothing.
        digest = hashlib.sha256(key.strip()).digest()
        matches = sum(hmac.compare_digest(digest, known) for known in self._key_digests)
        return scheme.lower() == b"bearer" and matches > 0

    def _record(self, scope: Scope, status: int, trace: Trace, seconds: float) -> None:
        # The route's pattern: the path itself may hold a phone number.
        route = getattr(scope.get("route"), "path", "other")
        self._metrics.latency(route, status, trace.policy).observe(seconds)
        level = logging.INFO if status >= 400 else logging.DEBUG
        if logger.isEnabledFor(level):
            fields = {"method": scope["method"], "route": route, "status": status}
            fields |= {"code": trace.code, "policy": trace.policy, "ms": round(1000 * seconds, 2)}
            logger.log(level, "request", extra={"fields": fields})


def _unauthorized() -> ASGIApp:
    detail = "This service needs one of its keys, in the header `Authorization: Bearer KEY`."
    return failure(401, "unauthorized", detail, {"WWW-Authenticate": "Bearer"})
