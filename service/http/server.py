"""The HTTP server that runs an application."""

from collections.abc import Callable
from typing import Any

import uvicorn

from nextact.service.settings import ServiceSettings

# Longer than proxies and clients keep an idle connection, so that they close it first.
_KEEP_ALIVE_SECONDS = 75
_DRAIN_SECONDS = 8


def run_server(factory: str | Callable[[], Any], settings: ServiceSettings) -> None:
    uvicorn.run(
        factory,
        factory=True,
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        log_config=None,
        access_log=False,
        ws="none",
        proxy_headers=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
