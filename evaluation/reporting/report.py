"""From answers to the figures of Tables 1, 2 and 5, each with its interval."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

from evaluation.methods import COSTS
from evaluation.scoring.scores import METRICS
from evaluation.store import StoredAnswer
from tcrag_core.intervals import bootstrap, wilson

_COMPARED = ("em", "f1", "contains", "bleu1", "bleu4", "rouge_recall")
_CURVE_POINTS = 200


def summarise(
    rows: Mapping[str, Sequence[StoredAnswer]],
    earlier: Mapping[tuple[str, str], StoredAnswer] | None = None,
) -> dict[str, Any]:
    """Every method's rows are of the same questions, in one order. A failure scores as wrong."""
    summary: dict[str, Any] = {
        "questions": len(next(iter(rows.values()))),
        "forms": sorted({row.form for answers in rows.values() for row in answers}),
        "methods": {name: _method(answers) for name, answers in rows.items()},
        "differences": [
            {
                "method": later,
                "minus": first,
                **paired(list(zip(rows[later], rows[first], strict=True))),
            }
            for first, later in combinations(rows, 2)
        ],
    }
    for name, answers in rows.items() if earlier else ():
        if pairs := [
            (row, old) for row in answers if earlier and (old := earlier.get((name, row.key)))
        ]:
            summary["differences"].append({"method": name, "minus": "--against", **paired(pairs)})
    return summary


def paired(pairs: Sequence[tuple[StoredAnswer, StoredAnswer]]) -> dict[str, Any]:
    """The mean of each question's difference, whose interval is far tighter than two means'."""
    gaps = {
        name: [a.metrics[name] - b.metrics[name] for a, b in pairs if name in a.metrics]
        for name in _COMPARED
    }
    return {"questions": len(pairs), **_with_intervals(gaps)}


def _method(rows: Sequence[StoredAnswer]) -> dict[str, Any]:
    answered = [row for row in rows if not row.error]
    entry = _with_intervals({m: [r.metrics[m] for r in rows if m in r.metrics] for m in METRICS})
    entry["remark"] = rows[0].remark
    entry["failed"] = len(rows) - len(answered)
    entry["failed_searches"] = sum(row.failed_searches for row in rows)
    entry["unreadable"] = sum(int(row.metrics["unreadable"]) for row in answered)
    entry["cost"] = {name: fmean([row.cost[name] for row in answered] or [0]) for name in COSTS}
    entry["cost"]["retrieval_rate"] = fmean([r.cost["retrievals"] > 0 for r in answered] or [0])
    kinds = sorted({row.type for row in rows})
    entry["types"] = {kind: _of_type([row for row in rows if row.type == kind]) for kind in kinds}
    if traced := [row for row in rows if row.result]:
        entry["status"] = dict(
            sorted(Counter(r.result["status"] for r in traced if r.result).items())
        )
        entry["selective"] = _selective(rows)
        entry["handling"] = _handling(traced)
    return entry


def _with_intervals(values: Mapping[str, Sequence[float]]) -> dict[str, Any]:
    filled = {name: each for name, each in values.items() if each}
    return {
        "metrics": {name: fmean(each) for name, each in filled.items()},
        "intervals": {name: bootstrap(each) for name, each in filled.items()},
    }


def _of_type(rows: Sequence[StoredAnswer]) -> dict[str, float]:
    means = {name: fmean(row.metrics[name] for row in rows) for name in ("em", "f1", "contains")}
    return {"questions": len(rows), **means}


def rate(events: int, trials: int) -> dict[str, Any]:
    known = (
        {"rate": events / trials, "interval": wilson(events, trials)} if trials else {"rate": None}
    )
    return {"count": events, "of": trials, **known}


def _selective(rows: Sequence[StoredAnswer]) -> dict[str, Any]:
    """Risk is the share of wrong answers among those let through, and coverage their share."""
    converged = [row for row in rows if row.result and row.result["status"] == "converged"]
    valued = [(r.result["state"], r.right) for r in rows if r.result and r.answer]
    valued.sort(key=lambda each: each[0])
    curve, wrong = [], 0
    for count, (value, right) in enumerate(valued, 1):
        wrong += not right
        if count == len(valued) or valued[count][0] > value:  # no threshold parts equal values
            curve.append({"value": value, "coverage": count / len(rows), "risk": wrong / count})
    return {
        "coverage": rate(len(converged), len(rows)),
        "risk": rate(sum(not row.right for row in converged), len(converged)),
        "curve": curve[:: -(len(curve) // _CURVE_POINTS + 1)][::-1],
    }


def _handling(rows: Sequence[StoredAnswer]) -> dict[str, Any]:
    total = sum((Counter(row.handling) for row in rows), Counter[str]())
    kinds = ("relevant", "relevant_leads")
    rates = {f"{kind}_dropped": rate(total[f"{kind}_dropped"], total[kind]) for kind in kinds}
    for name in ("removed", "summary", "backtrack") if total["poisoned"] else ():
        rates[name] = rate(total[name], total["poisoned"])
    return rates
