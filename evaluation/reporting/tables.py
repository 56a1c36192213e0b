"""A report's figures as tables of text, for the terminal and the page alike."""

from collections.abc import Mapping
from typing import Any

from evaluation.reporting.report import AGAINST
from tcrag_core.output.tables import Table

Figures = Mapping[str, Any]  # a report, or a part of one

_METRIC_TITLES = {
    "em": "EM",
    "f1": "F1",
    "contains": "Contains",
    "judged": "Judged",
    "bleu1": "BLEU-1",
    "bleu4": "BLEU-4",
    "rouge_recall": "ROUGE-R",
}
_COST_TITLES = {
    "interactions": "Interactions",
    "retrievals": "Retrievals",
    "seconds": "Seconds",
    "tokens": "Tokens written",
}
_NOISE_TITLES = {"removed": "Noise removed", "summary": "Summary", "backtrack": "Backtrack"}
_DROPPED_TITLES = {
    "relevant_dropped": "Relevant observations dropped",
    "relevant_leads_dropped": "Relevant leads dropped",
}
_NO_CASE = "no case"


def report_tables(report: Figures) -> list[Table]:
    metrics = _headline_metrics(report)
    methods = {_row_title(name, figures): figures for name, figures in report["methods"].items()}
    agents = {title: figures for title, figures in methods.items() if "selective" in figures}
    tables = [
        _accuracy_table(methods, metrics, report["questions"]),
        _cost_table(methods),
        _difference_table(report, metrics),
        _convergence_table(methods),
        _observation_table(agents, report.get("noise")),
        _type_table(methods),
    ]
    return [table for table in tables if table.rows]


def _headline_metrics(report: Figures) -> list[str]:
    """BLEU and ROUGE say little about a few words, and exact match nothing about an essay."""
    if "text" not in report["forms"]:
        fitting = ["em", "f1", "contains", "judged"]
    elif report["forms"] == ["text"]:
        fitting = ["f1", "bleu1", "bleu4", "rouge_recall"]
    else:
        fitting = list(_METRIC_TITLES)
    methods = report["methods"].values()
    return [metric for metric in fitting if all(metric in each["metrics"] for each in methods)]


def _row_title(method: str, figures: Figures) -> str:
    return f"{method} ({figures['remark']})" if figures.get("remark") else method


def _accuracy_table(methods: Mapping[str, Figures], metrics: list[str], questions: int) -> Table:
    rows = []
    for method, figures in methods.items():
        means = [_mean_cell(figures, metric) for metric in metrics]
        rows.append([method, *means, str(figures["unreadable"]), str(figures["failed"])])
    titles = [_METRIC_TITLES[metric] for metric in metrics]
    return Table(
        f"Accuracy on {questions:,} questions, in percent, with 95% intervals",
        ["Method", *titles, "Unreadable", "Failed"],
        rows,
    )


def _cost_table(methods: Mapping[str, Figures]) -> Table:
    rows = []
    for method, figures in methods.items():
        cost = figures["cost"]
        means = [f"{cost[name]:.1f}" for name in _COST_TITLES]
        rows.append([method, *means, f"{cost['retrieval_rate']:.0%}"])
    header = ["Method", *_COST_TITLES.values(), "Questions with a search"]
    return Table("Cost of a question", header, rows)


def _difference_table(report: Figures, metrics: list[str]) -> Table:
    """The agent minus each other method, and each method minus its earlier self.

    If the agent did not run, the last method takes its place.
    """
    methods = list(report["methods"])
    ours = "tcrag" if "tcrag" in methods else methods[-1]
    rows = []
    for difference in report["differences"]:
        if difference["method"] == ours or difference["minus"] == AGAINST:
            rows.append(_difference_row(difference, metrics, flipped=False))
        elif difference["minus"] == ours:
            rows.append(_difference_row(difference, metrics, flipped=True))
    titles = [_METRIC_TITLES[metric] for metric in metrics]
    return Table(
        "Paired differences, in points. * marks an interval that excludes zero",
        ["Methods", "Questions", *titles],
        rows,
    )


def _convergence_table(methods: Mapping[str, Figures]) -> Table:
    """A baseline doubts none of its answers, so all of them count."""
    rows = []
    for method, figures in methods.items():
        selective = figures.get("selective")
        if selective:
            rates = [selective.get(name) for name in ("coverage", "risk", "judged_risk")]
            rows.append([method, *map(_rate_cell, rates)])
        else:
            rows.append([method, "all", _rate_cell(figures.get("wrong")), ""])
    header = ["Method", "Coverage", "Risk", "Risk, judged"]
    return Table("The converged answers, and how many of them are wrong", header, rows)


def _observation_table(agents: Mapping[str, Figures], noise: str | None) -> Table:
    if noise:
        title = f"Under {noise} noise"
        columns = _NOISE_TITLES | _DROPPED_TITLES
    else:
        title = "The agent's observations"
        columns = _DROPPED_TITLES
    rows = []
    for method, figures in agents.items():
        rates = [_rate_cell(figures["handling"].get(name)) for name in columns]
        rows.append([method, *rates])
    return Table(title, ["Method", *columns.values()], rows)


def _type_table(methods: Mapping[str, Figures]) -> Table:
    """It has no rows if all the questions are of one type."""
    types = next(iter(methods.values()))["types"]
    rows = []
    if len(types) > 1:
        for kind in types:
            f1s = [f"{100 * figures['types'][kind]['f1']:.1f}" for figures in methods.values()]
            rows.append([kind or "none", str(types[kind]["questions"]), *f1s])
    return Table("F1 by type of question, in percent", ["Type", "Questions", *methods], rows)


def _difference_row(difference: Figures, metrics: list[str], *, flipped: bool) -> list[str]:
    names = [difference["method"], difference["minus"]]
    if flipped:
        names.reverse()
    cells = [_difference_cell(difference, metric, flipped=flipped) for metric in metrics]
    return [" minus ".join(names), str(difference["questions"]), *cells]


def _difference_cell(difference: Figures, metric: str, *, flipped: bool) -> str:
    if metric not in difference["metrics"]:
        return _NO_CASE

    def points(share: float) -> float:
        scale = -100 if flipped else 100
        return scale * share + 0.0  # Adding zero turns -0.0 into 0.0.

    mean = points(difference["metrics"][metric])
    low, high = sorted(points(end) for end in difference["intervals"][metric])
    excludes_zero = low > 0 or high < 0
    mark = " *" if excludes_zero else ""
    return f"{mean:+.1f} ({low:+.1f} to {high:+.1f}){mark}"


def _mean_cell(figures: Figures, metric: str) -> str:
    low, high = figures["intervals"][metric]
    return f"{100 * figures['metrics'][metric]:.1f} ({100 * low:.1f} to {100 * high:.1f})"


def _rate_cell(rate: Figures | None) -> str:
    if not rate or rate["rate"] is None:
        return _NO_CASE
    low, high = rate["interval"]
    interval = f"{100 * low:.0f} to {100 * high:.0f}"
    return f"{rate['count']} of {rate['of']}: {rate['rate']:.0%} ({interval})"
