"""`nextact benchmark bookings`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from nextact.commands.benchmarks.sweeping import Out, sweep
from nextact.commands.common import AsJson, markdown_table, print_json
from nextact.dialogue.errors import NextactError


def bookings(
    bookings: Annotated[int, typer.Option(min=0, max=1_000_000)] = 10_000,
    round_size: Annotated[
        int, typer.Option(min=50, help="Bookings in a round, which has one freeze and one kill.")
    ] = 500,
    cost_rounds: Annotated[int, typer.Option(min=1, max=1000, help="For the CPU figure.")] = 15,
    out: Out = Path("benchmarks/bookings"),
    as_json: AsJson = False,
) -> None:
    """Book while replicas are frozen and killed, and time a booking. It starts its own Redis."""
    from nextact.benchmarks.booking_costs import measure_costs
    from nextact.benchmarks.exactly_once import rounds, tally
    from nextact.benchmarks.sweep import source_digest

    versions = source_digest("service", "client")
    result: dict[str, Any] = tally(
        sweep(rounds(bookings, round_size), out, versions, 1, None).values()
    )
    result |= measure_costs(cost_rounds)
    if as_json:
        print_json(result)
    else:
        typer.echo(markdown_table([["Bookings", "Measured"], *_rows(result)]))
    if result["never"] or result["more_than_once"] or result["misinformed"]:
        raise NextactError("benchmark_failed", "Not every booking was made, and told, just once.")


def _rows(result: dict[str, Any]) -> list[list[str]]:
    cells = {
        "Made exactly once": "{once:,} of {bookings:,}",
        "Never made; made more than once": "{never}; {more_than_once}",
        "Callers who were not told their own reference": "{misinformed}",
        "Calls that the backend got, with repeats of an id": "{calls:,}",
        "Freezes; kills; tries that failed": "{rounds}; {rounds}; {failed_tries:,}",
        "CPU of a booking's turn; of a search's": "{booking_turn_us:.0f}; {search_turn_us:.0f} µs",
        "Their ratio": "{ratio:.2f}, from {ratio_range[0]:.2f} to {ratio_range[1]:.2f} by round",
        "A stored session with four booked subtasks": (
            "{session_bytes:,} bytes, or {session_bytes_uncompressed:,} uncompressed"
        ),
    }
    return [[title, cell.format(**result)] for title, cell in cells.items()]
