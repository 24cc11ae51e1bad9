"""A load test's outcome as lines of text, and as one HTML page that needs nothing else."""

import math
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from nextact.simulator.load.run import Outcome

_WIDTH, _HEIGHT, _LEFT, _BELOW = 760, 180, 60, 24
_COLOURS = ("#0f766e", "#b45309", "#be123c")
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 840px; margin: 2rem auto; padding: 0 1rem }
th { text-align: left; padding-right: 2rem; font-weight: 600; vertical-align: top }
h2 { font-size: 1rem; margin: 1.8rem 0 0.4rem } h2 span { font-weight: 400; margin-left: 1rem }
svg { width: 100%; overflow: visible } text { font-size: 12px; fill: #555 }
"""

Series = Mapping[str, Sequence[float | None]]


def summary_lines(summary: Mapping[str, Any]) -> dict[str, str]:
    pace = f"at {summary['rate']:g} turns a second" if summary["rate"] else "at full speed"
    latency = ", ".join(f"{k} {ms:.1f} ms" for k, ms in summary["latency_ms"].items() if ms)
    success = "none ended" if summary["success"] is None else f"{summary['success']:.1%} succeeded"
    cut = ", interrupted" if summary["interrupted"] else ""
    return {
        "load": f"{summary['concurrency']} users {pace} for {summary['seconds']:.1f} s{cut}",
        "requests": f"{summary['requests']:,}, {summary['requests_per_second']:,.0f} a second",
        "latency": latency or "nothing was answered",
        "errors": _by_kind(summary["errors_by_kind"]),
        "failed tries": _by_kind(summary["failed_tries_by_kind"]),
        "dialogues": f"{summary['dialogues']:,}, {success}",
    }


def _by_kind(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {kind}" for kind, count in sorted(counts.items())) or "none"


def html_report(outcome: Outcome, title: str) -> str:
    length = outcome.plan.step_seconds
    every_step = [outcome.steps[step] for step in range(max([0, *outcome.steps]) + 1)]
    # The last step is cut short, so its rates would mislead. But it holds the turns that were
    # never sent or answered, so failures are counts, and include it.
    steps = every_step[:-1] or every_step
    charts: dict[str, Series] = {
        "Turns a second": {"answered": [step.replies / length for step in steps]},
        "Latency in ms": {f"p{p}": [step.percentile_ms(p) for step in steps] for p in (50, 95, 99)},
        f"Failures in each {length:.3g} s": {
            "failed tries": [step.failed_tries.total() for step in every_step],
            "errors": [step.errors.total() for step in every_step],
        },
        "Dialogue success in %": {
            "ended": [100 * s.successes / s.dialogues if s.dialogues else None for s in steps]
        },
    }
    rows = "".join(
        f"<tr><th>{name}</th><td>{escape(text)}</td></tr>"
        for name, text in summary_lines(outcome.summary()).items()
    )
    plots = "".join(_chart(name, series, length) for name, series in charts.items())
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
        f"<style>{_STYLE}</style><h1>{escape(title)}</h1><table>{rows}</table>{plots}</html>\n"
    )


def _chart(title: str, series: Series, step_seconds: float) -> str:
    steps = max(map(len, series.values()))
    top = _round_up(max((v for values in series.values() for v in values if v), default=1))
    marks, legend = [], []
    for share in (0, 0.5, 1):
        x, y = _LEFT + share * _WIDTH, (1 - share) * _HEIGHT
        marks += [
            f'<path d="M{_LEFT} {y}h{_WIDTH}" stroke="#ddd"/>',
            f'<text x="{_LEFT - 8}" y="{y + 4}" text-anchor="end">{share * top:,g}</text>',
            f'<text x="{x}" y="{_HEIGHT + 18}" text-anchor="middle">'
            f"{share * steps * step_seconds:.3g} s</text>",
        ]
    for (name, values), colour in zip(series.items(), _COLOURS, strict=False):
        points = " ".join(
            f"{_LEFT + (step + 0.5) / steps * _WIDTH:.1f},{(1 - value / top) * _HEIGHT:.1f}"
            for step, value in enumerate(values)
            if value is not None
        )
        marks.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>'
        )
        legend.append(f'<span style="color:{colour}">{name}</span>')
    box = f"0 0 {_LEFT + _WIDTH + 20} {_HEIGHT + _BELOW}"
    svg = f'<svg viewBox="{box}" role="img" aria-label="{title}">{"".join(marks)}</svg>'
    return f"<h2>{title}{''.join(legend)}</h2>{svg}"


def _round_up(number: float) -> float:
    unit = 10.0 ** math.floor(math.log10(number))
    return math.ceil(number / unit) * unit
