"""OpenAI's chat completions, with the agent as the model."""

import time
import uuid
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from agent import Event, Result
from agent.prompt.prompt import Exchange
from agent.trace.text import event_lines
from service.answering import Answering
from service.backend import without_caveats
from service.caller import caller_of
from service.replies import Work, documented, event_stream, frame, json_reply
from service.schemas import MAX_TURNS, Ask, Filters, Verdict, answer_of
from tcrag_core.errors import TcragError

MODEL = "tcrag"
_EXAMPLE: dict[str, Any] = {"messages": [{"role": "user", "content": "When is metformin stopped?"}]}


class TextPart(BaseModel):
    type: Literal["text"]
    text: str


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[TextPart] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text for part in self.content)
        return self.content or ""


class StreamOptions(BaseModel):
    include_usage: bool | None = False


class ChatRequest(BaseModel):
    """Other fields, and system messages, have no effect. The reply lists them under `ignored`."""

    model_config = ConfigDict(extra="allow", json_schema_extra={"examples": [_EXAMPLE]})

    messages: list[Message] = Field(min_length=1, max_length=MAX_TURNS)
    model: str = Field(MODEL, description="Any name reaches the one agent")
    stream: bool | None = False
    stream_options: StreamOptions | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    seed: Annotated[int, Field(gt=-(1 << 53), lt=1 << 53)] | None = None
    n: Literal[1] | None = 1
    filters: Filters = None


class Reply(BaseModel):
    role: Literal["assistant"] = "assistant"
    content: str


class Choice(BaseModel):
    index: int = 0
    message: Reply
    finish_reason: Literal["stop"] = "stop"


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


class ModelCard(BaseModel):
    id: str = MODEL
    object: Literal["model"] = "model"
    created: int
    owned_by: str = "tcrag"


class Models(BaseModel):
    object: Literal["list"] = "list"
    data: list[ModelCard]


def chat_routes(answering: Answering) -> APIRouter:
    router = APIRouter(prefix="/v1")
    card = ModelCard(created=int(time.time()))
    chunks: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}

    @router.get("/models", responses=documented())
    async def models() -> Models:
        return Models(data=[card])

    @router.get(f"/models/{MODEL}", responses=documented())
    async def model() -> ModelCard:
        return card

    @router.post(
        "/chat/completions",
        response_model=Completion,
        responses=documented(400, 413, 429, 503) | chunks,
    )
    async def complete(request: ChatRequest, http: Request) -> Response:
        """A stream has the steps in `reasoning_content`, and the answer once it is checked."""
        ask = _ask(request)
        head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": MODEL}
        work = await answering.prepare(
            caller_of(http.scope), ask, temperature=request.temperature, seed=request.seed
        )
        if request.stream:
            return _stream(request, head, work)
        result = await work(None)
        return json_reply(_completion(request, head, result).model_dump())

    return router


def _ask(request: ChatRequest) -> Ask:
    """The last question and its history. User messages in a row count as one question."""
    history: list[Exchange] = []
    asked: list[str] = []
    for message in request.messages:
        if message.role == "user":
            asked.append(message.text)
        elif message.role == "assistant" and asked:
            history.append(("\n".join(asked), without_caveats(message.text)))
            asked = []
    question = "\n".join(asked).strip()
    if not question:
        raise TcragError("messages: they must end with a question of the user's.")
    return Ask.model_construct(question=question, history=history, filters=request.filters)


def _completion(request: ChatRequest, head: dict[str, Any], result: Result) -> Completion:
    verdict = dict(answer_of(result))
    answer = verdict.pop("answer")
    usage = Usage(
        prompt_tokens=result.usage.prompt_tokens,
        completion_tokens=result.usage.generated_tokens,
        total_tokens=result.usage.prompt_tokens + result.usage.generated_tokens,
    )
    return Completion(
        choices=[Choice(message=Reply(content=answer))],
        usage=usage,
        ignored=_ignored(request),
        **head,
        **verdict,
    )


def _ignored(request: ChatRequest) -> list[str]:
    """The request's fields and kinds of message that have no effect."""
    extra_fields = request.model_extra or {}
    ignored = [name for name, value in extra_fields.items() if value is not None]
    other_roles = {message.role for message in request.messages} - {"user", "assistant"}
    ignored += [f"{role} messages" for role in sorted(other_roles)]
    return ignored


def _stream(request: ChatRequest, head: dict[str, Any], work: Work) -> Response:
    chunk_head = {**head, "object": "chat.completion.chunk"}

    def chunk(delta: dict[str, Any], finish_reason: str | None = None, **more: object) -> bytes:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return frame({**chunk_head, "choices": [choice], **more})

    def closing_chunks(result: Result) -> bytes:
        completion = _completion(request, head, result)
        verdict = completion.model_dump(include={*Verdict.model_fields, "ignored"})
        frames = [chunk({"content": completion.choices[0].message.content})]
        # The verdict is in the delta too, since the stream helper of OpenAI's client keeps
        # nothing else of a later chunk.
        frames.append(chunk({"verdict": verdict}, finish_reason="stop", **verdict))
        if request.stream_options and request.stream_options.include_usage:
            usage = completion.usage.model_dump()
            frames.append(frame({**chunk_head, "choices": [], "usage": usage}))
        frames.append(b"data: [DONE]\n\n")
        return b"".join(frames)

    def render(item: Event | Result) -> bytes:
        if isinstance(item, Event):
            return chunk({"reasoning_content": "\n".join(event_lines(item)) + "\n"})
        return closing_chunks(item)

    opening = chunk({"role": "assistant", "content": ""})
    return event_stream(opening, work, render)
