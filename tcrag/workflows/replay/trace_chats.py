"""A trace as the chats that the model was shown, with the loss on the steps that were right."""

import sys
from collections.abc import Sequence

from agent import Result
from agent.prompt.citations import marks_in
from agent.rebuilding.requests import steps_of
from agent.result import Action, Event
from agent.trace.replay import Step
from configs import Recipe
from inference.tokenizer import ChatTokenizer
from tcrag.workflows.replay.chats import Outcome, fitted
from tcrag.workflows.trace_files import StoredTrace
from tcrag_core.chat.training import TrainingMessage


def outcome_of_real_use(stored: StoredTrace, tokenizer: ChatTokenizer, recipe: Recipe) -> Outcome:
    result = stored.result
    if result.monitor != "verified":
        return Outcome(fault="not checked by the verified monitor")
    if stored.has_history or result.whole_question:
        return Outcome(fault="followed earlier exchanges, which a trace does not hold")
    if stored.is_wrong:
        return Outcome(fault="marked wrong by its evaluation")
    return outcome_of_trace(result, tokenizer, recipe)


def outcome_of_trace(result: Result, tokenizer: ChatTokenizer, recipe: Recipe) -> Outcome:
    fault = _fault_of(result)
    if fault:
        return Outcome(tokens=result.usage.prefilled_tokens, fault=fault)
    # No context is set, so that nothing in a prompt is cut. A chat that is too long is left out.
    steps = steps_of(result, tokenizer, sys.maxsize, recipe.agent)
    reaches_the_end = bool(steps) and steps[-1].place == len(result.trace) - 1
    if not reaches_the_end or steps[-1].choice.action is not Action.CONCLUSION:
        return Outcome(fault="does not replay to its answer")
    return fitted(_chats(result, steps), tokenizer, recipe.data.sequence_length)


def _fault_of(result: Result) -> str:
    """Why the trace is no example of the protocol, or nothing if it is one."""
    if not result.conclusions:
        return "reached no conclusion"
    if result.truncated:
        return "cut off"
    if result.kind != "answer":
        return "gave no answer"
    if any(claim.verdict == "unchecked" for claim in result.claims):
        return "could not be checked"
    if result.status != "converged":
        return "failed the check"
    if result.data is not None:
        return "answered in JSON, by a schema that a trace does not hold"

    # The instructions, the patient's chart and each search's passages are in the trace's pushes.
    shown = {passage.number for event in result.trace for passage in event.passages}
    if not {citation.number for citation in result.citations} <= shown:
        return "rests on passages that its trace does not hold"
    if all(citation.origin == "instructions" for citation in result.citations):
        return "concluded without evidence"
    if result.form == "sentence" and not marks_in(result.answer):
        return "cited nothing"
    return ""


def _chats(result: Result, steps: Sequence[Step]) -> list[list[TrainingMessage]]:
    """Each right step is trained on once, after the very prompt in which it was taken.

    Most traces give one chat. A pop changes what the model sees, and so begins another.
    """
    wrong = _wrong_places(result.trace)
    chats: list[list[TrainingMessage]] = []
    for step in steps:
        if step.place in wrong:
            continue
        prompt = step.chat.messages()
        so_far = [(message.role, message.content) for message in chats[-1]] if chats else []
        if not chats or prompt[: len(so_far)] != so_far:
            chats.append([])
        chat = chats[-1]
        chat += [TrainingMessage(role, content) for role, content in prompt[len(chat) :]]
        reply = f"{step.choice.label} {_body(result, step)}".rstrip()
        chat.append(TrainingMessage("assistant", reply, is_trained=True))
    return chats


def _body(result: Result, step: Step) -> str:
    event = result.trace[step.place]
    if step.choice.action is Action.CONCLUSION:
        return result.answer  # The agent has corrected its citation marks.
    if step.choice.action is Action.BACKTRACK:
        return event.note
    if step.choice.action is Action.SUMMARY:  # This is a pop, and then the push of the summary.
        return result.trace[step.place + 1].text
    return event.text


def _wrong_places(trace: Sequence[Event]) -> set[int]:
    """The events that were backtracked, found nothing, or concluded before the last conclusion."""
    wrong: set[int] = set()
    stack: list[set[int]] = []  # For each entry, these are the events that made it.
    summarised: set[int] = set()  # The next push stands for these.
    for place, event in enumerate(trace):
        if event.kind == "push":
            stack.append({place, *summarised})
            summarised = set()
            was_doubted = event.cause is Action.CONCLUSION and place < len(trace) - 1
            found_nothing = bool(event.tool) and not event.passages
            if was_doubted or found_nothing:
                wrong.add(place)
        elif stack and event.cause is Action.SUMMARY:
            summarised |= {place, *stack.pop()}
        elif stack:
            wrong |= stack.pop()
    return wrong
