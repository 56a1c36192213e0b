"""The HTTP service: its own routes, beside OpenAI's and the page."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.exceptions import HTTPException
from starlette.routing import Route

from agent import Event, Result
from agent.monitors.paper import Scores
from agent.result import plain
from configs.schema import ServiceSettings
from inference.engine import EngineError
from knowledge.tool import Passage
from service import replies
from service.answering import Answering
from service.backend import Backend
from service.caller import caller_of
from service.chat.routes import chat_routes
from service.guard import PROBES, Guard
from service.keys import Keys
from service.mcp_server import mcp_over_http
from service.monitoring import Monitoring
from service.origins import allow_origins
from service.replies import documented, frame, json_reply, problem_reply
from service.schemas import Ask, Health, Score, Search, ToolCard, Verification, Verify
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import waiting

_PAGE = Path(__file__).parent / "page"
_MCP = "/mcp"
_NO_ROUTE = "There is no such route. An OpenAI client's base URL ends in /v1, and MCP is at /mcp."
_MAX_FAULTS = 5  # of a malformed request, in one reply


def create_app(backend: Backend, settings: ServiceSettings, key: str | None = None) -> FastAPI:
    """`key` is the secret of TCRAG_API_KEY. The keys in `settings` hold beside it."""
    keys = Keys(settings, key)
    keys.require_fit(backend.tools)
    answering = Answering(backend, settings)
    mcp_app, mcp_running = mcp_over_http(answering, settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with waiting("getting ready for the first question"):
            await backend.warm_up()
        async with mcp_running:
            yield
        await backend.aclose()

    app = FastAPI(
        title="tcrag",
        summary="Cited, checked answers from the TC-RAG agent. They are no medical advice.",
        version=version("tcrag"),
        docs_url=None,  # these two pages would load their scripts from a CDN
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
        exception_handlers={
            TcragError: _refuse,
            HTTPException: _refuse,
            RequestValidationError: _refuse,
        },
    )
    app.include_router(chat_routes(answering))
    app.include_router(_agent_routes(answering))
    app.include_router(_operating_routes(backend, answering.monitoring))
    app.router.routes.append(Route(_MCP, mcp_app))
    app.mount("/page", StaticFiles(directory=_PAGE))
    spec = app.openapi()  # FastAPI keeps this object, and serves it as we leave it.
    _complete_spec(spec, has_keys=bool(keys))
    routes = {*spec["paths"], "/", _MCP}
    app.add_middleware(Guard, settings=settings, keys=keys, answering=answering, routes=routes)
    allow_origins(app, settings, has_keys=bool(keys))
    return app


def _agent_routes(answering: Answering) -> APIRouter:
    backend = answering.backend
    router = APIRouter(prefix="/v1")
    events = {200: {"description": "Events, or a trace", "content": {"text/event-stream": {}}}}

    def render(item: Event | Result) -> bytes:
        if isinstance(item, Event):
            return frame(plain(item), item.kind)
        return frame(item.to_dict(), "result")

    @router.post("/ask", responses=documented(400, 413, 429, 503) | events)
    async def ask(request: Ask, http: Request) -> Response:
        """The events `start`, then each `push` and `pop`, then `result` or `error`."""
        caller = caller_of(http.scope)
        job = await answering.prepare(caller, request)
        if not request.stream:
            result = await job()
            return json_reply(result.to_dict())
        start = {
            "monitor": job.agent.monitor.name,
            "sigma": job.agent.sigma,
            "request_id": caller.request_id,
            "queued": answering.admission.must_wait,
            "max_seconds": job.agent.settings.max_seconds,
        }
        return replies.event_stream(frame(start, "start"), job, render, error_event="error")

    @router.post("/verify", response_model=Verification, responses=documented(400, 413, 429, 503))
    async def verify(request: Verify) -> Response:
        """Check any answer against its passages, claim by claim."""
        async with answering.admission.turn():
            agent = await backend.agent()
            check = await agent.verifier.verify_async(
                request.question,
                request.answer,
                request.passages,
                form=request.form,
                context=request.context,
                language=request.language,
            )
        return json_reply(check.to_dict())

    @router.post("/score", responses=documented(400, 413, 429, 503))
    async def score(request: Score) -> Scores:
        """The paper's cppl and uct of a text, as a direct reply to the question."""
        async with answering.admission.turn():
            agent = await backend.agent()
            return await agent.score_async(request.question, request.text)

    @router.get("/tools", responses=documented())
    async def tools(http: Request) -> list[ToolCard]:
        """The searches and the functions that the caller's key allows."""
        reach = await answering.reach(caller_of(http.scope))
        return await reach.cards()

    @router.post(
        "/search", response_model=list[Passage], responses=documented(400, 404, 413, 429, 502)
    )
    async def search(request: Search, http: Request) -> Response:
        """One tool's passages, best first."""
        passages = await answering.search(
            caller_of(http.scope), request.query, request.tool, request.k, request.filters
        )
        return json_reply(plain(tuple(passages)))

    return router


def _operating_routes(backend: Backend, monitoring: Monitoring) -> APIRouter:
    router = APIRouter()

    @router.get("/health", responses=documented())
    async def health() -> Health:
        """The process is alive."""
        return Health()

    @router.get("/ready", responses=documented(503))
    async def ready() -> Health:
        """The model answers."""
        try:
            await backend.require_ready()
        except TcragError:  # This route needs no key, so its reply must not name an address.
            raise EngineError("The model server does not answer.") from None
        return Health()

    @router.get("/metrics", responses=documented() | {200: {"content": {"text/plain": {}}}})
    async def metrics() -> Response:
        return Response(monitoring.exposition(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @router.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_PAGE / "index.html")

    return router


async def _refuse(http: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status = error.status_code
        message = _NO_ROUTE if status == 404 else error.detail
    elif isinstance(error, RequestValidationError):
        status = 400
        message = _explain_malformed(error)
    else:
        assert isinstance(error, TcragError)
        status = replies.status_of(error)
        message = str(error)
    caller_of(http.scope).record.refusal = message
    reply = problem_reply(status, message)
    if isinstance(error, HTTPException):
        reply.headers.update(error.headers or {})
    return reply


def _explain_malformed(error: RequestValidationError) -> str:
    faults = []
    for fault in error.errors()[:_MAX_FAULTS]:
        if fault["type"] == "json_invalid":  # Its place is a character, and no field.
            return f"The body is not valid JSON: {fault['ctx']['error']}."
        path = fault["loc"][1:] or ["body"]  # The first part says only that it is in the body.
        field = ".".join(map(str, path))
        faults.append(f"{field[:80]}: {fault['msg']}")
    message = f"{'; '.join(faults)}."
    if isinstance(error.body, bytes):  # FastAPI did not take it for JSON.
        message += " Send JSON, with Content-Type: application/json."
    return message


def _complete_spec(spec: dict[str, Any], *, has_keys: bool) -> None:
    """FastAPI knows nothing of the guard's key, nor that we answer 400 where it would 422."""
    for path, methods in spec["paths"].items():
        for operation in methods.values():
            operation["responses"].pop("422", None)
            if has_keys and path not in PROBES:
                operation["security"] = [{"key": []}]
    spec["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
