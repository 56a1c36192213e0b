"""The audit log, as the service writes it."""

import asyncio
import hashlib
import json
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from mcp import Client

from agent.trace.audit_log import AuditLine, read_audit_log
from configs.schema import ServiceSettings
from inference.engine import EngineError
from service.app import create_app
from service.audit import AuditLog
from service.backend import Backend
from service.mcp_server import create_mcp
from tcrag_core.errors import TcragError
from tests.support.commands import ROOT, wait_for
from tests.support.serving import Ward, echo_backend, serving

pytestmark = pytest.mark.heavy

CHAT = "/v1/chat/completions"
WRITER = """
import resource, sys
from pathlib import Path
from agent.trace.audit_log import AuditLine
from service.audit import AuditLog

path, name, count, most_bytes = sys.argv[1:]
log = AuditLog(Path(path))
if int(most_bytes):
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(most_bytes), int(most_bytes)))
print(flush=True)
sys.stdin.readline()
for number in range(int(count)):
    fields = dict(time="", route="", key=name, outcome="left", question="痛" * 100_000)
    log.append(AuditLine(request_id=f"{name}{number}", **fields))
"""


@pytest.fixture
def log(tmp_path):
    return tmp_path / "audit.jsonl"


def lines(log):
    return [json.loads(line) for line in log.read_bytes().splitlines()]


def ask(url, question, stream=False, headers=None, **more):
    body = {"question": question, "stream": stream, **more}
    return httpx.post(f"{url}/v1/ask", json=body, headers=headers, timeout=30)


def line_named(name):
    return AuditLine(time="", request_id=name, route="", key=None, outcome="left")


def writer(log, name, count, most_bytes=0):
    command = [sys.executable, "-c", WRITER, str(log), name, str(count), str(most_bytes)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen(command, cwd=ROOT, text=True, **pipes)


def test_each_route_writes_one_line_under_its_request_id(engine, log, tmp_path, monkeypatch):
    monkeypatch.setenv("WARD_KEY", "hush")
    (tmp_path / "manifest.json").write_text("{}")
    backend = Backend(lambda: engine, lambda: [Ward()], echo_backend(engine).settings, tmp_path)
    headers = {"Authorization": "Bearer hush", "X-Request-Id": "mine"}
    messages = [{"role": "user", "content": "正常吗？ #chat"}]
    tool_call = {"name": "ask", "arguments": {"question": "Why? #mcp"}}
    mcp = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": tool_call}
    with serving(backend, audit_log=log, keys={"ward": {"variable": "WARD_KEY"}}) as url:
        replies = [
            ask(url, "Why?\n#ask", headers=headers, history=[["Before?", "Yes."]]),
            ask(url, "Why? #stream", stream=True, headers=headers),
            httpx.post(url + CHAT, json={"messages": messages}, headers=headers),
            httpx.post(url + CHAT, json={"messages": messages, "stream": True}, headers=headers),
            httpx.post(f"{url}/mcp", json=mcp, headers=headers),
        ]
        httpx.post(f"{url}/v1/search", json={"query": "cvp"}, headers=headers)
        assert ask(url, "A stranger cannot fill the disk.").status_code == 401
    written = lines(log)
    assert [line["request_id"] for line in written] == [r.headers["x-request-id"] for r in replies]
    assert len({line["request_id"] for line in written}) == 5
    assert [line["route"] for line in written] == ["/v1/ask", "/v1/ask", CHAT, CHAT, "/mcp"]
    for line in written:
        assert (line["version"], line["key"], line["outcome"]) == (1, "ward", "answered")
        assert line["model"] == "echo"
        assert line["knowledge_base"] == hashlib.sha256(b"{}").hexdigest()[:16]
        assert datetime.now(UTC) - datetime.fromisoformat(line["time"]) < timedelta(minutes=10)
    assert written[0]["trace"] == replies[0].json()
    assert written[0]["history"] == [["Before?", "Yes."]]
    assert "正常吗" in log.read_text() and "hush" not in log.read_text()
    assert stat.S_IMODE(log.stat().st_mode) == 0o600


def test_mcp_over_standard_input_is_on_record(engine, log):
    async def use():
        async with Client(create_mcp(echo_backend(engine), ServiceSettings(audit_log=log))) as mcp:
            await mcp.call_tool("ask", {"question": "Why? #one"})
            await mcp.call_tool("ask", {"question": "Why?", "filters": {"ward": "icu"}})

    asyncio.run(use())
    endings = [(line["route"], line["key"], line["outcome"]) for line in lines(log)]
    assert endings == [("stdio", None, "answered"), ("stdio", None, "refused")]


@pytest.mark.parametrize("stream", [False, True])
def test_a_question_that_gets_no_answer_has_its_line_too(engine, log, stream):
    async def fail(prompt, sampling):
        raise EngineError("The model server went away.")

    with serving(echo_backend(engine), audit_log=log) as url:
        replies = [
            ask(url, "Why?", stream, filters={"wing": "a"}),
            ask(url, " ", stream),
            ask(url, "Why? #crash", stream),
        ]
        engine.generate = fail
        replies.append(ask(url, "Why?", stream))
    by_id = {line["request_id"]: line for line in lines(log)}
    unknown, blank, crashed, failed = (by_id[reply.headers["x-request-id"]] for reply in replies)
    assert len(lines(log)) == 4
    assert (unknown["outcome"], unknown["question"]) == ("refused", "Why?")
    assert "'wing' is unknown" in unknown["error"]
    assert blank["outcome"] == "refused" and "it is empty" in blank["error"]
    assert crashed["outcome"] == "failed" and crashed["error"].startswith("ValueError")
    assert (failed["outcome"], failed["trace"]["status"]) == ("failed", "error")


def test_a_stream_starts_in_the_queue_and_each_client_that_leaves_has_one_line(engine, log):
    def opened(question):
        return httpx.stream("POST", f"{url}/v1/ask", json={"question": question}, timeout=30)

    with serving(echo_backend(engine), audit_log=log, concurrency=1, queue=1) as url:
        with opened("Why? #hold"):
            wait_for(lambda: engine.holding)
            with opened("Why? #queued") as waiting:
                received = waiting.iter_lines()
                assert next(received) == "event: start"
                assert json.loads(next(received).removeprefix("data: "))["queued"]
                assert ask(url, "Why? #busy").status_code == 429
                wait_for(lambda: len(lines(log)) == 1)
            wait_for(lambda: len(lines(log)) == 2)
        wait_for(lambda: engine.cancelled)
    busy, queued, held = lines(log)
    assert busy["outcome"] == "refused" and "Try again shortly" in busy["error"]
    assert (queued["outcome"], queued["question"], queued["events"]) == ("left", "Why? #queued", [])
    assert (held["outcome"], held["trace"]) == ("left", None)
    assert held["events"][0]["text"] == "Why? #hold"


def test_a_knowledge_base_that_changes_during_an_answer_is_named_twice(engine, log, tmp_path):
    manifest = tmp_path / "manifest.json"
    manifest.write_text("1")
    backend = Backend(lambda: engine, lambda: [Ward()], echo_backend(engine).settings, tmp_path)
    with serving(backend, audit_log=log) as url, ThreadPoolExecutor() as client:
        held = client.submit(ask, url, "Why? #hold")
        wait_for(lambda: engine.holding)
        manifest.write_text("2")
        engine.released.set()
        held.result()
        ask(url, "Why?")
    one, two = (hashlib.sha256(text).hexdigest()[:16] for text in (b"1", b"2"))
    named = [(line["knowledge_base"], line["knowledge_base_after"]) for line in lines(log)]
    assert named == [(one, two), (two, None)]


@pytest.mark.parametrize("name", ["missing/audit.jsonl", ".", "/dev/null"])
def test_a_log_that_cannot_be_written_stops_the_start(engine, tmp_path, name):
    with pytest.raises(TcragError, match=r"cannot be written: .*service\.audit_log"):
        create_app(echo_backend(engine), ServiceSettings(audit_log=tmp_path / name))


def test_no_answer_goes_out_while_the_log_cannot_be_written(engine, log, caplog):
    with serving(echo_backend(engine), audit_log=log) as url:
        log.unlink()
        log.mkdir()
        refused = ask(url, "Why?")
        assert refused.status_code == 503 and "audit log cannot be written" in refused.text
        streamed = ask(url, "Why? #ticket", stream=True).text
        assert "event: error" in streamed and "event: result" not in streamed
        assert refused.headers["x-request-id"] in caplog.text
        log.rmdir()
        assert ask(url, "Why?").is_success and len(lines(log)) == 1


def test_a_full_disk_is_an_error_and_leaves_no_half_line(log):
    said = writer(log, "a", count=3, most_bytes=500_000).communicate("\n")[1]
    assert "AuditFailed" in said and "has no line for the request a1" in said
    assert [line["request_id"] for line in lines(log)] == ["a0"]


def test_lines_of_several_processes_stay_whole(log):
    writers = [writer(log, name, count=60) for name in "ab"]
    for process in writers:
        process.stdout.readline()
    with ThreadPoolExecutor() as threads:
        said = list(threads.map(lambda process: process.communicate("\n")[1], writers))
    assert said == ["", ""]
    assert len({line["request_id"] for line in lines(log)}) == len(lines(log)) == 120


def test_the_half_line_of_a_killed_writer_spoils_no_other(log, capsys):
    log.write_bytes(line_named("first").encoded() + line_named("痛").encoded()[:60])
    log.chmod(0o644)
    AuditLog(log).append(line_named("next"))
    assert [line.request_id for line in read_audit_log(log)] == ["first", "next"]
    assert "line 2 is torn" in capsys.readouterr().err
    assert stat.S_IMODE(log.stat().st_mode) == 0o600


def test_the_log_follows_a_rotation(log):
    audit = AuditLog(log)
    audit.append(line_named("a"))
    rotated = log.rename(log.with_suffix(".1"))
    audit.append(line_named("b"))
    assert [line["request_id"] for line in lines(rotated) + lines(log)] == ["a", "b"]
    log.write_bytes(b"")  # This is logrotate's copytruncate.
    audit.append(line_named("c"))
    assert [line["request_id"] for line in lines(log)] == ["c"]
    assert stat.S_IMODE(log.stat().st_mode) == 0o600
