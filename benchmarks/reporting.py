"""What a benchmark returns, and how it shows its tables and its progress."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")
Columns = Mapping[str, str | Callable[[Any], str]]
WRONG_BOOKINGS: Columns = {
    "Wrong bookings in 100": lambda row: f"{100 * row['wrong_bookings']:.1f}"
}


class Report(NamedTuple):
    figures: dict[str, Any]
    """What `--json` prints."""
    text: str
    """The same as Markdown, as it stands in docs/results.md."""
    failure: str | None = None
    """The promise that the figures break, if any. The command then exits with an error."""


def markdown(rows: Iterable[Sequence[str]]) -> str:
    """A Markdown table whose header is the first row."""
    header, *body = rows
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))


def table(rows: Iterable[Mapping[str, Any]], columns: Columns) -> str:
    """A Markdown table with a line for each row.

    Each heading has a template, or a function of the row: `{"Success": "{success:.1%}"}`.
    """
    cells = [each.format_map if isinstance(each, str) else each for each in columns.values()]
    return markdown([list(columns), *([cell(row) for cell in cells] for row in rows)])


def fact_table(subject: str, figures: Mapping[str, Any], lines: Mapping[str, str]) -> str:
    """A table of two columns. Each line is a pair of templates, which are filled from `figures`."""
    body = ([part.format_map(figures) for part in line] for line in lines.items())
    return markdown([[subject, "Measured"], *body])


def progress(steps: Iterable[T], total: int | None = None) -> Iterable[T]:
    """The same steps, with a progress bar on standard error while they are taken."""
    return track(steps, "Measuring", total, console=Console(stderr=True))
