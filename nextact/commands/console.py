"""`nextact console`."""

from pathlib import Path
from typing import Annotated

import typer

from nextact.options import DomainFolders


def console(
    domains: DomainFolders = None,
    backend: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE.py",
            exists=True,
            dir_okay=False,
            help="Run this file, and give the console's calls to its `backend`.",
            show_default="a demonstration",
        ),
    ] = None,
    port: Annotated[
        int | None, typer.Option(help="The port to listen on.", show_default="8000")
    ] = None,
) -> None:
    """Try your domains and your backend in a browser, on this machine only.

    It is `nextact serve` with one worker on 127.0.0.1, and takes the same variables.
    """
    from nextact.console_backend import BackendFile
    from nextact.service.settings import read_service_settings
    from nextact.serving import run_service

    # Whoever can open the page can send the backend any call, so no variable may widen this.
    alone = {"host": "127.0.0.1", "workers": 1, "allowed_hosts": [], "cors_origins": []}
    settings = read_service_settings(domains=domains or None, port=port, **alone)
    run_service(settings, BackendFile(backend) if backend else None)
