"""The requests that the agent sends to its model, rebuilt from a trace."""

from agent import assembly
from agent.actions import Choice
from agent.loop import solve
from agent.result import Result
from agent.trace.replay import Step
from configs.schema import AgentSettings
from inference.chat import ChatEncoder, Span
from inference.speculation.requests import Request
from inference.tokenizer import ChatTokenizer
from tcrag_core.storage.manifest import digest
from tcrag_core.system.tasks import run_to_its_end


def requests_of(
    result: Result, tokenizer: ChatTokenizer, context_length: int, settings: AgentSettings
) -> list[Request]:
    """The requests in which a model would write the actions of a trace.

    A trace holds text, so any model's tokenizer will do. It holds no earlier exchanges.
    """
    encoder = ChatEncoder(tokenizer)
    requests = []
    for step in steps_of(result, tokenizer, context_length, settings):
        if step.body_was_given:
            continue
        request = Request(
            question=digest(result.question),
            prompt=encoder.ids(step.chat, [Span(step.choice.label)]),
            max_tokens=step.choice.longest(settings.max_action_tokens),
            stop=list(step.choice.stops),
            actions=[_action_of(step.choice)],
            language=result.language,
        )
        requests.append(request)
    return requests


def steps_of(
    result: Result, tokenizer: ChatTokenizer, context_length: int, settings: AgentSettings
) -> list[Step]:
    """The model's own steps in a trace, but for those whose prompt exceeds `context_length`."""
    run, replay = assembly.assemble_replay(result, tokenizer, context_length, settings)
    run_to_its_end(solve(run, policy=replay, monitor=replay, retriever=replay, caller=replay))
    return replay.steps


def _action_of(choice: Choice) -> str:
    """The word that the label opens with, such as Search."""
    return choice.label.split()[0].removesuffix(":")
