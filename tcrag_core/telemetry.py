"""OpenTelemetry spans that follow the GenAI conventions. Without an SDK they do nothing.

A span holds names that the operator chose, and numbers. It never holds a question, an answer, a
query, a tool's arguments or a passage. An error's message may quote any of those, so a span holds
only the error's type.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Literal
from urllib.parse import urlsplit

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace import SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

_AGENT = "tcrag"
_METHODS = ("DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT")
_DEFAULT_PORTS = {"http": 80, "https": 443}
_TRACER = trace.get_tracer(_AGENT)
_W3C = TraceContextTextMapPropagator()  # It leaves out baggage, which may hold any text.

Attributes = Mapping[str, str | int | float | None]


class Outcome:
    """How the work of a span has ended. No method takes free text."""

    def __init__(self, span: trace.Span) -> None:
        self._span = span

    def tokens(self, *, prompt: int, generated: int, cached: int = 0) -> None:
        self._span.set_attribute("gen_ai.usage.input_tokens", prompt)
        self._span.set_attribute("gen_ai.usage.output_tokens", generated)
        self._span.set_attribute("gen_ai.usage.cache_read.input_tokens", cached)

    def finished(self, *, truncated: bool) -> None:
        reason = "length" if truncated else "stop"
        self._span.set_attribute("gen_ai.response.finish_reasons", [reason])

    def found(self, passages: int) -> None:
        self._span.set_attribute("tcrag.passages", passages)

    def answered(
        self, *, status: Literal["converged", "uncertain", "no_answer", "error"], steps: int
    ) -> None:
        self._span.set_attribute("tcrag.status", status)
        self._span.set_attribute("tcrag.steps", steps)
        if status == "error":
            _mark_failed(self._span, "_OTHER")

    def replied(self, status: int) -> None:
        self._span.set_attribute("http.response.status_code", status)
        if status >= 500:
            _mark_failed(self._span, str(status))


def agent_span() -> AbstractContextManager[Outcome]:
    """One question, from its first step to its result."""
    attributes = {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.provider.name": _AGENT,
        "gen_ai.agent.name": _AGENT,
    }
    return _span(f"invoke_agent {_AGENT}", SpanKind.INTERNAL, attributes)


def model_span(
    operation: Literal["chat", "text_completion"],
    *,
    provider: str,
    model: str,
    url: str | None = None,
    max_tokens: int | None = None,
    temperature: float | None = None,
) -> AbstractContextManager[Outcome]:
    """One request to a model, with all its retries. A model in this process has no `url`."""
    attributes: dict[str, str | int | float | None] = {
        "gen_ai.operation.name": operation,
        "gen_ai.provider.name": provider,
        "gen_ai.request.model": model,
        "gen_ai.request.max_tokens": max_tokens,
        "gen_ai.request.temperature": None if temperature is None else float(temperature),
    }
    if url:
        server = urlsplit(url)  # The rest of a URL may hold a password.
        attributes["server.address"] = server.hostname
        attributes["server.port"] = server.port or _DEFAULT_PORTS[server.scheme]
    kind = SpanKind.CLIENT if url else SpanKind.INTERNAL
    return _span(f"{operation} {model}", kind, attributes)


def tool_span(tool: str) -> AbstractContextManager[Outcome]:
    """One call of a function. `tool` is the name of a tool that exists, never a model's word."""
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": tool,
        "gen_ai.tool.type": "function",
    }
    return _span(f"execute_tool {tool}", SpanKind.INTERNAL, attributes)


def retrieval_span(tool: str, k: int) -> AbstractContextManager[Outcome]:
    """One search, for at most `k` passages."""
    attributes: Attributes = {
        "gen_ai.operation.name": "retrieval",
        "gen_ai.data_source.id": tool,
        "gen_ai.request.top_k": float(k),
    }
    return _span(f"retrieval {tool}", SpanKind.CLIENT, attributes)


def request_span(
    method: str, route: str, headers: Iterable[tuple[bytes, bytes]], request_id: str | None = None
) -> AbstractContextManager[Outcome]:
    """One request to the service, in the trace that its `traceparent` header names.

    `route` is one of ours, never the path that a client wrote.
    """
    is_known = method in _METHODS
    attributes = {
        "http.request.method": method if is_known else "_OTHER",
        "http.route": route,
        "tcrag.request.id": request_id,
    }
    name = f"{method if is_known else 'HTTP'} {route}"
    if trace.get_current_span().is_recording():  # An instrumented server has read the header.
        return _span(name, SpanKind.INTERNAL, attributes)
    carrier = {key.decode("latin-1"): value.decode("latin-1") for key, value in headers}
    return _span(name, SpanKind.SERVER, attributes, parent=_W3C.extract(carrier, Context()))


def trace_headers() -> dict[str, str]:
    """The headers by which a server joins the current trace. Empty if nothing is recorded."""
    headers: dict[str, str] = {}
    if trace.get_current_span().is_recording():
        _W3C.inject(headers)
    return headers


@contextmanager
def unrecorded() -> Iterator[None]:
    """A library's own spans in here are not sampled. Use it where they may quote an error."""
    current = trace.get_current_span().get_span_context()
    unsampled = trace.SpanContext(current.trace_id, current.span_id, is_remote=False)
    with trace.use_span(trace.NonRecordingSpan(unsampled)):
        yield


@contextmanager
def _span(
    name: str, kind: SpanKind, attributes: Attributes, parent: Context | None = None
) -> Iterator[Outcome]:
    given = {key: value for key, value in attributes.items() if value is not None}
    span = _TRACER.start_span(name, context=parent, kind=kind, attributes=given)
    if not span.get_span_context().is_valid:  # No SDK is set up, so nothing needs to know of it.
        yield Outcome(span)
        return
    with trace.use_span(
        span, end_on_exit=True, record_exception=False, set_status_on_exception=False
    ):
        try:
            yield Outcome(span)
        except BaseException as error:  # A time limit, or a client that leaves, cancels the work.
            _mark_failed(span, type(error).__qualname__)
            raise


def _mark_failed(span: trace.Span, error_type: str) -> None:
    span.set_attribute("error.type", error_type)
    span.set_status(StatusCode.ERROR)
