"""ReAct (Yao et al. 2023): a Thought, an action and its observation, until the action is to answer.

It gets the help that the agent gets: the action is chosen among the legal ones, each observation
repeats the question, and the last step answers. Search takes the place of Search and Lookup.
"""

from collections.abc import Sequence
from typing import NamedTuple

from evaluation.baselines.toolkit import THOUGHT, Attempt, Baseline, PromptText
from inference.engine import CannotChoose, Sampling
from inference.tokenizer import Message

_ACTION = "Action:"
_SEARCH = "Action: Search {}:"
_FINISH = "Action: Finish:"
_SYSTEM = PromptText(
    en="""
Answer the question. Each reply is a Thought, and then one of these actions.
{% for tool in tools %}
Action: Search {{ tool.name }}: {{ tool.description }}
{% endfor %}
Action: Finish: {{ instruction }}.
""",
    zh="""
请回答问题。每次回复先写 Thought，再做以下一个动作。
{% for tool in tools %}
Action: Search {{ tool.name }}: {{ tool.description }}
{% endfor %}
Action: Finish: {{ instruction }}。
""",
)
_INTENT = PromptText(en="I need to look up {{ search }}.", zh="需要查找：{{ search }}。")


class _Hop(NamedTuple):
    """One search of a worked example."""

    query: str
    passages: Sequence[str]


async def solve(attempt: Attempt) -> str:
    messages = _opening(attempt)
    tool_of = {_SEARCH.format(tool.name): tool for tool in attempt.tools}
    step = 0
    while True:
        # 1. Think.
        step += 1
        prompt = attempt.prompt(messages, THOUGHT)
        thought = await attempt.write(prompt, THOUGHT, attempt.line_sampling())
        start = f"{THOUGHT}{thought.text}\n"

        # 2. Choose the action.
        prompt = attempt.prompt(messages, start)
        is_last_step = step >= attempt.settings.max_steps
        context_is_half_full = 2 * len(prompt) > attempt.engine.context_length
        if is_last_step or context_is_half_full:
            label = _FINISH
        else:
            label = await _choose(attempt, prompt, [*tool_of, _FINISH], step)

        # 3. Answer, or else search and show the model what was found.
        prompt = prompt + attempt.tokenizer.encode(label)
        if label == _FINISH:
            answer = await attempt.write(prompt, label, attempt.answer_sampling())
            return answer.text.strip()
        query = await attempt.write(prompt, label, attempt.line_sampling())
        passages = await attempt.search(query.text, [tool_of[label]])
        messages.append(("assistant", f"{start}{label}{query.text}"))
        messages.append(("user", f"Observation:\n{attempt.turn(passages)}"))


def _opening(attempt: Attempt) -> list[Message]:
    """The instructions, the agent's worked examples in ReAct's format, and the question."""
    system = attempt.render(_SYSTEM, tools=attempt.tools, instruction=attempt.guide.instruction)
    messages = [("system", system)]
    search_label = _SEARCH.format(attempt.tools[0].name)
    for example in attempt.guide.examples:
        if example.second_search:  # The second search finds the last passage.
            hops = [
                _Hop(example.search, example.passages[:-1]),
                _Hop(example.second_search, example.passages[-1:]),
            ]
        else:
            hops = [_Hop(example.search, example.passages)]
        messages.append(("user", attempt.example_turn(example.question)))
        learned = ""  # A second Thought opens with what the first search found.
        for hop in hops:
            intent = attempt.render(_INTENT, search=hop.query)
            reply = f"{THOUGHT}{learned} {intent}\n{search_label} {hop.query}"
            found = attempt.example_turn(example.question, hop.passages)
            messages.append(("assistant", reply))
            messages.append(("user", f"Observation:\n{found}"))
            learned = f" {hop.passages[-1]}"
        messages.append(("assistant", f"{THOUGHT} {example.thought}\n{_FINISH} {example.answer}"))
    messages.append(("user", attempt.turn()))
    return messages


async def _choose(attempt: Attempt, prompt: list[int], labels: list[str], step: int) -> str:
    settings = attempt.settings
    seed = None if settings.seed is None else settings.seed + step
    sampling = Sampling(max_tokens=1, temperature=settings.temperature, seed=seed)
    options = [attempt.tokenizer.encode(label) for label in labels]
    try:
        chosen = await attempt.engine.choose(prompt, options, sampling)
    except CannotChoose:
        return await _written_label(attempt, prompt, labels)
    return labels[chosen.index]


async def _written_label(attempt: Attempt, prompt: list[int], labels: list[str]) -> str:
    """Let the model write its action freely. If that is not a legal one, it must answer."""
    prompt = prompt + attempt.tokenizer.encode(_ACTION)
    reply = await attempt.write(prompt, _ACTION, attempt.line_sampling())
    for label in labels:
        if f"{_ACTION} {reply.text.lstrip()}".startswith(label):
            return label
    return _FINISH


BASELINE = Baseline(solve)
