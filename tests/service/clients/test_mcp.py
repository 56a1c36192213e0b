"""The official MCP client: in process, over standard input and output, and over HTTP."""

import asyncio
import json
import os
from contextlib import asynccontextmanager, suppress

import httpx
import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from configs.schema import ServiceSettings
from service.mcp_server import create_mcp
from tests.support.commands import command, wait_for
from tests.support.mock_vllm import MockVllm
from tests.support.serving import echo_backend, serving, wards_backend

MODES = pytest.mark.parametrize("mode", ["auto", "legacy"])


@asynccontextmanager
async def connected(url, key=None, mode="auto", **headers):
    if key:
        headers["Authorization"] = f"Bearer {key}"
    async with httpx2.AsyncClient(headers=headers, trust_env=False) as http:
        transport = streamable_http_client(f"{url}/mcp", http_client=http)
        async with Client(transport, mode=mode) as client:
            yield client


def call(url, tool, arguments, **connection):
    async def use():
        async with connected(url, **connection) as client:
            return await client.call_tool(tool, arguments)

    return asyncio.run(use())


def test_it_offers_ask_and_search(engine):
    async def use():
        async with Client(create_mcp(echo_backend(engine), ServiceSettings())) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == ["ask", "search"]
            return [
                await client.call_tool("ask", {"question": "Normal? #doubt"}),
                await client.call_tool("search", {"query": "cvp"}),
                await client.call_tool("search", {"query": "cvp", "tool": "graph"}),
            ]

    asked, found, refused = asyncio.run(use())
    answer = asked.structured_content
    assert answer["status"] == "uncertain" and "uncertain" in answer["answer"]
    assert answer["citations"] and found.structured_content["result"][0]["id"] == "a"
    assert refused.is_error and "On offer: documents" in refused.content[0].text


@pytest.mark.heavy
def test_the_command_answers_over_standard_input_and_output():
    async def use(model_url):
        settings = ["agent.monitor=stack_ppl", "agent.sigma=2"]
        program, *words = command("mcp", "--url", model_url, "--recipe", "laptop", *settings)
        server = StdioServerParameters(command=program, args=words, env=dict(os.environ))
        async with Client(server) as client:
            return await client.call_tool("ask", {"question": "Normal?", "context": "CVP 9."})

    with MockVllm() as model:
        answer = asyncio.run(use(model.url)).structured_content
    assert answer["status"] == "converged" and "normal" in answer["answer"]


@MODES
def test_over_http_ask_takes_history_context_and_language_and_reports_progress(url, engine, mode):
    progress = []

    async def note(done, total, message):
        progress.append(message)

    async def use():
        async with connected(url, mode=mode) as client:
            first = await client.call_tool("ask", {"question": "Normal? #doubt"}, None, note)
            arguments = {
                "question": "And 10? #two",
                "history": [["Normal? #doubt", first.structured_content["answer"]]],
                "context": '{"creatinine": 1.40}',
                "language": "zh",
            }
            return await client.call_tool("ask", arguments)

    second = asyncio.run(use()).structured_content
    assert "pop Tool_Observation" in progress and "**来源**" in second["answer"]
    prompt = engine.prompts[-1]
    assert "1.40" in prompt and "do not rely on it" in prompt and "uncertain" not in prompt


@MODES
def test_it_needs_the_key_and_a_bound_key_finds_only_its_own(engine, monkeypatch, tmp_path, mode):
    monkeypatch.setenv("ED_KEY", "of-the-ward")
    keys = {"ed": {"variable": "ED_KEY", "filter": {"ward": "ed"}}}
    audit_log = tmp_path / "audit.jsonl"
    with serving(wards_backend(engine), key="right", keys=keys, audit_log=audit_log) as url:
        for key in (None, "wrong"):
            with pytest.raises(ExceptionGroup):
                call(url, "search", {"query": "cvp"}, key=key, mode=mode)
        assert httpx.post(f"{url}/mcp", json={}).status_code == 401
        everything = call(url, "search", {"query": "cvp"}, key="right", mode=mode)
        bound = {"key": "of-the-ward", "mode": mode}
        own = call(url, "search", {"query": "cvp"}, **bound)
        asked = call(url, "ask", {"question": "Normal?", "filters": {"date": "2025"}}, **bound)
        widened = call(url, "search", {"query": "cvp", "filters": {"ward": "icu"}}, **bound)

    def wards(found):
        return [passage["metadata"]["ward"] for passage in found.structured_content["result"]]

    assert (wards(everything), wards(own)) == (["ed", "icu"], ["ed"])
    assert asked.structured_content["citations"] == [] and "cmH2O" not in "".join(engine.prompts)
    assert widened.is_error and "outside what this key may search" in widened.content[0].text
    [line] = map(json.loads, audit_log.read_text().splitlines())
    assert (line["route"], line["key"], line["outcome"]) == ("/mcp", "ed", "answered")


def test_with_a_key_it_answers_under_any_host_name(engine):
    with serving(echo_backend(engine), key="k") as url:
        assert not call(url, "search", {"query": "cvp"}, key="k", Host="tcrag.test").is_error


@MODES
def test_it_shares_the_services_limits_and_a_client_that_leaves_ends_its_work(engine, mode):
    async def ask_until_admitted(client):
        """The handshake keeps the only place for a moment after its reply."""
        while True:
            with suppress(MCPError):
                return await client.call_tool("ask", {"question": "Normal? #hold"})

    async def use(url):
        async with connected(url, mode=mode) as client:
            held = asyncio.create_task(ask_until_admitted(client))
            await asyncio.to_thread(wait_for, lambda: engine.holding)
            assert httpx.post(f"{url}/v1/search", json={"query": "cvp"}).status_code == 429
            held.cancel()

    with serving(echo_backend(engine), concurrency=1, queue=0, max_body_bytes=2000) as url:
        asyncio.run(use(url))
        wait_for(lambda: engine.cancelled == 1)
        assert httpx.post(f"{url}/mcp", content=b" " * 2001).status_code == 413


def test_a_crash_is_an_error_result_and_its_text_is_neither_sent_nor_logged(url, caplog):
    crashed = call(url, "ask", {"question": "Is Mr Moss well? #crash"})
    assert crashed.is_error and "The service failed" in crashed.content[0].text
    assert "ValueError" in caplog.text and "Moss" not in caplog.text + crashed.content[0].text


@pytest.mark.parametrize(
    ("tool", "arguments", "unknown"),
    [("ask", {"question": "Normal?"}, "contxt"), ("search", {"query": "cvp"}, "filter")],
)
def test_an_unknown_argument_is_refused_and_not_dropped(url, engine, tool, arguments, unknown):
    refused = call(url, tool, {**arguments, unknown: "eGFR 20"})
    assert refused.is_error and f"no argument '{unknown}'" in refused.content[0].text
    assert "filters" in refused.content[0].text and not engine.prompts
