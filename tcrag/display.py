"""How results and the agent's stack look in a terminal."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from agent import Check, Event, Result
from agent.trace.findings import claim_lines
from agent.trace.text import event_lines, shorten
from draft_model.report import acceptance_text
from inference.speculation.draft import draft_helped
from knowledge.labels import labelled_source
from tcrag_core.output.progress import printable, say, warn
from tcrag_core.output.tables import Table

if TYPE_CHECKING:
    from pretrain.tuning.results import Trial

_STATUS_NOTES = {
    "converged": "the state value is below the threshold, which is no proof that it is right",
    "uncertain": "no conclusion came below the threshold, and this one came closest",
    "no_answer": "the model reached no conclusion",
    "error": "the model failed",
}


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2))


def print_tuning(trials: Sequence["Trial"]) -> None:
    header = ["ZeRO stage", "Micro-batch", "Recomputed", "Tokens/s", "Peak GiB", "Planned GiB"]
    rows = [_trial_row(trial) for trial in trials]
    print(Table("Speed over all processes, and the memory of one", header, rows).markdown())
    for trial in trials:
        if trial.failure:
            print(printable(f"\n{trial.layout} failed: {trial.failure}"))


def _trial_row(trial: "Trial") -> list[str]:
    if trial.failure:
        measured = ["failed", ""]
    else:
        measured = [f"{trial.tokens_per_second:,.0f}", f"{trial.memory_gib:.1f}"]
    return [
        str(trial.layout.zero_stage),
        str(trial.layout.micro_batch_size),
        f"{trial.layout.activation_checkpointing:.0%}",
        *measured,
        f"{trial.planned_gib:.1f}",
    ]


def loss_line(results: dict[str, Any]) -> str:
    return (
        f"Held-out loss: {results['loss_before']:.3f} before, {results['loss_after']:.3f} after "
        f"({results['tokens']:,} tokens predicted, {results['validation_tokens']:,} held out)"
    )


def print_pretraining(results: dict[str, Any]) -> None:
    print(loss_line(results), flush=True)
    if "gate" in results:  # A run of version 1 has no such figures.
        print_gate(results["gate"])


def print_gate(summary: dict[str, Any]) -> None:
    from pretrain.gating.tables import gate_table  # Only training needs this import.

    if summary["figures"]:
        print(gate_table(summary["figures"]).markdown(), end="\n\n", flush=True)


def print_distillation(results: dict[str, Any]) -> None:
    print(acceptance_text(results), flush=True)
    if not draft_helped(results):
        warn(
            "the draft is no better than before on the held-out questions, or too few of them "
            "show it. So `make serve` will use the stock draft. Distil on more questions, hold out "
            "more (draft.validation_fraction), or change draft.learning_rate: lower it if the "
            "acceptance fell, and raise it if that did not move."
        )


def show_event(event: Event) -> None:
    style = "dim" if event.kind == "pop" else ""
    say("\n".join(event_lines(event)), style)


def print_answer(result: Result) -> None:
    lines = [result.answer or "(no answer)", ""]
    if result.kind in ("answer", "abstention") or result.status != "converged":
        lines.append(
            f"Status: {result.status} ({result.monitor} {result.state:.2f}, threshold "
            f"{result.sigma:g}): {_status_note(result)}."
        )
        lines += claim_lines(result.claims, result.language)
        lines += _source_lines(result)
    if result.whole_question:
        lines.append(f"Understood as: {result.whole_question}")
    if result.filters:
        lines.append(f"Filter: {', '.join(result.filters)}")
    lines += [f"Note: {notice}" for notice in _notices(result)]
    lines.append("This is not medical advice.")
    print(printable("\n".join(lines)), flush=True)


def _status_note(result: Result) -> str:
    if result.kind == "abstention":
        return "the model says that it cannot answer"
    if result.claims and result.status == "converged":
        return "the sources support every claim"
    if result.claims and result.status == "uncertain":
        return "the answer did not pass the check against its sources"
    return _STATUS_NOTES[result.status]


def _notices(result: Result) -> Sequence[str]:
    was_cut = result.trace and result.trace[0].note
    if was_cut and not result.notices:  # A trace of an earlier release says so only here.
        return [f"The question was too long: {result.trace[0].note}."]
    return result.notices


def _source_lines(result: Result) -> list[str]:
    """Each source, with its first words if no claim above has quoted it."""
    quoted = {quote.number for claim in result.claims for quote in claim.support}
    lines = ["Sources:" if result.citations else "Sources: none"]
    for citation in result.citations:
        source = labelled_source(citation.source, citation.metadata, result.language)
        lines.append(f"  [{citation.number}] {source}")
        if citation.number not in quoted:
            lines.append(f"      {shorten(citation.text, 300)}")
    return lines


def print_checks(questions: Sequence[str], checks: Sequence[Check]) -> None:
    for number, (question, check) in enumerate(zip(questions, checks, strict=True), 1):
        outcome = "supported" if check.supported else "not supported"
        if check.kind != "answer":
            outcome = check.kind
        lines = [f"{number}. {outcome} (risk {check.risk:.2f}): {shorten(question, 100)}"]
        lines += claim_lines(check.claims)
        lines += [f"Note: {notice}" for notice in check.notices]
        print(printable("\n".join(lines)), end="\n\n")
