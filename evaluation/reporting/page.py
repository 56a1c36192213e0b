"""The report as a page, with its charts and every trace."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from agent.result import result_of
from agent.trace.text import event_lines
from evaluation.reporting.tables import report_tables
from evaluation.store import StoredAnswer
from tcrag_core.output.pages import render

_TRACE_WIDTH = 2000


class Point(NamedTuple):
    """Both are shares of the chart's size, from 0 to 1."""

    across: float
    up: float


@dataclass(frozen=True)
class Series:
    name: str
    points: list[Point]
    interval: tuple[float, float] | None = None  # drawn as a vertical bar through a single point


@dataclass(frozen=True)
class Chart:
    title: str
    across: str
    up: str
    widest: float  # the value at the right edge
    series: list[Series]


def render_page(report: Mapping[str, Any], rows: Mapping[str, Sequence[StoredAnswer]]) -> str:
    charts = [_cost_chart(report), _risk_chart(report)]
    return render(
        Path(__file__).with_name("report.html"),
        report=report,
        tables=report_tables(report),
        charts=[chart for chart in charts if chart.series],
        questions=zip(*rows.values(), strict=True),  # every method's answer to each question
        trace=_trace,
    )


def _cost_chart(report: Mapping[str, Any]) -> Chart:
    most_tokens = max(figures["cost"]["tokens"] for figures in report["methods"].values())
    widest = 20 * (most_tokens // 20 + 1)  # the next multiple of 20
    series = []
    for method, figures in report["methods"].items():
        point = Point(across=figures["cost"]["tokens"] / widest, up=figures["metrics"]["f1"])
        series.append(Series(method, [point], interval=figures["intervals"]["f1"]))
    return Chart(
        title="Accuracy against tokens",
        across="Tokens written a question",
        up="F1, %",
        widest=widest,
        series=series,
    )


def _risk_chart(report: Mapping[str, Any]) -> Chart:
    series = []
    for method, figures in report["methods"].items():
        curve = figures.get("selective", {}).get("curve")
        if curve:
            points = [Point(across=point["coverage"], up=point["risk"]) for point in curve]
            series.append(Series(method, points))
    return Chart(
        title="Risk against coverage",
        across="Coverage, %: the answers with the lowest state values",
        up="Wrong among them, %",
        widest=100,
        series=series,
    )


def _trace(row: StoredAnswer) -> str:
    if row.result is None:
        return "\n".join(row.log)
    lines: list[str] = []
    for event in result_of(row.result).trace[1:]:  # The first event is the question.
        lines += event_lines(event, _TRACE_WIDTH, _TRACE_WIDTH)
    return "\n".join(lines)
