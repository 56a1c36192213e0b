"""The report of `tcrag bench`, as it is stored in report.json.

The report has these keys:
- `setups` and `layouts` give, by a server's name, its mode and tokens, and its GPUs and replicas.
- `loads` has the rows of the table. A row's `mode` is the server's name. Its `answers` have each
  question's seconds and tokens, and at a concurrency of 1 also vLLM's `counters`.
- `failures` and `cannot_win` give the cause, by a server's name.
- `baseline` names the plain server that the others are compared with. `agreement` has their gaps
  from it, and `tolerance` has the limits.
- `drafts` compares the stock and the distilled draft, and `quantisation` compares the quantised and
  the unquantised server. Each is null if it was not measured.
- `recommended` has the winner of each concurrency: its `mode`, its `name`, and in `setting` the
  arguments that serve it.
- `serve` says in words what `make serve` will do. It is null if nothing was decided.
- `temperature` and `speculative_tokens` are those of the first stage.
"""

from dataclasses import asdict
from typing import Any

import numpy as np

from inference.speculation.bench import Load
from tcrag.workflows.bench.fidelity import Tolerance, drift
from tcrag.workflows.bench.findings import Findings
from tcrag.workflows.bench.ranking import FEWEST_QUESTIONS, Standing, by_concurrency, winner
from tcrag.workflows.bench.rejections import compare_drafts
from tcrag.workflows.bench.setups import OWN, PLAIN, UNQUANTISED, Setup, Subject
from tcrag.workflows.bench.stages import Stages
from tcrag_core import models


def report_of(
    subject: Subject, findings: Findings, stages: Stages, tolerance: Tolerance
) -> dict[str, Any]:
    trials = findings.trials
    loads = [load for trial in trials for load in trial.loads]
    layouts = {}
    for trial in trials:
        size = trial.setup.tensor_parallel
        layouts[trial.name] = [size, max(subject.gpus, 1) // size]
    return {
        "temperature": subject.recipe.agent.temperature,
        "speculative_tokens": stages.tokens[0],
        "setups": {trial.name: asdict(trial.setup) for trial in trials},
        "layouts": layouts,
        "baseline": findings.baseline.name if findings.baseline else None,
        "loads": list(map(_load, loads, findings.standings)),
        "failures": {trial.name: trial.failure for trial in trials if trial.failure},
        "tolerance": asdict(tolerance),
        "agreement": {name: asdict(each) for name, each in findings.agreements.items()},
        "cannot_win": findings.barred,
        "drafts": _drafts(loads),
        "quantisation": _quantisation(subject, findings) if stages.unquantised else None,
        "recommended": [
            _recommendation(winner(rivals), subject)
            for rivals in by_concurrency(findings.rivals).values()
        ],
    }


def _load(load: Load, standing: Standing) -> dict[str, Any]:
    seconds = [answer.seconds for answer in load.answers]
    percentiles = {f"p{p}": float(np.percentile(seconds, p)) for p in (50, 95)}
    answers = [
        {
            "question": answer.question,
            "seconds": answer.seconds,
            "tokens": sum(reply.tokens for replies in answer.rounds for reply in replies),
            "counters": answer.counters,
        }
        for answer in load.answers
    ]
    return asdict(load) | {
        "answers": answers,
        "answer_seconds": {"mean": float(np.mean(seconds)), **percentiles},
        "seconds_at_equal_length": standing.seconds,
        "speedup": standing.speedup,
        "speedup_interval": standing.interval,
        "verdict": standing.verdict,
    }


def _drafts(loads: list[Load]) -> dict[str, Any] | None:
    singly = {load.mode: load for load in loads if load.concurrency == 1}
    if "stock" not in singly or "distilled" not in singly:
        return None
    comparison = compare_drafts(singly["stock"], singly["distilled"])
    return asdict(comparison) if comparison else None


def _quantisation(subject: Subject, findings: Findings) -> dict[str, Any]:
    reference = next(trial for trial in findings.trials if trial.name == UNQUANTISED)
    label = subject.deployment(Setup(PLAIN, 0, 1)).quantisation.label
    if reference.failure:
        absence = f"the unquantised server {reference.failure}"
    elif findings.baseline is None:
        absence = "no plain server ran with it"
    else:
        measured = drift(reference.probes, findings.baseline.probes)
        is_stored_quantised = "quantization_config" in models.read_config(subject.model)
        return {"label": label, "stored_quantised": is_stored_quantised, **asdict(measured)}
    return {"label": label, "not_measured": absence}


def _recommendation(best: Standing, subject: Subject) -> dict[str, Any]:
    return {
        "concurrency": best.concurrency,
        "mode": best.setup.mode,
        "name": best.name,
        "setting": _setting(best.setup, subject),
        "is_decided": best.questions >= FEWEST_QUESTIONS,
    }


def _setting(setup: Setup, subject: Subject) -> str:
    """The arguments that make `tcrag serve` start this setup, whatever is stored."""
    deployment = subject.deployment(setup)
    words = []
    if setup.mode != OWN:
        if subject.recipe.serve.speculative_config:
            words.append("serve.speculative_config=null")
        if deployment.draft:
            words.append(f"--draft {deployment.draft}")
        else:
            words.append(f"serve.speculation={deployment.settings.method}")
        if setup.tokens:
            words.append(f"serve.speculative_tokens={setup.tokens}")
    if subject.gpus > 1:
        words.append(f"serve.tensor_parallel={setup.tensor_parallel}")
    return " ".join(words)
