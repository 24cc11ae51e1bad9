"""`nextact benchmark`."""

import typer

from nextact.commands.benchmarks import (
    bookings,
    calibration,
    costs,
    generalist,
    language,
    limits,
    logs,
    multiwoz,
    papers,
    serving,
    text_baselines,
)

app = typer.Typer(help="Reproduce a table of results.", no_args_is_help=True)
for command in (
    papers.comnet,
    papers.transfer,
    papers.hierarchy,
    papers.embedding,
    text_baselines.text_baselines,
    generalist.generalist,
    generalist.wishes,
    multiwoz.multiwoz,
    language.language,
    calibration.simulator,
    costs.speed,
    costs.scale,
    serving.serving,
    bookings.bookings,
    limits.limits,
    logs.logs,
):
    app.command()(command)
