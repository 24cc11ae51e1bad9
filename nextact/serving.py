"""Running the service's processes, with the console's simulated user mounted."""

import ipaddress
import logging
import os
import socket
import sys
from collections.abc import Callable
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from fastapi import FastAPI

from nextact.dialogue.errors import NextactError
from nextact.dialogue.garbage import collect_rarely
from nextact.service.app import create_app
from nextact.service.floor import floor_app
from nextact.service.loader import OnFailure
from nextact.service.logs import log_as_json
from nextact.service.metrics import SHARED_FOLDER_VARIABLE
from nextact.service.registry import log_failure
from nextact.service.settings import ServiceSettings, read_service_settings
from nextact.simulation import simulation_routes

# Longer than proxies and clients keep an idle connection, so that they close it first.
_KEEP_ALIVE_SECONDS = 75
_DRAIN_SECONDS = 8

logger = logging.getLogger(__name__)


def worker_app() -> FastAPI:
    """For one of several workers. It may be a replacement, started after a bad file came."""
    return _prepared_app(read_service_settings(), log_failure)


def _prepared_app(settings: ServiceSettings, on_failure: OnFailure | None = None) -> FastAPI:
    log_as_json(settings.log_level)
    app = create_app(settings, [simulation_routes], on_failure)
    collect_rarely()
    return app


def run_service(settings: ServiceSettings) -> None:
    # Built here even for several workers, so that a bad file gives one message, not one each.
    app = _prepared_app(settings)
    if not _claim_address(settings.host, settings.port) and not settings.api_keys:
        logger.warning("Anyone who can reach %s can use this. Set NEXTACT_API_KEYS.", settings.host)
    logger.info("Sessions are kept in %s.", "Redis" if settings.redis else "memory")
    if sys.stdout.isatty():
        sys.stdout.write(f"The console is at http://{settings.host}:{settings.port}\n")
    if settings.workers == 1:
        return _run_server(lambda: app, settings)
    with TemporaryDirectory(prefix="nextact-metrics-") as folder:
        os.environ.update(settings.as_environment(), **{SHARED_FOLDER_VARIABLE: folder})
        return _run_server(f"{__name__}:{worker_app.__name__}", settings)


def run_floor() -> None:
    """For `nextact benchmark serving`: the floor, run exactly as a worker is."""
    settings = read_service_settings()
    app = floor_app(settings.redis or "")
    collect_rarely()
    _run_server(lambda: app, settings)


def _run_server(factory: str | Callable[[], Any], settings: ServiceSettings) -> None:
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


def _claim_address(host: str, port: int) -> bool:
    """Refuse an address that cannot be had, and say whether it is a loopback one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as probe:
            return ipaddress.ip_address(probe.getsockname()[0]).is_loopback
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        detail = f"Cannot listen on {host}:{port}: {cause}. Choose another --host or --port."
        raise NextactError("address_unavailable", detail) from error
