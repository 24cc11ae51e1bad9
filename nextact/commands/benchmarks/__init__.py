"""`nextact benchmark`."""

import typer

from nextact.commands.benchmarks import calibration, costs, generalist, papers, serving

app = typer.Typer(help="Reproduce a table of results.", no_args_is_help=True)
for command in (
    papers.comnet,
    papers.transfer,
    papers.embedding,
    generalist.generalist,
    calibration.simulator,
    costs.speed,
    costs.scale,
    serving.serving,
):
    app.command()(command)
