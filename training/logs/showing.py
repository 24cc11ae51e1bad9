"""A report as tables, for the terminal, and as one page that needs nothing else."""

from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple

from nextact.training.logs.report import OUTCOMES, Row

_INFERRED = (
    "Success and failure were posted, and the rest are inferred. Completed is a booking made. "
    "Found is a caller who left with a row or an answer, and abandoned is one who left without. "
    "Unmet is one who asked for the cheapest or the like, and was given no such row. Unchecked is "
    "one who was, but may have been misheard. It and unknown are neither success nor failure."
)
_BLIND_SPOT = (
    "An inferred success cannot show a mistake that the caller let pass, so it may run a few "
    "points high, and its interval allows only for chance."
)
_PLOTTED = 12


class Section(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


def summary_of(report: Row) -> str:
    text = (
        f"{report['dialogues']:,} dialogues and {report['turns']:,} turns, from {report['since']} "
        f"to {report['until']}. {report['inferred']:,} outcomes are inferred."
    )
    if visits := report["console_dialogues"]:
        text += f" The console's own dialogues ({visits:,}) are left out."
    unread = report["unreadable_lines"]
    return f"{text} {unread:,} lines could not be read." if unread else text


def sections_of(report: Row) -> Iterator[Section]:
    figures = ("dialogues", "success (95%)", "posted only", "turns (95%)", "hand-offs")
    policies = report["policies"]
    yield Section(
        "By policy",
        ("policy", *figures, f"against {policies[0]['policy']} (95%)"),
        [(_policy(row), *_figures(row), _difference(row)) for row in policies],
        "A difference is a fair test only if a split assigned the policies, over the same days."
        + f" {_BLIND_SPOT}" * bool(report["inferred"]),
    )
    yield Section(
        "Outcomes",
        ("policy", *OUTCOMES),
        [(_policy(row), *[f"{n:,}" for n in row["outcomes"].values()]) for row in policies],
        _INFERRED,
    )
    yield Section(
        "By domain",
        ("domain", "policy", *figures),
        [(row["domain"], _policy(row), *_figures(row)) for row in report["domains"]],
        "A dialogue counts in each domain that it touched.",
    )
    for title, part, columns in (
        ("Where callers leave", "left", ("domain", "after", "outcome", "reason")),
        ("Wishes that matched nothing", "no_match", ("domain", "wishes")),
        ("Unknown values", "unknown_values", ("domain", "slot", "value", "advice", "synonym")),
        ("Unknown words", "unknown_words", ("word", "example", "domain", "advice", "synonym")),
    ):
        rows = [(f"{r['dialogues']:,}", *[r[c] or "" for c in columns]) for r in report[part]]
        yield Section(title, ("dialogues", *columns), rows)
    named = ("session_id", "dialogue", "time", "policy", "domain", "reason")
    rows = [tuple(row[name] or "" for name in named) for row in report["handed_off"]]
    is_cut = len(rows) < report["handoffs"]
    yield Section("Hand-offs", named, rows, "--json and --html list them all." * is_cut)
    for each in report["worst"]:
        verdict = f"{each['outcome']}{', inferred' * each['inferred']}"
        yield Section(
            f"Among the worst: {each['session_id']} ({each['policy']}, {verdict})",
            ("turn", "user", "system"),
            [(str(row["turn"]), row["user"] or "", row["system"]) for row in each["transcript"]],
            each["note"] or "",
        )


def _policy(row: Row) -> str:
    return f"{row['policy']} ({row['version']})"


def _figures(row: Row) -> tuple[str, ...]:
    success, posted = "not known", row["posted_success"]
    if row["success"] is not None:
        success = "{:.1%} ({:.1%} to {:.1%})".format(row["success"], *row["success_interval"])
    fewest, most = row["mean_turns_interval"]
    return (
        f"{row['dialogues']:,}",
        success,
        "" if posted is None else f"{posted:.1%} of {row['dialogues'] - row['inferred']:,}",
        f"{row['mean_turns']:.1f} ({fewest:.1f} to {most:.1f})",
        f"{row['handoffs']:,}",
    )


def _difference(row: Row) -> str:
    if row["difference"] is None:
        return ""
    low, high = row["difference_interval"]
    return f"{row['difference']:+.1%} ({low:+.1%} to {high:+.1%})"


def page_of(report: Row) -> str:
    """Every text passes through `escape`, and the page's own policy forbids any script."""
    scored = [row for row in report["policies"] if row["success"] is not None]
    plots = {
        "By policy": _intervals(scored[:_PLOTTED]),
        "Outcomes": _lengths(report["lengths"]),
        "Where callers leave": _bars(report["left"][:_PLOTTED]),
    }
    body = "\n".join(_section(each, plots.get(each.title, "")) for each in sections_of(report))
    frame = Template(files(__package__).joinpath("page.html").read_text(encoding="utf-8"))
    return frame.substitute(summary=escape(summary_of(report)), body=body)


def _section(section: Section, plot: str) -> str:
    def cells(tag: str, texts: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in texts)}</tr>"

    rows = "\n".join([cells("th", section.header), *[cells("td", row) for row in section.rows]])
    table = _scrolling(f"<table>{rows}</table>", section.title) if section.rows else "<p>None.</p>"
    return f"<h2>{escape(section.title)}</h2>{plot}{table}<p class=note>{escape(section.note)}</p>"


def _scrolling(content: str, name: str) -> str:
    """On a narrow screen it scrolls sideways by itself, under the arrow keys too."""
    return f'<div class=wide role=group tabindex=0 aria-label="{escape(name)}">{content}</div>'


def _svg(caption: str, height: float, shapes: Sequence[str]) -> str:
    opening = f'<svg viewBox="0 0 800 {height}" role="img" aria-label="{caption}">'
    plot = _scrolling(f"{opening}{''.join(shapes)}</svg>", caption)
    return f"<figure>{plot}<figcaption>{caption}</figcaption></figure>"


def _text(x: float, y: float, text: Any, anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(str(text)[:40])}</text>'


def _box(x: float, y: float, width: float, height: float, kind: str) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f'<rect {place} class="{kind}"/>'


def _intervals(policies: Sequence[Row]) -> str:
    if not policies:
        return ""
    lowest = min(int(10 * row["success_interval"][0]) / 10 for row in policies)
    bottom = 26 * len(policies) + 8

    def place(share: float) -> float:
        return 260 + 500 * (share - lowest) / (1 - lowest)

    shapes = []
    for share in (lowest + (1 - lowest) * step / 5 for step in range(6)):
        shapes += [_box(place(share), 0, 1, bottom, "grid")]
        shapes += [_text(place(share), bottom + 16, f"{share:.0%}", "middle")]
    for number, row in enumerate(policies):
        y, (low, high) = 26 * number + 16, map(place, row["success_interval"])
        shapes += [_text(245, y + 4, _policy(row), "end"), _box(low, y - 2, high - low, 4, "good")]
        shapes += [_box(place(row["success"]) - 2, y - 8, 4, 16, "good")]
    return _svg("Success, with 95% intervals", bottom + 24, shapes)


def _lengths(lengths: Sequence[Row]) -> str:
    most = max(row["succeeded"] + row["failed"] for row in lengths) or 1
    step = 730 / max(lengths[-1]["turns"], 10)
    shapes = [_text(55, 16, f"{most:,}", "end"), _box(60, 10, 730, 1, "grid")]
    for row in lengths:
        x = 60 + step * (row["turns"] - 1)
        bad, good = 140 * row["failed"] / most, 140 * row["succeeded"] / most
        shapes += [_box(x, 150 - bad, step - 2, bad, "bad")]
        shapes += [_box(x, 150 - bad - good, step - 2, good, "good")]
        shapes += [_text(x + step / 2 - 1, 166, row["turns"], "middle")]
    return _svg(
        "Dialogues by their turns, up to 40: successes in blue, failures in orange", 172, shapes
    )


def _bars(left: Sequence[Row]) -> str:
    shapes = []
    for number, row in enumerate(left):
        y, width = 22 * number, 400 * row["dialogues"] / left[0]["dialogues"]
        label = " ".join(filter(None, (row["domain"], row["after"]))) or "at once"
        shapes += [_text(290, y + 14, f"{label}: {row['outcome']}", "end")]
        shapes += [_box(300, y + 2, width, 16, "bad"), _text(306 + width, y + 14, row["dialogues"])]
    return _svg("The last act before a call failed", 22 * len(left), shapes) if left else ""
