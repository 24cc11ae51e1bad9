"""The options and progress bar of a benchmark that is a sweep of jobs."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nextact.commands.common import progress_bar

if TYPE_CHECKING:
    from nextact.benchmarks.sweep import Job

Workers = Annotated[int | None, typer.Option(min=1, show_default="every core")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster.")]
Out = Annotated[
    Path, typer.Option(metavar="DIR", help="For the results. A rerun skips the runs found here.")
]


def sweep(
    jobs: Iterable["Job"], out: Path, versions: object, workers: int | None, ray: str | None
) -> dict[str, Any]:
    from nextact.benchmarks.sweep import run_jobs

    planned = list(jobs)
    with progress_bar() as bar:
        row = bar.add_task("Running", note="")
        finished = run_jobs(planned, out / "runs", versions, workers, ray)
        return dict(bar.track(finished, total=len(planned), task_id=row))
