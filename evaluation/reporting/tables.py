"""A report's figures as tables of text, for the terminal and the page alike."""

from collections.abc import Iterator, Mapping
from typing import Any

from tcrag_core.output.tables import Table

TITLES = {
    "em": "EM",
    "f1": "F1",
    "contains": "Contains",
    "bleu1": "BLEU-1",
    "bleu4": "BLEU-4",
    "rouge_recall": "ROUGE-R",
}
_COSTS = {
    "interactions": "Interactions",
    "retrievals": "Retrievals",
    "seconds": "Seconds",
    "tokens": "Tokens written",
}
_HANDLING = {
    "removed": "Noise removed",
    "summary": "Summary",
    "backtrack": "Backtrack",
    "relevant_dropped": "Relevant observations dropped",
    "relevant_leads_dropped": "Relevant leads dropped",
}


def report_tables(report: Mapping[str, Any]) -> list[Table]:
    return [table for table in _tables(report) if table.rows]


def headline_metrics(report: Mapping[str, Any]) -> list[str]:
    """BLEU and ROUGE say little about a few words, and exact match nothing about an essay."""
    known = next(iter(report["methods"].values()))["metrics"]
    names = list(TITLES)[:3] if "text" not in report["forms"] else list(TITLES)
    return [
        name
        for name in (names[1:2] + names[3:] if report["forms"] == ["text"] else names)
        if name in known
    ]


def _tables(report: Mapping[str, Any]) -> Iterator[Table]:
    metrics, count = headline_metrics(report), report["questions"]
    titles = [TITLES[name] for name in metrics]
    methods = {
        f"{name} ({entry['remark']})" if entry.get("remark") else name: entry
        for name, entry in report["methods"].items()
    }
    yield Table(
        f"Accuracy on {count:,} questions, in percent, with 95% intervals",
        ["Method", *titles, "Unreadable", "Failed"],
        [
            [name, *(_mean(e, m) for m in metrics), str(e["unreadable"]), str(e["failed"])]
            for name, e in methods.items()
        ],
    )
    yield Table(
        "Cost of a question",
        ["Method", *_COSTS.values(), "Questions with a search"],
        [
            [name, *(f"{e['cost'][c]:.1f}" for c in _COSTS), f"{e['cost']['retrieval_rate']:.0%}"]
            for name, e in methods.items()
        ],
    )
    ours = "tcrag" if "tcrag" in report["methods"] else list(report["methods"])[-1]
    yield Table(
        "Paired differences, in points. * marks an interval that excludes zero",
        ["Methods", "Questions", *titles],
        [
            _difference(each, metrics, flip=each["minus"] == ours)
            for each in report["differences"]
            if ours in (each["method"], each["minus"]) or each["minus"] == "--against"
        ],
    )
    agents = {name: entry for name, entry in methods.items() if "selective" in entry}
    yield Table(
        "The agent's converged answers",
        ["Method", "Coverage", "Risk"],
        [
            [name, *(share(e["selective"][k]) for k in ("coverage", "risk"))]
            for name, e in agents.items()
        ],
    )
    shown = list(_HANDLING) if report.get("noise") else list(_HANDLING)[-2:]
    yield Table(
        f"Under {report['noise']} noise" if report.get("noise") else "The agent's observations",
        ["Method", *(_HANDLING[name] for name in shown)],
        [[name, *(share(e["handling"].get(k)) for k in shown)] for name, e in agents.items()],
    )
    kinds = next(iter(methods.values()))["types"]
    yield Table(
        "F1 by type of question, in percent",
        ["Type", "Questions", *methods],
        [
            [
                kind or "none",
                str(kinds[kind]["questions"]),
                *(f"{100 * e['types'][kind]['f1']:.1f}" for e in methods.values()),
            ]
            for kind in (kinds if len(kinds) > 1 else ())
        ],
    )


def share(rate: Mapping[str, Any] | None) -> str:
    if not rate or rate["rate"] is None:
        return "no case"
    low, high = rate["interval"]
    return (
        f"{rate['count']} of {rate['of']}: {rate['rate']:.0%} ({100 * low:.0f} to {100 * high:.0f})"
    )


def _mean(entry: Mapping[str, Any], metric: str) -> str:
    low, high = entry["intervals"][metric]
    return f"{100 * entry['metrics'][metric]:.1f} ({100 * low:.1f} to {100 * high:.1f})"


def _difference(entry: Mapping[str, Any], metrics: list[str], flip: bool) -> list[str]:
    names, scale = [entry["method"], entry["minus"]], -100 if flip else 100
    cells = [" minus ".join(names[::-1] if flip else names), str(entry["questions"])]
    for metric in metrics:
        if metric not in entry["metrics"]:
            cells.append("no case")
            continue
        low, high = sorted(scale * end + 0 for end in entry["intervals"][metric])
        mark = " *" if low > 0 or high < 0 else ""
        cells.append(
            f"{scale * entry['metrics'][metric] + 0:+.1f} ({low:+.1f} to {high:+.1f}){mark}"
        )
    return cells
