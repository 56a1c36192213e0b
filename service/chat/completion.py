"""A result as OpenAI's chat completion, whole or as the chunks of a stream."""

import time
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pydantic import BaseModel, Field

from agent import Event, Result
from agent.trace.text import event_lines
from service.chat.annotations import Annotation, annotations_of, in_places_of_their_numbers
from service.chat.request import MODEL
from service.replies import frame
from service.showing.markdown import inert
from service.showing.text import answer_text, has_passed
from service.showing.verdict import Verdict, verdict_fields


class Reply(BaseModel):
    role: Literal["assistant"] = "assistant"
    content: str | None = Field(description="null if there is a refusal")
    refusal: str | None = Field(default=None, description="Why no checked JSON can be given")
    annotations: list[Annotation] = []


class Choice(BaseModel):
    index: int = 0
    message: Reply
    finish_reason: Literal["stop", "length"]


class Usage(BaseModel):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


class Completion(Verdict):
    id: str
    object: Literal["chat.completion"] = "chat.completion"
    created: int
    model: str
    choices: list[Choice]
    usage: Usage
    ignored: list[str]


@dataclass(frozen=True)
class Completer:
    """Writes the reply to one request."""

    id: str
    ignored: list[str]
    gives_json: bool
    streams_usage: bool
    created: int = field(default_factory=lambda: int(time.time()))

    def completion(self, result: Result) -> Completion:
        finish_reason: Literal["stop", "length"] = "length" if result.truncated else "stop"
        usage = Usage(
            prompt_tokens=result.usage.prompt_tokens,
            completion_tokens=result.usage.generated_tokens,
            total_tokens=result.usage.prompt_tokens + result.usage.generated_tokens,
        )
        return Completion(
            id=self.id,
            created=self.created,
            model=MODEL,
            choices=[Choice(message=self._reply(result), finish_reason=finish_reason)],
            usage=usage,
            ignored=self.ignored,
            **verdict_fields(result),
        )

    def opening_chunk(self) -> bytes:
        return self._chunk({"role": "assistant", "content": ""})

    def chunks(self, item: Event | Result) -> bytes:
        """An event is one chunk of reasoning. The result is all the chunks that end the stream."""
        if isinstance(item, Event):
            steps = inert("\n".join(event_lines(item)))
            return self._chunk({"reasoning_content": f"{steps}\n"})
        completion = self.completion(item)
        [choice] = completion.choices
        delta = choice.message.model_dump(include={"content", "refusal"}, exclude_none=True)
        if choice.message.annotations:
            annotations = in_places_of_their_numbers(item, choice.message.content or "")
            delta["annotations"] = [annotation.model_dump() for annotation in annotations]
        frames = [self._chunk(delta)]
        # The verdict is in the delta too, since the stream helper of OpenAI's client keeps
        # nothing else of a later chunk.
        verdict = completion.model_dump(include={*Verdict.model_fields, "ignored"})
        frames.append(self._chunk({"verdict": verdict}, choice.finish_reason, **verdict))
        if self.streams_usage:
            frames.append(self._frame(choices=[], usage=completion.usage.model_dump()))
        frames.append(b"data: [DONE]\n\n")
        return b"".join(frames)

    def _reply(self, result: Result) -> Reply:
        """JSON has no room for a warning, so values that failed are given as a refusal only."""
        if self.gives_json and not has_passed(result):
            is_blank = result.status == "no_answer"  # Its JSON has null for every value.
            shown = replace(result, answer="") if is_blank else result
            return Reply(content=None, refusal=answer_text(shown))
        content = result.answer if self.gives_json else answer_text(result)
        return Reply(content=content, annotations=list(annotations_of(result, content).values()))

    def _chunk(
        self, delta: dict[str, Any], finish_reason: str | None = None, **more: object
    ) -> bytes:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return self._frame(choices=[choice], **more)

    def _frame(self, **fields: object) -> bytes:
        head = {"id": self.id, "created": self.created, "model": MODEL}
        return frame({**head, "object": "chat.completion.chunk", **fields})
