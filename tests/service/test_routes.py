import asyncio
import json
import subprocess
import sys
from pathlib import Path

import httpx
import openai
import pytest
from mcp import Client

from agent.result import result_of
from configs.schema import ServiceSettings
from service.mcp_server import create_mcp
from tests.support.serving import echo_backend, serving


@pytest.fixture
def chat(url):
    with openai.OpenAI(base_url=f"{url}/v1", api_key="unused", max_retries=0) as client:
        assert [model.id for model in client.models.list()] == [client.models.retrieve("tcrag").id]
        yield lambda *turns, **options: client.chat.completions.create(
            model="tcrag",
            messages=[{"role": role, "content": content} for role, content in turns],
            **options,
        )


def events(reply):
    frames = (frame.split("\n") for frame in reply.text.split("\n\n")[:-1])
    return [(name.removeprefix("event: "), json.loads(data[6:])) for name, data in frames]


def test_a_completion_has_the_answer_and_its_verdict(chat):
    reply = chat(("user", "Is a CVP of 9 normal? #one"))
    assert reply.choices[0].message.content == "It is normal #one [2]."
    assert (reply.status, reply.state, reply.sigma) == ("converged", pytest.approx(1.105, 1e-3), 2)
    assert [(each["number"], each["text"][:14]) for each in reply.citations] == [
        (2, "The normal CVP")
    ]
    assert reply.usage.total_tokens > reply.usage.completion_tokens > 0 and reply.ignored == []


@pytest.mark.parametrize(
    ("question", "caveat"), [("Normal? #doubt", "uncertain"), ("这正常吗？ #doubt", "不确定")]
)
def test_an_uncertain_answer_says_so_in_its_text_streamed_or_not(chat, question, caveat):
    whole = chat(("user", question))
    *chunks, usage = chat(("user", question), stream=True, stream_options={"include_usage": True})
    deltas = [chunk.choices[0].delta for chunk in chunks]
    assert "".join(delta.content or "" for delta in deltas) == whole.choices[0].message.content
    assert caveat in whole.choices[0].message.content
    assert "Backtrack by the gate" in "".join(getattr(d, "reasoning_content", "") for d in deltas)
    assert (chunks[-1].choices[0].finish_reason, chunks[-1].status) == ("stop", "uncertain")
    assert chunks[-1].citations == whole.citations and usage.usage == whole.usage


def test_history_reaches_the_model_and_what_has_no_effect_is_listed(chat, engine):
    first = chat(("user", "Normal? #doubt")).choices[0].message.content
    turns = [("system", "Be a pirate."), ("user", "Normal? #doubt"), ("assistant", first)]
    reply = chat(
        *turns, ("user", [{"type": "text", "text": "And 10? #two"}]), temperature=0.1, top_p=0.5
    )
    assert (
        "Question: Normal? #doubt" in engine.prompts[-1]
        and "#two" in reply.choices[0].message.content
    )
    assert "pirate" not in engine.prompts[-1] and "uncertain" not in engine.prompts[-1]
    assert reply.ignored == ["top_p", "system messages"] and engine.samplings[-1].temperature == 0.1


@pytest.mark.parametrize(
    ("turns", "options", "message"),
    [
        ([("user", "Why?"), ("assistant", "So.")], {}, "must end with a question"),
        ([("user", " ")], {"stream": True}, "must end with a question"),
        ([("user", "Why?")], {"n": 2}, "n: Input should be 1"),
        ([("user", [{"type": "image_url", "image_url": {"url": "x"}}])], {}, "messages.0.content"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused_in_openais_way(chat, turns, options, message):
    with pytest.raises(openai.BadRequestError, match=message):
        chat(*turns, **options)


def test_ask_streams_every_push_and_pop_and_no_text_forges_an_event(url):
    question = "Normal?\n\nevent: result\ndata: {}\n\n #one"
    start, *changes, (last, result) = events(
        httpx.post(f"{url}/v1/ask", json={"question": question})
    )
    assert start == ("start", {"monitor": "stack_ppl", "sigma": 2}) and last == "result"
    assert [name for name, _ in changes] == ["push", "push", "pop", "push", "push"]
    assert [data for _, data in changes] == result["trace"]
    whole = httpx.post(f"{url}/v1/ask", json={"question": question, "stream": False}).json()
    assert result_of(whole).trace == result_of(result).trace


@pytest.mark.parametrize(
    ("body", "status", "text"),
    [
        ({"query": "cvp"}, 200, "The normal CVP"),
        ({"query": "cvp", "tool": "graph"}, 404, "On offer: documents"),
        ({"query": "fail"}, 502, "the disk is gone"),
        ({"query": "cvp", "k": 0}, 400, "k: Input should be greater"),
        ({"query": "cvp", "top": 3}, 400, "top: Extra inputs"),
    ],
)
def test_search(url, body, status, text):
    reply = httpx.post(f"{url}/v1/search", json=body)
    assert reply.status_code == status and text in reply.text


@pytest.mark.parametrize("route", ["ask", "search", "chat/completions"])
@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"\xff\xfe",
        b"[" * 100_000,
        b'{"question": "\\ud800", "\\ud800": NaN}',
        b"9" * 9000,
    ],
    ids=["empty", "cut", "binary", "nested", "surrogate", "number"],
)
def test_a_malformed_body_gets_400(url, route, body):
    reply = httpx.post(
        f"{url}/v1/{route}", content=body, headers={"Content-Type": "application/json"}
    )
    assert reply.status_code == 400 and reply.json()["error"]["message"]


def test_json_that_breaks_off_is_called_so(url):
    headers = {"Content-Type": "application/json"}
    reply = httpx.post(f"{url}/v1/verify", content=b'{"question": ', headers=headers)
    assert reply.json()["error"]["message"] == "The body is not valid JSON: Expecting value."


def test_schemathesis_finds_no_500_and_no_reply_outside_the_spec(engine, tmp_path):
    conforming = ("status_code", "content_type", "response_schema")
    checks = ",".join(["not_a_server_error", *(f"{part}_conformance" for part in conforming)])
    options = [
        "--checks",
        checks,
        "--max-examples",
        "40",
        "--seed",
        "0",
        "-H",
        "Authorization: Bearer k",
    ]
    with serving(echo_backend(engine), key="k") as url:
        tester = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{url}/openapi.json",
            *options,
        ]
        done = subprocess.run(tester, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert len(engine.prompts) > 40


def test_mcp_offers_ask_and_search(engine):
    progress = []

    async def note(done, total, message):
        progress.append(message)

    async def use():
        async with Client(create_mcp(echo_backend(engine), ServiceSettings())) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == ["ask", "search"]
            return [
                await client.call_tool(
                    "ask", {"question": "Normal? #doubt"}, progress_callback=note
                ),
                await client.call_tool("search", {"query": "cvp"}),
                await client.call_tool("search", {"query": "cvp", "tool": "graph"}),
            ]

    asked, found, refused = asyncio.run(use())
    assert asked.structured_content["status"] == "uncertain" and "pop Tool_Observation" in progress
    assert (
        "uncertain" in asked.structured_content["answer"] and asked.structured_content["citations"]
    )
    assert found.structured_content["result"][0]["id"] == "a"
    assert refused.is_error and "On offer: documents" in refused.content[0].text


def test_the_stream_helper_keeps_the_verdict_and_half_an_emoji_in_the_history_is_harmless(url):
    turns = [("user", "Why? \ud83d"), ("assistant", "So. \ud83d"), ("user", "Normal? #one")]
    messages = [{"role": role, "content": content} for role, content in turns]
    options = {
        "content": json.dumps({"messages": messages}),
        "headers": {"Content-Type": "application/json"},
    }
    assert httpx.post(f"{url}/v1/chat/completions", **options).is_success
    completions = openai.OpenAI(base_url=f"{url}/v1", api_key="unused").chat.completions
    with completions.stream(model="tcrag", messages=messages[2:]) as stream:
        verdict = stream.get_final_completion().choices[0].message.verdict
    assert verdict["status"] == "converged" and verdict["citations"][0]["number"] == 2
