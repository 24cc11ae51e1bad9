"""`nextact benchmark serving`."""

from typing import Annotated, Any

import typer

from nextact.commands.common import AsJson, markdown_table, print_json, progress_bar

_STEPS = 4


def serving(
    seconds: Annotated[float, typer.Option(min=0.1, max=600, help="Of each round.")] = 5,
    rounds: Annotated[int, typer.Option(min=1, max=100)] = 3,
    sessions: Annotated[int, typer.Option(min=1, help="For the memory figure.")] = 100_000,
    reloads: Annotated[int, typer.Option(min=0, help="For the memory figure.")] = 50,
    as_json: AsJson = False,
) -> None:
    """One worker's /act beside a route that decides nothing. It starts its own redis-server."""
    from nextact.benchmarks.serving import measure_serving

    with progress_bar() as bar:
        row = bar.add_task("Measuring", total=_STEPS, note="")
        result = measure_serving(
            seconds, rounds, sessions, reloads, lambda step: bar.update(row, advance=1, note=step)
        )
    if as_json:
        print_json(result)
        return
    header = ["Input", "Load", "Requests a second", "CPU a request, µs", "CPU over the floor's"]
    rows = [[*header, "p50, ms", "p99, ms"], *map(_load_cells, result["loads"])]
    typer.echo(f"{markdown_table(rows)}\n\nThe floor's figures are in brackets.\n")
    typer.echo(markdown_table([["One worker", "Measured"], *_worker_rows(result)]))


def _load_cells(load: dict[str, Any]) -> list[str]:
    def pair(figure: str, form: str) -> str:
        return f"{load['act'][figure]:{form}} ({load['floor'][figure]:{form}})"

    return [
        f"`{load['input']}`",
        load["load"],
        pair("requests_per_second", ",.0f"),
        pair("cpu_us", ".0f"),
        f"{load['cpu_ratio']:.2f}",
        pair("p50_ms", ".1f"),
        pair("p99_ms", ".1f"),
    ]


def _worker_rows(result: dict[str, Any]) -> list[list[str]]:
    sizes, long, life = result["session_bytes"], result["long_session"], result["long_life"]
    lived = f"{life['reloads']} reloads and {life['sessions']:,} sessions"
    return [
        ["From launch to ready", f"{result['ready_seconds']:.2f} s"],
        ["Memory with Redis, after the loads above", f"{result['megabytes_with_redis']:.0f} MB"],
        [
            f"Memory without Redis, after {lived}",
            f"{life['megabytes']:.0f} MB, from {life['megabytes_at_start']:.0f}",
        ],
        ["A stored session", f"median {sizes['median']:,.0f} bytes, largest {sizes['largest']:,}"],
        ["A session of 1,000 turns, at its largest", f"{long['largest_bytes']:,} bytes"],
        [
            "A turn of it, in its first and last 50",
            f"{long['first_turns_ms']:.2f} and {long['last_turns_ms']:.2f} ms at the client",
        ],
    ]
