"""How results and the agent's stack look in a terminal."""

import json
import math
from typing import Any

from agent import Event, Result
from agent.result import Action
from tcrag_core.progress import printable, say

_STATUS_NOTES = {
    "converged": "the state value passed the threshold, which is no proof that it is right",
    "uncertain": "no conclusion passed the threshold; this is the best one",
    "no_answer": "the model reached no conclusion",
    "error": "the model failed",
}


def print_json(value: object) -> None:
    print(json.dumps(value, ensure_ascii=False, indent=2))


def print_pretraining(results: dict[str, Any]) -> None:
    print(
        f"Held-out loss: {results['loss_before']:.3f} before, {results['loss_after']:.3f} after "
        f"({results['tokens']:,} tokens trained on, {results['validation_tokens']:,} held out)",
        flush=True,
    )


def print_distillation(results: dict[str, Any]) -> None:
    print(
        f"Draft acceptance: {results['acceptance_before']:.1%} before, "
        f"{results['acceptance_after']:.1%} after "
        f"(expected, over {results['validation_tokens']:,} held-out tokens)",
        flush=True,
    )


def show_event(event: Event) -> None:
    say("\n".join(event_lines(event)), "dim" if event.kind == "pop" else "")


def event_lines(event: Event) -> list[str]:
    """A push or pop, indented by its place in the stack, and the passages that it brings."""
    level = event.depth - (event.kind == "push")
    name = f"Search {event.tool}" if event.tool else event.action
    if event.cause is Action.CONCLUSION and event.action is Action.THOUGHT:
        name = f"{event.cause} -> {event.action}"
    state = "inf" if math.isinf(event.state) else f"{event.state:.2f}"
    line = f"{event.step:>2} {event.kind:<4} state {state:>7}  {'| ' * level}{name}: "
    line += _shorten(event.text, 160)
    if event.kind == "pop" or event.by == "gate":
        line += f" ({event.cause} by the {event.by})"
    lines = [f"{line} [{_shorten(event.note, 160)}]" if event.note else line]
    if event.kind == "push" and event.action is Action.OBSERVATION:
        indent = f"{'':23}{'| ' * level}  "
        lines += (f"{indent}[{p.number}] {_shorten(p.text, 90)}" for p in event.passages)
    return list(map(printable, lines))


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
            f"      {_shorten(citation.text, 300)}",
        ]
    print(printable("\n".join([*lines, "This is not medical advice."])), flush=True)


def _shorten(text: str, width: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else f"{line[: width - 1]}…"
