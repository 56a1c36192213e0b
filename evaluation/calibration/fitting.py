"""Fit the monitor and choose σ, from the labelled traces of finished evaluations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from agent import Event
from agent.calibration.threshold import Threshold, behaviour
from agent.monitors.grounded import WEIGHTS, risk
from agent.result import result_of
from configs.schema import AgentSettings
from evaluation.calibration.risk_control import Conclusions, choose_threshold, lowest_risk, select
from evaluation.methods import agent_settings
from evaluation.reporting.report import rate
from evaluation.store import EVALUATION, StoredAnswer, finished_rows
from tcrag_core.errors import TcragError
from tcrag_core.storage.manifest import changed_keys, digest

CONFIDENCE = 0.9
_FEWEST_TO_FIT = 150  # questions; below this, all are needed to test the threshold
_PRIOR_STRENGTH = 4.0  # pulls each standardised weight towards the shipped one

Labelled = list[tuple[Event, bool]]  # one question's conclusions, and whether each is right


@dataclass(frozen=True)
class Traces:
    inputs: dict[str, Any]
    model_name: str
    settings: AgentSettings
    rows: list[StoredAnswer]

    @property
    def monitor(self) -> tuple[str, float]:
        result = self.rows[0].result or {}
        return result["monitor"], result["sigma"]


def read_traces(folders: Sequence[Path], method: str) -> Traces:
    rows: dict[str, StoredAnswer] = {}
    manifests = []
    for folder in folders:
        found = [row for row in finished_rows(folder).values() if row.method == method]
        if not found:
            raise TcragError(
                f"{folder} has no answers of {method}. Evaluate with --method {method}."
            )
        # A question whose gold answer was corrected has two rows, and the later one holds.
        rows |= {_name(row): row for row in found if row.result and row.form != "text"}
        manifests.append(manifest := EVALUATION.require(folder, ""))
        if manifest.inputs["noise"] or manifest.inputs["agent"]["threshold"]:
            raise TcragError(
                f"{folder} ran with --noise or agent.threshold. Evaluate without them."
            )
        changed = changed_keys(manifests[0].inputs, manifest.inputs)
        if changed := [key for key in changed if key != "knowledge base"]:
            raise TcragError(f"{folders[0]} and {folder} differ in {', '.join(changed)}.")
    if not rows:
        raise TcragError(
            "No answer there is simply right or wrong: they failed, or are long texts. "
            "Calibrate on questions with options or short answers."
        )
    inputs = manifests[0].inputs
    settings = agent_settings(method, AgentSettings(**inputs["agent"]))
    if settings.monitor == "none":
        raise TcragError(f"{method} ran with no monitor, so there is nothing to calibrate.")
    return Traces(
        inputs, manifests[0].results["model"], settings, [rows[key] for key in sorted(rows)]
    )


def calibrate(traces: Traces, target: float) -> tuple[Threshold | None, dict[str, Any]]:
    """The threshold, if any keeps to the `target` risk, and the figures to report."""
    (monitor, observed), labelled = traces.monitor, list(map(_labelled, traces.rows))
    weights = dict(WEIGHTS) if monitor == "grounded" else {}
    # The questions that fit the weights would flatter them, so they take no part in the test.
    fitted = len(labelled) // 3 if weights and len(labelled) >= _FEWEST_TO_FIT else 0
    if fitted:
        weights = fit([pair for each in labelled[:fitted] for pair in each])
    tested = _valued(labelled[fitted:], weights)
    figures: dict[str, Any] = {
        "monitor": monitor,
        "risk": target,
        "confidence": CONFIDENCE,
        "fitted_on": fitted,
        "tested_on": len(tested),
    }
    if (chosen := choose_threshold(tested, target, CONFIDENCE)) is None:
        lowest = lowest_risk(tested, CONFIDENCE)
        return None, figures | {"sigma": None, "coverage": 0.0, "lowest_risk": lowest}
    threshold = Threshold(
        model=traces.inputs["model"],
        model_name=traces.model_name,
        monitor=monitor,
        sigma=chosen.sigma,
        weights=weights,
        observed_sigma=observed,
        forms=sorted({row.form for row in traces.rows}),
        settings=behaviour(traces.settings),
        risk=target,
        confidence=CONFIDENCE,
        questions=len(tested),
        coverage=chosen.converged / len(tested),
    )
    seen = {
        "sigma": chosen.sigma,
        "coverage": threshold.coverage,
        "wrong": rate(chosen.wrong, chosen.converged),
    }
    return threshold, figures | seen


def require_fresh(others: Traces, traces: Traces) -> None:
    """To try a threshold on `others`, they must come from the same agent, and be new to it."""
    if changed := [k for k in changed_keys(traces.inputs, others.inputs) if k != "knowledge base"]:
        raise TcragError(f"The evaluations to check on differ in {', '.join(changed)}.")
    if shared := set(map(_name, others.rows)) & set(map(_name, traces.rows)):
        raise TcragError(f"{len(shared)} questions to check on are among those to calibrate on.")


def replay(traces: Traces, threshold: Threshold) -> dict[str, Any]:
    """The coverage and risk that the agent would have had on these questions with `threshold`."""
    chosen = select(_valued(list(map(_labelled, traces.rows)), threshold.weights), threshold.sigma)
    return {
        "coverage": rate(chosen.converged, len(traces.rows)),
        "risk": rate(chosen.wrong, chosen.converged),
    }


def fit(conclusions: Labelled) -> dict[str, float]:
    """Logistic regression by Newton's method, with the shipped weights as its prior."""
    if not conclusions:
        return dict(WEIGHTS)
    x = np.array([[event.figures.get(name, 1.0) for name in WEIGHTS] for event, _ in conclusions])
    y = np.array([right for _, right in conclusions], dtype=float)
    prior = np.array(list(WEIGHTS.values()))
    penalty = _PRIOR_STRENGTH * x.var(0) + 0.1  # the bias has no variance, and is nearly free

    def loss(w: np.ndarray) -> float:
        return float(np.logaddexp(0, x @ w).sum() - y @ x @ w + penalty @ (w - prior) ** 2 / 2)

    weights = prior
    for _ in range(50):
        p = np.exp(-np.logaddexp(0, -x @ weights))
        gradient = x.T @ (p - y) + penalty * (weights - prior)
        step = np.linalg.solve((x.T * p * (1 - p)) @ x + np.diag(penalty), gradient)
        weights = min((weights - step / 2**n for n in range(20)), key=loss)
    return dict(zip(WEIGHTS, weights.tolist(), strict=True))


def _name(row: StoredAnswer) -> str:
    return digest([row.id, row.question])


def _labelled(row: StoredAnswer) -> Labelled:
    assert row.result
    scored = result_of(row.result).conclusions
    return list(zip(scored, row.conclusions, strict=True))


def _valued(labelled: Sequence[Labelled], weights: Mapping[str, float]) -> list[Conclusions]:
    return [
        [(risk(e.figures, weights) if weights else e.value or 0.0, right) for e, right in each]
        for each in labelled
    ]
