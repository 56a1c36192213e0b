"""The report as a page, with its charts and every trace."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agent.result import result_of
from agent.trace.text import event_lines
from evaluation.reporting.tables import report_tables
from evaluation.store import StoredAnswer
from tcrag_core.output.pages import render

_TRACE_WIDTH = 2000


@dataclass(frozen=True)
class Series:
    name: str
    points: list[tuple[float, float]]  # both from 0 to 1
    interval: tuple[float, float] | None = None  # of the height of a single point


@dataclass(frozen=True)
class Chart:
    title: str
    across: str
    up: str
    widest: float  # the value at the right edge
    series: list[Series]


def render_page(report: Mapping[str, Any], rows: Mapping[str, Sequence[StoredAnswer]]) -> str:
    return render(
        Path(__file__).with_name("report.html"),
        report=report,
        tables=report_tables(report),
        charts=[chart for chart in (_cost_chart(report), _risk_chart(report)) if chart.series],
        questions=zip(*rows.values(), strict=True),
        trace=_trace,
    )


def _cost_chart(report: Mapping[str, Any]) -> Chart:
    methods = report["methods"]
    widest = 20 * (max(entry["cost"]["tokens"] for entry in methods.values()) // 20 + 1)
    series = [
        Series(name, [(e["cost"]["tokens"] / widest, e["metrics"]["f1"])], e["intervals"]["f1"])
        for name, e in methods.items()
    ]
    return Chart("Accuracy against tokens", "Tokens written a question", "F1, %", widest, series)


def _risk_chart(report: Mapping[str, Any]) -> Chart:
    series = [
        Series(name, [(point["coverage"], point["risk"]) for point in entry["selective"]["curve"]])
        for name, entry in report["methods"].items()
        if entry.get("selective", {}).get("curve")
    ]
    across = "Coverage, %: the answers with the lowest state values"
    return Chart("Risk against coverage", across, "Wrong among them, %", 100, series)


def _trace(row: StoredAnswer) -> str:
    if row.result is None:
        return "\n".join(row.log)
    events = result_of(row.result).trace[1:]
    return "\n".join(line for e in events for line in event_lines(e, _TRACE_WIDTH, _TRACE_WIDTH))
