"""Who makes the next move. In the paper that is the model: it picks an action, and writes it.

Where the label is chosen under a constraint, that takes one request, and one more if the chosen
label begins like another, as with two searches. Where only one action is legal, its label is
written for the model.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from agent.actions import CONCLUDE, REPLY_STOPS, Choice
from agent.moves import Move, Pass, Search
from agent.prompt.parsing import salvage
from agent.replies import (
    Listener,
    body_in,
    move_of,
    move_of_whole_reply,
    ran_into_the_limit,
    search_move,
)
from agent.requesting import body_request, whole_request, writes_its_label
from agent.run import Run
from inference.chat import Chat, Span
from inference.engine import Generation, Sampling

_ATTEMPTS = 3  # The model gets so many tries at a reply with a readable action (section 8.9).


class Policy(Protocol):
    """The interface for choosing the agent's moves. Give yours as `Agent(policy=...)`.

    One policy serves all questions, so it should keep no state of its own.
    """

    async def next(self, run: Run, choices: Sequence[Choice]) -> Move:
        """Choose the move for this step.

        Args:
            run: The question, the stack and the step.
            choices: The actions that are advised. A policy that wraps another may pass it fewer.

        Returns:
            The move. One that the stack does not allow ends the run with the status `error`.
        """


class ModelPolicy:
    """The default policy, in which the model chooses each action and writes its text.

    The text is always written with no constraint, so that a monitor sees its raw probabilities.
    """

    async def next(self, run: Run, choices: Sequence[Choice]) -> Move:
        """Ask the model for the next move of `run`, which is one of `choices`."""
        chat = run.chat()
        run.spent.prompt_tokens += run.model.length(chat)

        # 1. A strong model writes the label and the body in one request.
        if writes_its_label(run, choices):
            move = await _move_in_one_request(run, chat, choices)
            if move:
                return move
            run.spent.malformed += 1
            if run.tokens_left <= 0:
                return Pass()

        # 2. Otherwise, or as the repair, the label is chosen under a constraint, and the body
        #    takes a request of its own.
        choice = await _choose(run, chat, choices)
        likeliest = choice or choices[0]
        if likeliest.given:
            return _given_search(run, likeliest)
        if choice:
            return await _move_after_label(run, chat, choice)

        # 3. A server that cannot be held to the labels is read as free text.
        return await _move_from_free_text(run, chat, choices)


async def write_aside(run: Run, chat: Chat, max_tokens: int) -> str:
    """The model's likeliest reply to a chat that is not the stack's, or nothing if that is cut."""
    run.spent.prompt_tokens += run.model.length(chat)
    sampling = replace(_sampling(run, stops=()), temperature=0, max_tokens=max_tokens, top_k=0)
    reply = await _write(run, chat, [], sampling)
    return "" if ran_into_the_limit(run, reply, max_tokens) else reply.text


async def _move_in_one_request(run: Run, chat: Chat, choices: Sequence[Choice]) -> Move | None:
    request = whole_request(run, choices)
    room = run.model.engine.context_length - run.model.length(chat)
    listener = Listener(run, choices)
    sampling = replace(
        _sampling(run, request.stops),
        max_tokens=min(request.max_tokens, room),
        until=listener,
    )
    reply = await _write(run, chat, request.start, sampling)
    if listener.has_refused and reply.truncated:
        # It was broken off. Without its thought it may open with a label, but it lacks its end.
        return None
    return move_of_whole_reply(run, reply, choices, sampling.max_tokens)


async def _choose(run: Run, chat: Chat, choices: Sequence[Choice]) -> Choice | None:
    """None if the server cannot constrain its decoding."""
    if len(choices) == 1:
        return choices[0]
    if not run.model.can_choose:
        return None
    labels = [choice.label for choice in choices]
    selection = await run.model.choose(chat, labels, _sampling(run, stops=()))
    if selection is None:
        return None
    run.spent.prefilled_tokens += selection.prefilled_tokens
    return choices[selection.index]


def _given_search(run: Run, choice: Choice) -> Search:
    assert choice.tool
    one_line = " ".join(choice.given.split())
    return search_move(run, choice.tool, choice.given.strip(), Span(f" {one_line}"))


async def _move_after_label(run: Run, chat: Chat, choice: Choice) -> Move:
    request = body_request(run, choice)
    sampling = replace(_sampling(run, request.stops), max_tokens=request.max_tokens)
    body = await _write(run, chat, request.start, sampling)
    if choice.opening:
        run.spent.generated_tokens += 1
        tokens = (choice.opening, *body.tokens)
        body = replace(body, text=run.model.text_of(tokens), tokens=tokens)
    return _move(run, body, choice, start=0)


async def _move_from_free_text(run: Run, chat: Chat, choices: Sequence[Choice]) -> Move:
    for _ in range(_ATTEMPTS):
        if run.tokens_left <= 0:
            break
        reply = await _write(run, chat, [], _sampling(run, REPLY_STOPS))
        found = salvage(reply.text, choices)
        if found:
            return _move(run, reply, *found)
        run.spent.malformed += 1
        chat = run.chat(retry=True)
    if CONCLUDE in choices and run.tokens_left > 0:
        # No reply could be parsed, so write the Conclusion label for the model.
        return await _move_after_label(run, run.chat(), CONCLUDE)
    return Pass()


def _move(run: Run, reply: Generation, choice: Choice, start: int) -> Move:
    body = body_in(run, reply, choice, start)
    limit = min(run.settings.max_action_tokens, run.tokens_left + len(body.tokens))
    return move_of(run, choice, body, limit=limit)


async def _write(run: Run, chat: Chat, start: Sequence[Span], sampling: Sampling) -> Generation:
    reply = await run.model.write(chat, start, sampling)
    run.spent.prefilled_tokens += run.model.length(chat, start) - reply.cached_tokens
    run.spent.generated_tokens += len(reply.tokens)
    run.spent.generations += 1
    return reply


def _sampling(run: Run, stops: tuple[str, ...]) -> Sampling:
    """For the next request. With a seed, each request of a run gets one of its own."""
    settings = run.settings
    run.spent.requests += 1
    return Sampling(
        max_tokens=min(settings.max_action_tokens, run.tokens_left),
        temperature=settings.temperature,
        seed=None if settings.seed is None else settings.seed * 1000 + run.spent.requests,
        stop=stops,
        top_k=run.top_k,
    )
