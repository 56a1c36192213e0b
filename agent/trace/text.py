"""A push or pop as lines of text."""

import math

from agent.result import Action, Event
from tcrag_core.output.progress import printable


def event_lines(event: Event, width: int = 160, passage_width: int = 90) -> list[str]:
    """The event, indented by its place in the stack, and the passages that it brings."""
    level = event.depth - (event.kind == "push")
    name = f"Search {event.tool}" if event.tool else event.action
    if event.cause is Action.CONCLUSION and event.action is Action.THOUGHT:
        name = f"{event.cause} -> {event.action}"
    state = "inf" if math.isinf(event.state) else f"{event.state:.2f}"
    line = f"{event.step:>2} {event.kind:<4} state {state:>7}  {'| ' * level}{name}: "
    line += shorten(event.text, width)
    if event.kind == "pop" or event.by == "gate":
        cause = "lead followed" if event.cause is Action.OBSERVATION else event.cause
        line += f" ({cause} by the {event.by})"
    lines = [f"{line} [{shorten(event.note, width)}]" if event.note else line]
    if event.kind == "push" and event.action is Action.OBSERVATION:
        indent = f"{'':23}{'| ' * level}  "
        lines += (f"{indent}[{p.number}] {shorten(p.text, passage_width)}" for p in event.passages)
    return list(map(printable, lines))


def shorten(text: str, width: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else f"{line[: width - 1]}…"
