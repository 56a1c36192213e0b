"""Spans, as the SDK exports them. MARKER stands for patient text."""

import asyncio
import sys

import httpx
import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes
from opentelemetry.semconv.attributes import error_attributes, http_attributes, server_attributes
from opentelemetry.trace import SpanKind, StatusCode

from agent.tools import mcp_tools
from inference.engine import EngineError
from service.backend import Backend
from tcrag import Agent, AgentSettings, open_engine
from tcrag_core import telemetry
from tests.support.mock_chat import MockChat
from tests.support.mock_vllm import MockVllm
from tests.support.scripted import FOREVER, ScriptedEngine, Shelf
from tests.support.serving import serving

MARKER = "zhangsan"
TRACE_ID = "4bf92f3577b34da6a3ce929d0e0e4736"
PARENT_ID = "00f067aa0ba902b7"
REFUSING_SERVER = """
from mcp.server import MCPServer
from mcp.shared.exceptions import MCPError

server = MCPServer("ward")

@server.tool(description="Find a bed.")
def bed(patient: str) -> str:
    raise MCPError(-32602, f"no bed for {patient}")

server.run()
"""


@pytest.fixture
def spans(monkeypatch):
    """The global provider can be set only once, so this one takes the tracers' place."""
    exporter = InMemorySpanExporter()
    provider = TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(telemetry, "_TRACER", provider.get_tracer("tcrag"))
    monkeypatch.setattr("mcp.shared._otel._tracer", provider.get_tracer("mcp"))
    yield exporter.get_finished_spans
    assert exporter.get_finished_spans()
    for span in exporter.get_finished_spans():
        assert MARKER not in span.to_json()
        if span.instrumentation_scope.name == "tcrag":
            assert_follows_the_conventions(span)


def assert_follows_the_conventions(span):
    modules = (gen_ai_attributes, error_attributes, http_attributes, server_attributes)
    known = {value for module in modules for value in vars(module).values() if type(value) is str}
    assert {key for key in span.attributes if not key.startswith("tcrag.")} <= known
    if "http.route" not in span.attributes:
        operation = span.attributes[gen_ai_attributes.GEN_AI_OPERATION_NAME]
        assert operation in [each.value for each in gen_ai_attributes.GenAiOperationNameValues]
        assert span.name.startswith(f"{operation} ")


def settings(steps):
    return AgentSettings(monitor="none", profile="strong", max_steps=steps, tool_seconds=5)


def weight(patient: str) -> str:
    """Look up a patient's weight."""
    if "lost" in patient:
        raise LookupError(f"no chart for {patient}")
    return f"{patient} weighs 70 kg"


def test_searches_calls_and_their_failures_are_spans_with_none_of_their_text(spans):
    shelf = Shelf(**{MARKER: f"{MARKER} has gout.", f"{MARKER} lost": OSError(f"{MARKER} is gone")})
    steps = [
        ("Search documents", MARKER),
        ("Search documents", f"{MARKER} lost"),
        ("Call weight", f'{{"patient": "{MARKER}"}}'),
        ("Call weight", f'{{"patient": "{MARKER} lost"}}'),
        ("Conclusion", f"{MARKER} weighs 70 kg."),
    ]
    agent = Agent(ScriptedEngine(*steps), [shelf, weight], settings(5), instructions=MARKER)
    result = agent.ask(f"What does {MARKER} weigh?", context=f"{MARKER} is 80.")
    assert sum(MARKER in event.note for event in result.trace if event.kind == "push") == 2

    *children, question = spans()
    assert [(span.name, span.attributes.get("error.type")) for span in children] == [
        ("retrieval documents", None),
        ("retrieval documents", "OSError"),
        ("execute_tool weight", None),
        ("execute_tool weight", "ToolFailure"),
    ]
    assert [span.status.is_ok for span in children] == [True, False, True, False]
    assert {span.parent.span_id for span in children} == {question.context.span_id}
    assert children[0].attributes["tcrag.passages"] == 1
    assert question.name == "invoke_agent tcrag"
    assert question.attributes["tcrag.status"] == "converged"
    assert question.attributes["gen_ai.usage.output_tokens"] == result.usage.generated_tokens


def test_a_failure_a_crash_and_a_cancellation_leave_only_their_type(spans):
    def ask(body):
        agent = Agent(ScriptedEngine(("Conclusion", body)), [], settings(1))
        return asyncio.run(
            asyncio.wait_for(agent.ask_async(MARKER), 0.2 if body is FOREVER else 60)
        )

    assert ask(EngineError(MARKER)).error == MARKER
    with pytest.raises(ValueError, match=MARKER):
        ask(ValueError(MARKER))
    with pytest.raises(TimeoutError):
        ask(FOREVER)
    kinds = [span.attributes["error.type"] for span in spans()]
    assert kinds == ["_OTHER", "ValueError", "CancelledError"]
    assert {span.status.status_code for span in spans()} == {StatusCode.ERROR}


@pytest.mark.heavy
def test_one_trace_runs_from_the_caller_through_the_service_to_the_model_server(spans):
    headers = {"traceparent": f"00-{TRACE_ID}-{PARENT_ID}-01", "baggage": f"patient={MARKER}"}
    with MockVllm() as model:
        model.text = f" {MARKER} is well."
        backend = Backend(lambda: open_engine(url=model.url), list, settings(1))
        with serving(backend) as url:
            body = {"question": f"Is {MARKER} well?"}
            reply = httpx.post(f"{url}/v1/ask?for={MARKER}", json=body, headers=headers)
            stray = httpx.get(f"{url}/{MARKER}", headers={"traceparent": MARKER})
    assert MARKER in reply.text and stray.status_code == 404

    by_name = {span.name: span for span in spans()}
    request = by_name["POST /v1/ask"]
    question = by_name["invoke_agent tcrag"]
    completion = by_name["text_completion tcrag"]
    assert (request.kind, f"{request.parent.span_id:016x}") == (SpanKind.SERVER, PARENT_ID)
    assert request.attributes["tcrag.request.id"] == reply.headers["x-request-id"]
    assert question.parent.span_id == request.context.span_id
    assert completion.parent.span_id == question.context.span_id
    assert completion.attributes["server.port"] == model.server_port
    body, sent = model.requests[-1]
    assert completion.attributes["gen_ai.usage.input_tokens"] == len(body["prompt"])
    assert sent["traceparent"].startswith(f"00-{TRACE_ID}-{completion.context.span_id:016x}-")
    assert "baggage" not in sent
    assert by_name["GET other"].parent is None


@pytest.mark.heavy
def test_a_chat_server_has_chat_spans(spans):
    with MockChat() as model:
        Agent(open_engine(url=model.url), [], settings(1)).ask(MARKER)
    *chats, question = spans()
    assert chats[-1].attributes["gen_ai.operation.name"] == "chat"
    assert chats[-1].parent.span_id == question.context.span_id


@pytest.mark.heavy
def test_an_mcp_servers_complaint_stays_out_of_the_spans_of_its_sdk(spans):
    tools = mcp_tools(command=[sys.executable, "-c", REFUSING_SERVER])
    steps = [(f"Call {tools[0].name}", f'{{"patient": "{MARKER}"}}'), ("Conclusion", "None.")]
    agent = Agent(ScriptedEngine(*steps), tools, settings(2))
    result = agent.ask("Which bed?", approve=lambda call: True)
    assert f"no bed for {MARKER}" in result.trace[1].note


def test_with_no_sdk_nothing_is_added_to_a_request():
    with telemetry.agent_span():
        assert telemetry.trace_headers() == {}
