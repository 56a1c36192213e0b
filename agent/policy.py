"""Who makes the next move. In the paper that is the model: it picks an action, then writes it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from agent.actions import CONCLUDE, REPLY_STOPS, Choice
from agent.moves import WRITINGS, Backtrack, Call, Conclusion, Move, Pass, Search
from agent.prompt.citations import unmarked
from agent.prompt.forms import is_short
from agent.prompt.parsing import body_end, opens_with_a_label, salvage
from agent.result import Action
from agent.run import Run
from inference.chat import Chat, Span
from inference.engine import Generation, Sampling, abilities_of

_ATTEMPTS = 3  # The model gets so many tries at a reply with a readable action (section 8.9).
_SEARCH_CHARACTERS = 1000  # An empty search stands for so much of the question's end.
_UNFINISHED_TOKENS = 4  # A cut body lacks its label, and the bytes of a character that broke off.


class Policy(Protocol):
    async def next(self, run: Run, choices: Sequence[Choice]) -> Move:
        """The move for this step. A policy that wraps another may pass it fewer `choices`."""


class ModelPolicy:
    """The model chooses a label under a constraint, and then writes the body freely."""

    async def next(self, run: Run, choices: Sequence[Choice]) -> Move:
        chat = run.chat()
        run.spent.prompt_tokens += run.model.length(chat)
        choice = await _choose(run, chat, choices)
        likeliest = choice or choices[0]
        if likeliest.given:
            return _given_search(run, likeliest)
        if choice:
            return _move(run, choice, await _write_body(run, chat, choice))
        return await _move_from_free_text(run, chat, choices)


def search_move(run: Run, tool: str, text: str, written: Span | None = None) -> Search:
    """A search for `text`, or for the question if that is empty."""
    if run.prompt.has_history and not run.whole_question and not run.spent.retrievals:
        # "And its dose?" is too little to judge passages by, but its first search names the drug.
        run.judge.question = f"{text} {run.judge.question}"
    return Search(tool, text or run.judge.question[-_SEARCH_CHARACTERS:], written=written)


async def write_aside(run: Run, chat: Chat, max_tokens: int) -> str:
    """The model's likeliest reply to a chat that is not the stack's, or nothing if that is cut."""
    run.spent.prompt_tokens += run.model.length(chat)
    sampling = replace(_sampling(run, stops=()), temperature=0, max_tokens=max_tokens, top_k=0)
    reply = await _write(run, chat, [], sampling)
    return "" if ran_into_the_limit(run, reply, max_tokens) else reply.text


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


async def _move_from_free_text(run: Run, chat: Chat, choices: Sequence[Choice]) -> Move:
    for _ in range(_ATTEMPTS):
        if run.tokens_left <= 0:
            break
        reply = await _write(run, chat, [], _sampling(run, REPLY_STOPS))
        found = salvage(reply.text, choices)
        if found:
            choice, start = found
            return _move(run, choice, _body_in(run, reply, choice, start))
        run.spent.malformed += 1
        chat = run.chat(retry=True)
    if CONCLUDE in choices and run.tokens_left > 0:
        # No reply could be parsed, so write the Conclusion label for the model.
        return _move(run, CONCLUDE, await _write_body(run, run.chat(), CONCLUDE))
    return Pass()


async def _write_body(run: Run, chat: Chat, choice: Choice) -> Generation:
    start = [Span(choice.label)]
    longest = choice.longest(run.settings.max_action_tokens)
    if choice.action is Action.CONCLUSION and run.answer_tokens:
        longest = min(longest, run.answer_tokens + 1)  # One more shows whether it goes on.
    if choice.opening:
        start.append(Span(run.model.text_of([choice.opening]), (choice.opening.id,)))
        run.spent.generated_tokens += 1
        longest -= 1
    sampling = _sampling(run, choice.stops)
    max_tokens = max(min(sampling.max_tokens, longest), 1)
    body = await _write(run, chat, start, replace(sampling, max_tokens=max_tokens))
    if choice.opening:
        tokens = (choice.opening, *body.tokens)
        body = replace(body, text=run.model.text_of(tokens), tokens=tokens)
    return _body_in(run, body, choice, start=0)


def _body_in(run: Run, reply: Generation, choice: Choice, start: int) -> Generation:
    in_prose = not is_short(run.prompt.form)
    end = body_end(reply.text, choice.action, start, is_call=choice.is_call, in_prose=in_prose)
    return run.model.part(reply, start, end)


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


def _move(run: Run, choice: Choice, body: Generation) -> Move:
    text = body.text.strip()
    if choice.tool and choice.is_call:
        return Call(choice.tool, text, written=Span.of(body))
    if choice.tool:
        return search_move(run, choice.tool, text, Span.of(body))
    if choice.action is Action.BACKTRACK:
        return Backtrack(text, choice.pops)
    # A chat server is only asked to start with a label, and its model may search instead.
    if not unmarked(text) or opens_with_a_label(text, Action.OBSERVATION):
        return Pass()
    most = run.answer_tokens if choice.action is Action.CONCLUSION else None
    if most and len(body.tokens) > most:
        text = run.model.text_of(body.tokens[:most]).rstrip("\ufffd")  # A character may break off.
        kept = replace(body, text=text, tokens=body.tokens[:most], truncated=True)
        return Conclusion(text.strip(), kept, was_cut=True)
    limit = min(run.settings.max_action_tokens, run.tokens_left + len(body.tokens))
    return WRITINGS[choice.action](text, body, was_cut=ran_into_the_limit(run, body, limit))


def ran_into_the_limit(run: Run, body: Generation, limit: int) -> bool:
    """A user's own engine may give no end token, so a short body counts as whole."""
    counts_are_estimates = not abilities_of(run.model.engine).continues
    is_at_the_limit = len(body.tokens) >= limit - _UNFINISHED_TOKENS
    return body.truncated and (is_at_the_limit or counts_are_estimates)
