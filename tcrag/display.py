"""How results and the agent's stack look in a terminal."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from agent import Event, Result
from agent.trace.text import event_lines, shorten
from tcrag_core.output.progress import printable, say
from tcrag_core.output.tables import Table

if TYPE_CHECKING:
    from pretrain.tuning.results import Trial

_STATUS_NOTES = {
    "converged": "the state value passed the threshold, which is no proof that it is right",
    "uncertain": "no conclusion passed the threshold; this is the best one",
    "no_answer": "the model reached no conclusion",
    "error": "the model failed",
}


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2))


def print_tuning(trials: Sequence["Trial"]) -> None:
    header = ["ZeRO stage", "Micro-batch", "Recomputed", "Tokens/s", "Peak GiB", "Planned GiB"]
    rows = []
    for trial in trials:
        layout = trial.layout
        cells = [str(layout.zero_stage), str(layout.micro_batch_size)]
        cells.append(f"{layout.activation_checkpointing:.0%}")
        if trial.failure:
            cells += ["failed", ""]
        else:
            cells += [f"{trial.tokens_per_second:,.0f}", f"{trial.memory_gib:.1f}"]
        rows.append([*cells, f"{trial.planned_gib:.1f}"])
    print(Table("Speed over all processes, and the memory of one", header, rows).markdown())
    for trial in trials:
        if trial.failure:
            print(printable(f"\n{trial.layout} failed: {trial.failure}"))


def print_pretraining(results: dict[str, Any]) -> None:
    print(
        f"Held-out loss: {results['loss_before']:.3f} before, {results['loss_after']:.3f} after "
        f"({results['tokens']:,} tokens trained on, {results['validation_tokens']:,} held out)",
        flush=True,
    )


def print_distillation(results: dict[str, Any]) -> None:
    print(
        f"Draft acceptance: {results['acceptance_before']:.1%} before, "
        f"{results['acceptance_after']:.1%} after (expected, over {results['validation_tokens']:,} "
        f"tokens of {results['questions']:,} held-out questions)"
    )
    for name in ("before", "after"):
        figures = results[name]
        low, high = figures["interval"]
        print(
            f"  {name:<6}  accepted length {figures['accepted_length']:.2f} ({low:.2f} to "
            f"{high:.2f}); by position {' '.join(f'{p:.0%}' for p in figures['by_position'])}"
        )
    print(f"  Best number of speculative tokens: {results['speculative_tokens']}", flush=True)


def show_event(event: Event) -> None:
    say("\n".join(event_lines(event)), "dim" if event.kind == "pop" else "")


def print_answer(result: Result) -> None:
    lines = [result.answer or "(no answer)", ""]
    lines.append(
        f"Status: {result.status} ({result.monitor} {result.state:.2f}, threshold "
        f"{result.sigma:g}): {_STATUS_NOTES[result.status]}."
    )
    if result.trace and result.trace[0].note:
        lines.append(f"The question was too long: {result.trace[0].note}.")
    lines.append("Sources:" if result.citations else "Sources: none")
    for citation in result.citations:
        lines += [
            f"  [{citation.number}] {citation.source}",
            f"      {shorten(citation.text, 300)}",
        ]
    print(printable("\n".join([*lines, "This is not medical advice."])), flush=True)
