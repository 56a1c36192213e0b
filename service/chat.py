"""OpenAI's chat completions, with the agent as the model."""

import time
import uuid
from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field

from agent import Agent, Event, Result
from agent.prompt.prompt import Exchange
from agent.trace.text import event_lines
from service.backend import CAVEATS, Backend
from service.replies import Work, documented, event_stream, frame, json_reply
from service.schemas import MAX_TURNS, Ask, Verdict, answer_of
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
        parts = self.content or ""
        return parts if isinstance(parts, str) else "\n".join(part.text for part in parts)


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


def chat_routes(backend: Backend, asking: Callable[[Agent, Ask], Work]) -> APIRouter:
    router, card = APIRouter(prefix="/v1"), ModelCard(created=int(time.time()))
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
    async def complete(request: ChatRequest) -> Response:
        """A stream has the steps in `reasoning_content`, and the answer once it is checked."""
        ask, agent = _ask(request.messages), await backend.agent()
        if own := request.model_dump(include={"temperature", "seed"}, exclude_none=True):
            agent = Agent(agent.engine, agent.tools, agent.settings.model_copy(update=own))
        head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": MODEL}
        if request.stream:
            return _stream(request, head, asking(agent, ask))
        return json_reply(_completion(request, head, await asking(agent, ask)(None)).model_dump())

    return router


def _ask(messages: list[Message]) -> Ask:
    """Messages of the user's that follow each other are one question."""
    history: list[Exchange] = []
    asked: list[str] = []
    for message in messages:
        if message.role == "user":
            asked.append(message.text)
        elif message.role == "assistant" and asked:
            answer = message.text
            for caveat in CAVEATS["uncertain"]:  # or the model would learn to write it
                answer = answer.removesuffix(caveat)
            history.append(("\n".join(asked), answer.strip()))
            asked = []
    if not (question := "\n".join(asked).strip()):
        raise TcragError("messages: they must end with a question of the user's.")
    return Ask.model_construct(question=question, history=history)


def _completion(request: ChatRequest, head: dict[str, Any], result: Result) -> Completion:
    verdict = dict(answer_of(result))
    read, written = result.usage.prompt_tokens, result.usage.generated_tokens
    roles = {message.role for message in request.messages} - {"user", "assistant"}
    extra = [name for name, value in (request.model_extra or {}).items() if value is not None]
    return Completion(
        choices=[Choice(message=Reply(content=verdict.pop("answer")))],
        usage=Usage(prompt_tokens=read, completion_tokens=written, total_tokens=read + written),
        ignored=[*extra, *(f"{role} messages" for role in sorted(roles))],
        **head,
        **verdict,
    )


def _stream(request: ChatRequest, head: dict[str, Any], work: Work) -> Response:
    head = head | {"object": "chat.completion.chunk"}

    def chunk(delta: dict[str, Any], finish: str | None = None, **more: object) -> bytes:
        return frame(
            head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]} | more
        )

    def render(item: Event | Result) -> bytes:
        if isinstance(item, Event):
            return chunk({"reasoning_content": "\n".join(event_lines(item)) + "\n"})
        whole = _completion(request, head | {"object": "chat.completion"}, item)
        extras = whole.model_dump(include={*Verdict.model_fields, "ignored"})
        # In the delta too, since the client's stream helper keeps nothing else of a later chunk.
        frames = [
            chunk({"content": whole.choices[0].message.content}),
            chunk({"verdict": extras}, "stop", **extras),
        ]
        if request.stream_options and request.stream_options.include_usage:
            frames.append(frame(head | {"choices": [], "usage": whole.usage.model_dump()}))
        return b"".join([*frames, b"data: [DONE]\n\n"])

    return event_stream(chunk({"role": "assistant", "content": ""}), work, render)
