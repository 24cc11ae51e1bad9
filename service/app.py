"""Putting the service together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI

from nextact.dialogue.loading import load_domains
from nextact.models.policies import load_policies
from nextact.service.failures import handle_failures
from nextact.service.request import ActRequest
from nextact.service.routes import health_routes, loaded_routes, session_routes
from nextact.service.sessions import Sessions
from nextact.service.settings import ServiceSettings, read_service_settings
from nextact.service.stores import MemoryStore, RedisStore, Store


class _Service(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        schema = ActRequest.model_json_schema(ref_template="#/components/schemas/{model}")
        document["components"]["schemas"] |= schema.pop("$defs") | {ActRequest.__name__: schema}
        return document


def create_app(settings: ServiceSettings | None = None) -> FastAPI:
    """With no settings given, they come from the environment."""
    settings = settings or read_service_settings()
    domains = load_domains(settings.domains, settings.builtin)
    policies = load_policies(settings.checkpoints)
    seconds = settings.session_seconds
    store: Store = RedisStore(settings.redis, seconds) if settings.redis else MemoryStore(seconds)
    sessions = Sessions(store, domains, policies)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await store.close()

    app = _Service(
        title="nextact",
        summary="Post what the user seems to want, and get the next dialogue act.",
        version=version("nextact"),
        lifespan=lifespan,
        redoc_url=None,
    )
    app.include_router(session_routes(sessions))
    app.include_router(loaded_routes(domains, policies))
    app.include_router(health_routes(sessions))
    handle_failures(app)
    return app
