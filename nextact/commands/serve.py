"""`nextact serve`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from nextact.commands.common import DomainFolders, KeepBuiltin


def serve(
    host: Annotated[str | None, typer.Option(show_default="127.0.0.1")] = None,
    port: Annotated[int | None, typer.Option(show_default="8000")] = None,
    workers: Annotated[
        int | None, typer.Option(help="More than one needs --redis.", show_default="1")
    ] = None,
    redis: Annotated[
        str | None, typer.Option(metavar="URL", help="Keep sessions in Redis, not in memory.")
    ] = None,
    domains: DomainFolders = None,
    builtin: KeepBuiltin = False,
    checkpoints: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Serve each folder in it as the policy of that name."),
    ] = None,
    session_seconds: Annotated[
        int | None, typer.Option(help="How long an idle session is kept.", show_default="1800")
    ] = None,
) -> None:
    """Run the HTTP service. Each option is also a variable, such as NEXTACT_PORT."""
    import uvicorn

    from nextact.service.app import create_app
    from nextact.service.settings import read_service_settings

    settings = read_service_settings(
        host=host,
        port=port,
        workers=workers,
        redis=redis,
        domains=domains or None,
        builtin=builtin or None,
        checkpoints=checkpoints,
        session_seconds=session_seconds,
    )
    # Built here even for several workers, so that a bad file gives one message, not one each.
    app = create_app(settings)
    if settings.workers > 1:
        os.environ.update(settings.as_environment())
    uvicorn.run(
        f"{create_app.__module__}:{create_app.__name__}" if settings.workers > 1 else lambda: app,
        factory=True,
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        access_log=False,
    )
