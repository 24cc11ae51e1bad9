"""Putting the service together."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from fastapi import APIRouter, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from nextact.service.http.access import OPEN_PATHS, STATIC_PATH
from nextact.service.http.act import ActRoute
from nextact.service.http.failures import ANY_ROUTE_STATUSES, handle_failures
from nextact.service.http.gateway import Gateway
from nextact.service.http.imports import import_routes
from nextact.service.http.routes import (
    call_routes,
    errors,
    health_routes,
    loaded_routes,
    session_routes,
)
from nextact.service.log.decisions import DecisionLog
from nextact.service.metrics import Metrics
from nextact.service.readers import make_reader
from nextact.service.registry.loader import Loader, OnFailure
from nextact.service.registry.reloading import Registry
from nextact.service.sessions.admission import Admission
from nextact.service.sessions.call_copies import CallCopies
from nextact.service.sessions.calls import Calls
from nextact.service.sessions.deciding import TurnTaker
from nextact.service.sessions.redis_store import RedisStore
from nextact.service.sessions.sessions import Sessions
from nextact.service.sessions.stores import MemoryStore, Store
from nextact.service.settings import ServiceSettings, read_service_settings
from nextact.service.timezones import is_machine_on_utc

logger = logging.getLogger(__name__)


class _Service(FastAPI):
    needs_key: bool
    # Every request enters here, and only some go on to FastAPI.
    entrance: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scope["app"] = self
        await self.entrance(scope, receive, send)

    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        if self.needs_key:
            schemes = {"key": {"type": "http", "scheme": "bearer"}}
            document["components"]["securitySchemes"] = schemes
            for path in document["paths"].keys() - OPEN_PATHS:
                for operation in document["paths"][path].values():
                    operation["security"] = [{"key": []}]
        return document


def create_app(
    settings: ServiceSettings | None = None,
    more_routes: Sequence[Callable[[Registry], APIRouter]] = (),
    on_failure: OnFailure | None = None,
) -> FastAPI:
    """With no settings given, they come from the environment."""
    settings = settings or read_service_settings()
    metrics = Metrics()
    reader = make_reader(settings)
    loader = Loader(settings.domains, settings.builtin, settings.checkpoints, on_failure, reader)
    watched = settings.domains or settings.checkpoints
    registry = Registry(loader, settings.reload_seconds if watched else 0, metrics)
    store = _store(settings, metrics)
    log_path = settings.decision_log
    log = DecisionLog(log_path, metrics.log_losses.inc) if log_path else None
    copies = CallCopies(settings.folder_of_calls(), settings.call_seconds)
    calls = Calls(store, copies, registry, log)
    turns = TurnTaker(registry, reader, settings.max_pending, _timezone(settings, registry))
    admission = Admission(settings.max_pending, metrics)
    sessions = Sessions(store, calls, turns, admission, registry, metrics, log)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        # In the background, so that a store that is down does not hold up the start.
        tasks = [asyncio.create_task(each) for each in (registry.watch(), calls.watch())]
        yield
        for task in tasks:
            task.cancel()
        await sessions.close()

    app = _Service(
        title="nextact",
        summary="Post what the user seems to want, and get the next dialogue act.",
        version=version("nextact"),
        lifespan=lifespan,
        responses=errors(*ANY_ROUTE_STATUSES),
        docs_url=None,
        redoc_url=None,
    )
    app.needs_key = bool(settings.api_keys)
    app.entrance = _outer_layers(partial(FastAPI.__call__, app), settings, sessions, metrics)
    app.include_router(session_routes(sessions))
    app.include_router(call_routes(store, admission))
    app.include_router(loaded_routes(registry))
    app.include_router(health_routes(store, admission, metrics))
    app.include_router(import_routes(registry, settings))
    for routes in more_routes:
        app.include_router(routes(registry))
    add_pages(app)
    handle_failures(app)
    return app


def _outer_layers(
    app: ASGIApp, settings: ServiceSettings, sessions: Sessions, metrics: Metrics
) -> ASGIApp:
    app = Gateway(ActRoute(sessions, app), settings, metrics)
    if not settings.cors_origins:
        return app
    # Outermost, since a browser's preflight carries no key.
    return CORSMiddleware(
        app,
        allow_origins=settings.cors_origins,
        allow_methods=["GET", "POST", "DELETE"],
        allow_headers=["Authorization", "X-Request-ID"],
        expose_headers=["Retry-After", "X-Request-ID"],
    )


def _timezone(settings: ServiceSettings, registry: Registry) -> ZoneInfo | None:
    if settings.timezone:
        return ZoneInfo(settings.timezone)
    if is_machine_on_utc():
        zone = registry.loaded.timezone or "UTC"
        logger.info(
            '"Tonight" is read in %s. If your callers are elsewhere, give --timezone.', zone
        )
    return None


def _store(settings: ServiceSettings, metrics: Metrics) -> Store:
    lifetimes = settings.session_seconds, settings.call_seconds
    if settings.redis:
        return RedisStore(settings.redis, *lifetimes, settings.allow_eviction)
    return MemoryStore(*lifetimes, settings.max_sessions, metrics.evictions.inc)


_FOLDER = Path(__file__).parents[1] / "console"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def add_pages(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    async def console() -> FileResponse:
        return FileResponse(_FOLDER / "index.html", headers=_HEADERS)

    @app.get("/docs", include_in_schema=False)
    async def reference() -> FileResponse:
        return FileResponse(_FOLDER / "reference.html", headers=_HEADERS)

    app.mount(STATIC_PATH, StaticFiles(directory=_FOLDER))
