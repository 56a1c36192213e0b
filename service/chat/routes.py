"""The routes that OpenAI's clients call."""

import math
import time
from dataclasses import replace
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from agent import Result
from agent.result import Usage
from service.answering import Answering
from service.caller import caller_of
from service.chat.completion import Completer, Completion
from service.chat.conversation import Conversation, conversation_of
from service.chat.request import MODEL, ChatRequest
from service.chat.side_tasks import reply_to_side_task
from service.replies import Listener, Work, documented, event_stream, json_reply, problem_reply
from service.schemas import Ask
from service.showing.wording import wording

_USE_CHAT = (
    "tcrag has no such route. Use POST /v1/chat/completions: `client.chat.completions` in OpenAI's "
    "client, `use_responses_api=False` in LangChain."
)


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
        caller = caller_of(http.scope)
        conversation = conversation_of(request.messages)
        wants_json = request.answer_schema is not None
        side_reply = None if wants_json else reply_to_side_task(conversation)
        if side_reply is None:
            ask = _ask(request, conversation)
            job = await answering.prepare(
                caller, ask, temperature=request.temperature, seed=request.seed
            )
            work = _with_notices(job, request, conversation)
        else:
            work = _replying(side_reply)
        completer = Completer(
            id=f"chatcmpl-{caller.request_id}",
            ignored=[*request.ignored_fields, *conversation.ignored],
            gives_json=wants_json or side_reply is not None,
            streams_usage=bool(request.stream_options and request.stream_options.include_usage),
        )
        if request.stream:
            return event_stream(completer.opening_chunk(), work, completer.chunks)
        result = await work(None)
        return json_reply(completer.completion(result).model_dump())

    @router.post("/responses", include_in_schema=False)
    @router.post("/completions", include_in_schema=False)
    async def name_the_route_to_use() -> Response:
        return problem_reply(404, _USE_CHAT)

    return router


def _ask(request: ChatRequest, conversation: Conversation) -> Ask:
    return Ask.model_construct(
        question=conversation.question,
        history=conversation.history,
        instructions=conversation.instructions,
        context=request.context or "",
        language=request.language,
        max_tokens=request.token_limit,
        json_schema=request.answer_schema,
        approve=request.approve or [],
        filters=request.filters,
    )


def _with_notices(job: Work, request: ChatRequest, conversation: Conversation) -> Work:
    """The same work, whose result also says what was left out of the request."""

    async def work(listener: Listener | None) -> Result:
        result = await job(listener)
        notices = [*result.notices, *conversation.notices(result.language)]
        mistaken = ", ".join(request.mistaken_fields)
        if mistaken:
            notices.append(wording(result.language)("fields_not_read", names=mistaken))
        return replace(result, notices=tuple(notices))

    return work


def _replying(text: str) -> Work:
    """Work that needs no model. Like a greeting, its result is chat, and claims nothing."""

    async def work(_: Listener | None) -> Result:
        nothing = Usage(
            steps=0,
            retrievals=0,
            prompt_tokens=0,
            prefilled_tokens=0,
            generated_tokens=0,
            seconds=0,
        )
        return Result(
            question="",
            answer=text,
            status="converged",
            kind="chat",
            state=math.inf,
            monitor="none",
            sigma=0,
            citations=(),
            trace=(),
            usage=nothing,
        )

    return work
