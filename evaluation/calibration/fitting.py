"""Fit the monitor and choose σ, from the labelled traces of finished evaluations."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agent import Event
from agent.calibration.threshold import Threshold, behaviour
from agent.monitors.grounded import WEIGHTS, risk
from agent.result import RISK_LIMIT, result_of
from configs.schema import AgentSettings
from evaluation.calibration.regression import Labelled, fit
from evaluation.calibration.risk_control import Conclusions, choose_threshold, lowest_risk, select
from evaluation.methods import agent_settings
from evaluation.reporting.report import rate
from evaluation.scoring.metrics import answer_tokens
from evaluation.store import EVALUATION, StoredAnswer, finished_rows
from tcrag_core.errors import TcragError
from tcrag_core.storage.manifest import changed_keys, digest

CONFIDENCE = 0.9
_FEWEST_TO_FIT = 150  # With fewer questions, all of them are needed to test the threshold.


@dataclass(frozen=True)
class Traces:
    inputs: dict[str, Any]  # from the manifest of the first evaluation
    model_name: str
    settings: AgentSettings
    rows: list[StoredAnswer]  # each with a result, in an order that is as good as random


def read_traces(folders: Sequence[Path], method: str) -> Traces:
    """The method's answers that are simply right or wrong. One agent must have given them all."""
    rows: dict[str, StoredAnswer] = {}
    manifests = []
    for folder in folders:
        for row in _answers_of(method, folder):
            if row.result and row.form != "text":
                # Of a question that was copied, or whose gold was corrected, keep the last row.
                rows[_question_name(row)] = row
        manifest = EVALUATION.require(folder, "")
        manifests.append(manifest)
        if manifest.inputs["noise"] or manifest.inputs["agent"]["threshold"]:
            raise TcragError(
                f"{folder} ran with --noise or agent.threshold. Evaluate without them."
            )
        changed = _changes_to_agent(manifests[0].inputs, manifest.inputs)
        if changed:
            raise TcragError(f"{folders[0]} and {folder} differ in {', '.join(changed)}.")
    if not rows:
        raise TcragError(
            "No answer there is simply right or wrong: they failed, or are long texts. "
            "Calibrate on questions with options or short answers."
        )
    first = manifests[0]
    settings = agent_settings(method, AgentSettings(**first.inputs["agent"]))
    profiles = {result_of(row.result).profile for row in rows.values() if row.result}
    if len(profiles) > 1:
        raise TcragError("Those answers come from both profiles. Set agent.profile, and run again.")
    settings = settings.model_copy(update={"profile": profiles.pop()})
    if settings.monitor == "none":
        raise TcragError(f"{method} ran with no monitor, so there is nothing to calibrate.")
    return Traces(
        inputs=first.inputs,
        model_name=first.results["model"],
        settings=settings,
        rows=[rows[name] for name in sorted(rows)],
    )


def calibrate(traces: Traces, target: float) -> tuple[Threshold | None, dict[str, Any]]:
    """The threshold, if any keeps to the `target` risk, and the figures to report."""
    first_result = traces.rows[0].result
    assert first_result
    monitor = first_result["monitor"]

    # 1. Only the grounded monitor has weights. Fit them on a third of the questions, if enough.
    weights = dict(WEIGHTS) if monitor == "grounded" else {}
    fitted_on = 0
    if weights and len(traces.rows) >= _FEWEST_TO_FIT:
        fitted_on = len(traces.rows) // 3
        examples = []
        for row in traces.rows[:fitted_on]:
            examples += _labelled(row)
        weights = fit(examples)

    # 2. Choose σ on the other questions. Those that fitted the weights would flatter them.
    tested = [_valued(row, weights) for row in traces.rows[fitted_on:]]
    # A claim that is not supported may never pass, however often such answers are right.
    laxest = RISK_LIMIT if monitor == "verified" else math.inf
    chosen = choose_threshold(tested, target, CONFIDENCE, laxest)
    figures: dict[str, Any] = {
        "monitor": monitor,
        "risk": target,
        "confidence": CONFIDENCE,
        "fitted_on": fitted_on,
        "tested_on": len(tested),
    }
    if chosen is None:
        lowest = lowest_risk(tested, CONFIDENCE, laxest)
        figures.update(sigma=None, coverage=0.0, lowest_risk=lowest)
        return None, figures

    # 3. Record what the threshold is for, so that the agent can tell when it does not apply.
    threshold = Threshold(
        model=traces.inputs["model"],
        model_name=traces.model_name,
        monitor=monitor,
        sigma=chosen.sigma,
        weights=weights,
        observed_sigma=first_result["sigma"],
        forms=sorted({row.form for row in traces.rows}),
        settings=behaviour(traces.settings),
        risk=target,
        confidence=CONFIDENCE,
        questions=len(tested),
        coverage=chosen.converged / len(tested),
    )
    wrong = rate(chosen.wrong, chosen.converged)
    figures.update(sigma=chosen.sigma, coverage=threshold.coverage, wrong=wrong)
    return threshold, figures


def require_fresh(others: Traces, traces: Traces) -> None:
    """To try a threshold on `others`, they must come from the same agent, and be new to it."""
    changed = _changes_to_agent(traces.inputs, others.inputs)
    if changed:
        raise TcragError(f"The evaluations to check on differ in {', '.join(changed)}.")
    calibrated_on = {_question_name(row) for row in traces.rows}
    shared = [row for row in others.rows if _question_name(row) in calibrated_on]
    if shared:
        raise TcragError(f"{len(shared)} questions to check on are among those to calibrate on.")


def replay(traces: Traces, threshold: Threshold) -> dict[str, Any]:
    """The coverage and risk that the agent would have had on these questions with `threshold`."""
    questions = [_valued(row, threshold.weights) for row in traces.rows]
    selected = select(questions, threshold.sigma)
    return {
        "coverage": rate(selected.converged, len(questions)),
        "risk": rate(selected.wrong, selected.converged),
    }


def _answers_of(method: str, folder: Path) -> list[StoredAnswer]:
    rows = [row for row in finished_rows(folder).values() if row.method == method]
    if not rows:
        raise TcragError(f"{folder} has no answers of {method}. Evaluate with --method {method}.")
    return rows


def _changes_to_agent(inputs: Mapping[str, Any], others: Mapping[str, Any]) -> list[str]:
    """The inputs that differ. The knowledge base may, since each benchmark brings its own."""
    return [key for key in changed_keys(inputs, others) if key != "knowledge base"]


def _question_name(row: StoredAnswer) -> str:
    """By its words alone. Copies under other ids are one question, and no further evidence."""
    return digest(answer_tokens(row.question))


def _labelled(row: StoredAnswer) -> list[Labelled]:
    """Each conclusion that the agent reached on one question."""
    assert row.result
    conclusions = result_of(row.result).conclusions
    return [
        Labelled(conclusion, right)
        for conclusion, right in zip(conclusions, row.conclusions, strict=True)
    ]


def _valued(row: StoredAnswer, weights: Mapping[str, float]) -> Conclusions:
    return [(_value(conclusion, weights), right) for conclusion, right in _labelled(row)]


def _value(conclusion: Event, weights: Mapping[str, float]) -> float:
    """The state value under these weights. A monitor without weights keeps the value it gave."""
    if weights:
        return risk(conclusion.figures, weights)
    return conclusion.value or 0.0
