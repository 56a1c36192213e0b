"""A push or pop as lines of text."""

import math

from agent.result import Action, Event
from knowledge.labels import edition_label
from tcrag_core.output.progress import printable


def event_lines(event: Event, width: int = 160, passage_width: int = 90) -> list[str]:
    """The event, indented by its place in the stack, and the passages that it brings."""
    level = event.depth - 1 if event.kind == "push" else event.depth
    bars = "| " * level
    state = "inf" if math.isinf(event.state) else f"{event.state:.2f}"
    line = f"{event.step:>2} {event.kind:<4} state {state:>7}  {bars}{_name(event)}: "
    line += shorten(event.text, width)
    if event.kind == "pop" or event.by == "gate":
        cause = "searched" if event.cause is Action.OBSERVATION else event.cause
        line += f" ({cause} by the {event.by})"
    if event.note:
        line += f" [{shorten(event.note, width)}]"
    lines = [line]
    if event.kind == "push" and event.action in (Action.OBSERVATION, Action.QUERY):
        for passage in event.passages:
            label = edition_label(passage.metadata)
            text = f"{label} {shorten(passage.text, passage_width)}".lstrip()
            lines.append(f"{'':23}{bars}  [{passage.number}] {text}")
    if event.kind == "push" and event.cause is Action.CONCLUSION:
        for claim in event.claims:
            if claim.verdict != "supported":
                text = shorten(claim.text, passage_width)
                lines.append(f"{'':23}{bars}  {claim.verdict.replace('_', ' ')}: {text}")
    return [printable(line) for line in lines]


def _name(event: Event) -> str:
    if event.cause is Action.CONCLUSION and event.action is Action.THOUGHT:
        return f"{event.cause} -> {event.action}"
    if event.is_call:
        return f"Call {event.tool}"
    return f"Search {event.tool}" if event.tool else event.action


def shorten(text: str, width: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else f"{line[: width - 1]}…"
