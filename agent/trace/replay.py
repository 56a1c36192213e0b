"""Rebuild, from a trace, the requests in which the model wrote an action's body."""

from collections.abc import Iterator
from itertools import groupby

from agent.actions import Choice
from agent.prompt.prompt import Prompt
from agent.result import Action, Event, Result
from agent.stack import Entry, Stack
from configs.schema import AgentSettings
from inference.speculation.requests import Request
from inference.tokenizer import ChatTokenizer
from tcrag_core.storage.manifest import digest


def requests_of(
    result: Result, tokenizer: ChatTokenizer, context_length: int, settings: AgentSettings
) -> Iterator[Request]:
    """A trace holds text, so any model's tokenizer will do. It holds no earlier exchanges."""
    tools = result.tools or {event.tool: "" for event in result.trace if event.tool}
    prompt = Prompt(tokenizer, context_length, tools, settings, result.question, (), result.form)
    stack, tried = Stack(prompt.question, result.sigma), list[Entry]()
    for step, grouped in groupby(result.trace[1:], lambda event: event.step):
        events = list(grouped)
        first = events[0]
        given = step == 1 and settings.searches_first and first.text == prompt.short_question
        if first.by == "model" and not given and prompt.room(stack) >= 0:
            pops = len(events) if first.cause is Action.BACKTRACK else 1
            choice = Choice(first.cause, first.tool if first.kind == "push" else None, pops)
            ids = prompt.tokens(stack, tried) + prompt.label(choice)
            yield Request(digest(result.question), ids, choice.longest(settings), [*choice.stops])
        for event in events:
            if event.kind == "push":
                stack.push(_entry(event, tokenizer))
            elif len(stack) > 1:
                popped = stack.pop()
                searched = popped.tool and first.by == "model" and not settings.paper
                repeated = event.note == "discarded before"
                if searched and event.cause is Action.BACKTRACK and not repeated:
                    tried.append(popped)


def _entry(event: Event, tokenizer: ChatTokenizer) -> Entry:
    return Entry(
        event.action,
        event.text,
        tuple(tokenizer.encode(f" {event.text}")),
        tool=event.tool,
        passages=event.passages,
        note=event.note,
        doubted=event.cause is Action.CONCLUSION and event.action is Action.THOUGHT,
    )
