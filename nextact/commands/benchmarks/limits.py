"""`nextact benchmark limits`."""

from itertools import groupby
from operator import itemgetter
from typing import Annotated, Any

import typer

from nextact.commands.common import AsJson, markdown_table, print_json
from nextact.dialogue.errors import NextactError


def limits(
    rows: Annotated[int, typer.Option(min=20_000, max=1_000_000)] = 50_000,
    repeats: Annotated[int, typer.Option(min=1, max=100, help="Of each request.")] = 5,
    as_json: AsJson = False,
) -> None:
    """A worker's CPU for requests just inside and beyond each limit, in ordinary turns."""
    from nextact.benchmarks.limits import MAX_TURNS, measure_limits

    result = measure_limits(rows, repeats)
    if as_json:
        print_json(result)
    else:
        probes = groupby(result["requests"], itemgetter("part", "request"))
        table = [[*names, *map(_cell, sizes)] for names, sizes in probes]
        header = ["Part", "Request", "Just inside", "Beyond", "Far beyond"]
        typer.echo(markdown_table([header, *table]))
        typer.echo(
            f"\nThe median of {repeats} tries, with the dearest in brackets. "
            f"An ordinary turn took {result['turn_microseconds']:.0f} µs, "
            f"and one on the large catalogue {result['catalogue_turn_microseconds']:.0f} µs."
        )
    if over := sum(each["turns"] > MAX_TURNS for each in result["requests"]):
        raise NextactError("benchmark_failed", f"{over} requests cost over {MAX_TURNS} turns.")


def _cell(request: dict[str, Any]) -> str:
    return f"{request['turns']:.1f} ({request['most_turns']:.1f})"
