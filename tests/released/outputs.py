"""The keys of the JSON that commands print, that runs store and that the service sends."""

import contextlib
import io
import json
import re
import shutil
from pathlib import Path

import httpx

from tcrag.cli import main
from tests.support.mock_vllm import MockVllm
from tests.support.serving import EchoEngine, echo_backend, serving
from tests.support.tiny import NOTES

NO_MODELS = "knowledge.embedder=null knowledge.reranker=null"


def keys(name, value):
    """One line for each path to a key. The items of a list count as one."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"{name} {key}"
            yield from keys(f"{name} {key}", item)
    elif isinstance(value, list):
        for item in value:
            yield from keys(f"{name} []", item)


def _printed(words):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        main(words.split())
    return output.getvalue()


def command_keys():
    """Run this in an empty folder."""
    shutil.copytree(NOTES, "notes")
    rows = "".join(f"Is case {n} odd?,normal\n" for n in range(10))
    Path("questions.csv").write_text(f"question,answer\n{rows}")
    with MockVllm() as model:
        agent = f"--kb kb --url {model.url} agent.monitor=stack_ppl agent.sigma=2"
        for words in (
            f"index notes --kb kb {NO_MODELS}",
            "search metformin --kb kb --json",
            f"ask Furosemide? --json {agent}",
            "doctor --json --recipe laptop --url " + model.url,
            "plan --json",
        ):
            yield from keys(f"tcrag {words.split()[0]} prints", json.loads(_printed(words)))
        _printed(f"eval questions.csv --out eval {agent}")
    yield from keys("tcrag read prints", json.loads(_printed("read notes").splitlines()[0]))
    yield from keys("tcrag calibrate prints", json.loads(_printed("calibrate eval --risk 0.5")))
    for name in ("report.json", "threshold.json", "answers.jsonl"):
        yield from stored_keys(Path("eval", name))


def stored_keys(path):
    text = path.read_text(encoding="utf-8")
    lines = text.splitlines() if path.suffix == ".jsonl" else [text]
    for line in lines:
        value = json.loads(line)
        value.pop("inputs", None)  # These only tell a stage whether it has to run again.
        yield from keys(f"{path.parent.name}/{path.name} holds", value)


def service_keys():
    ask = {"question": "Is a CVP of 9 normal?"}
    chat = {"model": "tcrag", "messages": [{"role": "user", "content": ask["question"]}]}
    posts = [
        ("/v1/ask", ask | {"stream": False}),
        ("/v1/ask", ask),
        ("/v1/ask", {}),
        ("/v1/search", {"query": "cvp"}),
        ("/v1/chat/completions", chat),
        ("/v1/chat/completions", chat | {"stream": True}),
    ]
    with serving(echo_backend(EchoEngine())) as url, httpx.Client(base_url=url) as client:
        for path, body in posts:
            reply = client.post(path, json=body)
            if reply.headers["content-type"].startswith("text/event-stream"):
                for event, data in re.findall(
                    r"^(?:event: (\w+)\n)?data: (\{.*)", reply.text, re.M
                ):
                    yield from keys(f"POST {path} streams {event or 'data'}", json.loads(data))
            else:
                yield from keys(f"POST {path} gives {reply.status_code}", reply.json())
        for path in ("/health", "/ready", "/v1/models", "/v1/tools"):
            yield from keys(f"GET {path} gives", client.get(path).json())
        for name in re.findall(r"^# TYPE (tcrag\S+)", client.get("/metrics").text, re.M):
            yield f"GET /metrics gives {name}"
