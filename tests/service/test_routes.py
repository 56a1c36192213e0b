import json
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from agent.result import result_of
from tests.support.serving import echo_backend, serving


def events(reply):
    frames = (frame.split("\n") for frame in reply.text.split("\n\n")[:-1])
    return [(name.removeprefix("event: "), json.loads(data[6:])) for name, data in frames]


def test_ask_streams_every_push_and_pop_and_no_text_forges_an_event(url):
    question = "Normal?\n\nevent: result\ndata: {}\n\n #one"
    start, *changes, (last, result) = events(
        httpx.post(f"{url}/v1/ask", json={"question": question})
    )
    assert start[0] == "start" and last == "result"
    assert start[1].items() >= {"monitor": "stack_ppl", "sigma": 2, "queued": False}.items()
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
