"""Running the service's processes, with the console's simulated user mounted."""

import ipaddress
import logging
import os
import socket
import sys
from tempfile import TemporaryDirectory

from fastapi import FastAPI

from nextact.dialogue.errors import NextactError
from nextact.dialogue.garbage import collect_rarely
from nextact.service.http.app import create_app
from nextact.service.http.server import run_server
from nextact.service.logs import log_as_json
from nextact.service.metrics import SHARED_FOLDER_VARIABLE
from nextact.service.registry.loader import OnFailure
from nextact.service.registry.watching import log_failure
from nextact.service.settings import ServiceSettings, read_service_settings
from nextact.simulation import simulation_routes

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
        return run_server(lambda: app, settings)
    with TemporaryDirectory(prefix="nextact-metrics-") as folder:
        os.environ.update(settings.as_environment(), **{SHARED_FOLDER_VARIABLE: folder})
        return run_server(f"{__name__}:{worker_app.__name__}", settings)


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
