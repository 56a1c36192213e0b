"""Have the model put its answer into a schema, and mend what does not fit."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from agent.prompt.citations import unmarked, with_own_marks_set_apart
from agent.prompt.fitting import on_one_line
from agent.prompt.templating import Templates
from agent.replies import ran_into_the_limit
from agent.result import Citation, Result
from agent.run import Run
from agent.tools.faults import faults_of, summary
from agent.tools.json_schema import Schema
from agent.tools.json_text import BadJson, one_line, read_object, read_value
from inference.chat import Chat, Span, Turn
from inference.engine import Generation, Sampling
from tcrag_core.errors import TcragError

TRIES = 3
MAX_TOKENS = 2048  # This holds unless the caller sets a limit.
_MIN_TOKENS = 32
_NUMBER_TOKENS = 8  # A passage's "[n] " and its line break take no more.


class CutOff(Exception):
    """The JSON ran into the limit of tokens. The message is for the reader."""


class Filling:
    """The request has a prompt of its own, since the loop's asks for labelled actions."""

    def __init__(self, run: Run, schema: Schema, text: Templates, max_tokens: int | None) -> None:
        self._run = run
        self._schema = schema
        self._text = text
        self._most_tokens = max_tokens or MAX_TOKENS
        self.passages_left_out = 0

    async def fill(self, result: Result) -> Any:
        """A value that fits the schema."""
        first = self._chat(result)
        chat = first
        for _ in range(TRIES):
            room = self._room(chat)
            reply = await self._write(chat, room)
            if ran_into_the_limit(self._run, reply, room):  # 15 may be the start of 150.
                raise CutOff(self._text("cut_off", tokens=room))
            try:
                is_an_object = self._schema.root.get("type") == "object"
                data = read_object(reply.text) if is_an_object else read_value(reply.text)
                faults = summary(faults_of(data, self._schema))
            except BadJson as error:
                faults = str(error)
            if not faults:
                return data
            mending = Turn(said=(Span(reply.text),), reply=self._text("mend", faults=faults))
            chat = replace(first, turns=(mending,))
        raise TcragError(self._text("invalid", tries=TRIES, faults=faults))

    def _chat(self, result: Result) -> Chat:
        """As many passages as leave room for the JSON and one mended copy, the cited ones first."""
        model = self._run.model
        free = model.engine.context_length - model.length(self._chat_with(result, []))
        free -= min(2 * self._most_tokens, free // 2)
        cited = {citation.number for citation in result.citations}
        passages = sorted(self._run.stack.passages, key=lambda each: each.number not in cited)
        shown = []
        for passage in passages:
            line = with_own_marks_set_apart(on_one_line(passage.text))
            tokens = model.encoder.text_length(line) + _NUMBER_TOKENS
            if tokens <= free:
                shown.append(replace(passage, text=line))
                free -= tokens
        self.passages_left_out = len(passages) - len(shown)
        return self._chat_with(result, sorted(shown, key=lambda each: each.number))

    def _chat_with(self, result: Result, passages: Sequence[Citation]) -> Chat:
        request = self._text(
            "request",
            passages=passages,
            question=self._run.whole_question or self._run.prompt.question,
            answer=unmarked(result.answer),
            schema=one_line(self._schema.root),
        )
        return Chat(opening=(("system", self._text("system")), ("user", request)))

    def _room(self, chat: Chat) -> int:
        free = self._run.model.engine.context_length - self._run.model.length(chat)
        if free < min(_MIN_TOKENS, self._most_tokens):
            raise TcragError(self._text("no_room"))
        return min(free, self._most_tokens)

    async def _write(self, chat: Chat, max_tokens: int) -> Generation:
        run = self._run
        sampling = Sampling(
            max_tokens=max_tokens,
            temperature=0.0,
            seed=run.settings.seed,
            json_schema=self._schema.root,
        )
        reply = await run.model.write(chat, (), sampling)
        length = run.model.length(chat)
        run.spent.generations += 1
        run.spent.prompt_tokens += length
        run.spent.prefilled_tokens += max(length - reply.cached_tokens, 0)
        run.spent.generated_tokens += len(reply.tokens)
        return reply
