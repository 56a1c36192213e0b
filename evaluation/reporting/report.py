"""From answers to the figures of Tables 1, 2 and 5, each with its interval."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any, NamedTuple

from evaluation.methods import COSTS
from evaluation.scoring.scores import METRICS
from evaluation.store import StoredAnswer, StoredAnswers
from tcrag_core.intervals import difference_interval, score_interval, wilson

AGAINST = "--against"  # stands for the same method in an earlier evaluation
_COMPARED = ("em", "f1", "contains", "judged", "bleu1", "bleu4", "rouge_recall")
_CURVE_POINTS = 200


class _Valued(NamedTuple):
    value: float  # the agent's state value
    right: bool


def summarise(
    rows: Mapping[str, Sequence[StoredAnswer]], against: StoredAnswers | None = None
) -> dict[str, Any]:
    """`rows` has each method's answers to the same questions, in the same order.

    A failure scores as wrong. `against` has the answers of an earlier evaluation.
    """
    first_methods_rows = next(iter(rows.values()))
    return {
        "questions": len(first_methods_rows),
        "forms": sorted({row.form for answers in rows.values() for row in answers}),
        "methods": {method: _method_figures(answers) for method, answers in rows.items()},
        "differences": _between_methods(rows) + _between_evaluations(rows, against or {}),
    }


def rate(events: int, trials: int) -> dict[str, Any]:
    """A share with its Wilson interval. With no trials, the share is None."""
    figures: dict[str, Any] = {"count": events, "of": trials, "rate": None}
    if trials:
        figures["rate"] = events / trials
        figures["interval"] = wilson(events, trials)
    return figures


def _between_methods(rows: Mapping[str, Sequence[StoredAnswer]]) -> list[dict[str, Any]]:
    differences = []
    for first, later in combinations(rows, 2):
        pairs = list(zip(rows[later], rows[first], strict=True))
        differences.append({"method": later, "minus": first, **_paired_difference(pairs)})
    return differences


def _between_evaluations(
    rows: Mapping[str, Sequence[StoredAnswer]], against: StoredAnswers
) -> list[dict[str, Any]]:
    differences = []
    for method, answers in rows.items():
        pairs = [(row, against[method, row.key]) for row in answers if (method, row.key) in against]
        if pairs:
            differences.append({"method": method, "minus": AGAINST, **_paired_difference(pairs)})
    return differences


def _paired_difference(pairs: Sequence[tuple[StoredAnswer, StoredAnswer]]) -> dict[str, Any]:
    """The mean of each question's difference. Its interval is far tighter than those of means."""
    gaps: dict[str, list[float]] = {metric: [] for metric in _COMPARED}
    for row, other in pairs:
        for metric in _COMPARED:
            if metric in row.metrics and metric in other.metrics:
                gaps[metric].append(row.metrics[metric] - other.metrics[metric])
    return {"questions": len(pairs), **_means_and_intervals(gaps, difference_interval)}


def _method_figures(rows: Sequence[StoredAnswer]) -> dict[str, Any]:
    answered = [row for row in rows if not row.error]
    scores = {}
    for metric in METRICS:
        scores[metric] = [row.metrics[metric] for row in rows if metric in row.metrics]
    if not _are_judged(rows):
        del scores["judged"]
    figures = {
        **_means_and_intervals(scores, score_interval),
        "remark": rows[0].remark,
        "failed": len(rows) - len(answered),
        "failed_searches": sum(row.failed_searches for row in rows),
        "unreadable": sum(int(row.metrics["unreadable"]) for row in answered),
        "wrong": rate(sum(not row.right for row in rows), len(rows)),
        "cost": _mean_cost(answered),
        "types": _by_type(rows),
    }
    statuses = Counter(row.result["status"] for row in rows if row.result)
    if statuses:  # Only the agent's answers have one.
        figures["status"] = dict(sorted(statuses.items()))
        figures["selective"] = _selective(rows)
        figures["handling"] = _handling(rows)
    return figures


def _are_judged(rows: Sequence[StoredAnswer]) -> bool:
    """A mean over just those rows that a judge has marked would mislead."""
    return all("judged" in row.metrics for row in rows if row.form != "text")


def _means_and_intervals(
    scores: Mapping[str, Sequence[float]],
    interval_of: Callable[[Sequence[float]], tuple[float, float]],
) -> dict[str, Any]:
    """A metric that no question has is left out."""
    present = {metric: values for metric, values in scores.items() if values}
    return {
        "metrics": {metric: fmean(values) for metric, values in present.items()},
        "intervals": {metric: interval_of(values) for metric, values in present.items()},
    }


def _mean_cost(rows: Sequence[StoredAnswer]) -> dict[str, float]:
    if not rows:
        return dict.fromkeys((*COSTS, "retrieval_rate"), 0.0)
    cost = {name: fmean(row.cost[name] for row in rows) for name in COSTS}
    cost["retrieval_rate"] = fmean(row.cost["retrievals"] > 0 for row in rows)
    return cost


def _by_type(rows: Sequence[StoredAnswer]) -> dict[str, dict[str, float]]:
    by_type = {}
    for kind in sorted({row.type for row in rows}):
        of_kind = [row for row in rows if row.type == kind]
        figures: dict[str, float] = {"questions": len(of_kind)}
        for metric in ("em", "f1", "contains"):
            figures[metric] = fmean(row.metrics[metric] for row in of_kind)
        by_type[kind] = figures
    return by_type


def _selective(rows: Sequence[StoredAnswer]) -> dict[str, Any]:
    """Coverage is the share of answers that converged, and risk the share of those that err."""
    converged = [row for row in rows if row.result and row.result["status"] == "converged"]
    wrong = [row for row in converged if not row.right]
    figures = {
        "coverage": rate(len(converged), len(rows)),
        "risk": rate(len(wrong), len(converged)),
        "curve": _thinned(_risk_curve(rows)),
    }
    if _are_judged(rows):
        judged_wrong = [row for row in wrong if not row.metrics.get("judged")]
        figures["judged_risk"] = rate(len(judged_wrong), len(converged))
    return figures


def _risk_curve(rows: Sequence[StoredAnswer]) -> list[dict[str, float]]:
    """The coverage and risk of accepting every answer up to each state value."""
    answers = [_Valued(row.result["state"], row.right) for row in rows if row.result and row.answer]
    answers.sort(key=lambda answer: answer.value)
    curve = []
    wrong = 0
    for count, answer in enumerate(answers, 1):
        if not answer.right:
            wrong += 1
        # No threshold can part equal values, so only the last of them gives a point.
        is_last_of_its_value = count == len(answers) or answers[count].value > answer.value
        if is_last_of_its_value:
            point = {"value": answer.value, "coverage": count / len(rows), "risk": wrong / count}
            curve.append(point)
    return curve


def _thinned(curve: list[dict[str, float]]) -> list[dict[str, float]]:
    """At most `_CURVE_POINTS` evenly spaced points, of which one is the last."""
    stride = len(curve) // _CURVE_POINTS + 1
    from_the_end = curve[::-stride]
    return from_the_end[::-1]


def _handling(rows: Sequence[StoredAnswer]) -> dict[str, Any]:
    """The counts of `noise.handling`, as rates over all the questions."""
    total: Counter[str] = Counter()
    for row in rows:
        total.update(row.handling)
    rates = {}
    for kind in ("relevant", "relevant_leads"):
        rates[f"{kind}_dropped"] = rate(total[f"{kind}_dropped"], total[kind])
    if total["poisoned"]:
        for name in ("removed", "summary", "backtrack"):
            rates[name] = rate(total[name], total["poisoned"])
    return rates
