"""`tcrag api --workers`, with real processes."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import aiohttp
import httpx
import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tcrag_core.system.hardware import free_port
from tests.support.commands import ROOT, Server, run_tcrag, still_running, wait_for
from tests.support.mock_vllm import MockVllm
from tests.support.serving import EchoEngine, echo_backend, serving

pytestmark = pytest.mark.heavy

QUICK = ("agent.monitor=none", "agent.profile=small", "agent.max_steps=1")
ANSWER = "It is normal."
# A model server that writes 100 answers, and holds any further request.
STALLING_MODEL = """
import itertools, threading
from tests.support.mock_vllm import MockVllm
from tests.support.serving import EchoEngine, echo_backend, serving
from tests.support.tiny import chat_tokenizer

class Stalling(list):
    def append(self, request):
        body, _ = request
        if "allowed_token_ids" not in body and next(written) >= 100:
            threading.Event().wait()

written = itertools.count()
chat_tokenizer()
model = MockVllm()
model.requests = Stalling()
print(model.url, flush=True)
threading.Event().wait()
"""


@contextmanager
def two_workers(model_url, folder, *settings):
    """Its log is in `folder`, and so are its temporary files."""
    arguments = ("--workers", 2, "--url", model_url, *QUICK, *settings)
    environment = os.environ | {"TMPDIR": str(folder)}
    with (folder / "log").open("w") as log:
        # Tests that run in the background ignore Ctrl-C, and the service would inherit that.
        before = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            service = Server(*arguments, name="api", stderr=log, env=environment, process_group=0)
        finally:
            signal.signal(signal.SIGINT, before)
    try:
        with service:
            yield service
    finally:
        for process in service.workers:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    assert "Traceback" not in (folder / "log").read_text()
    assert not list(folder.glob("tcrag-metrics-*"))


def samples(service, name):
    families = text_string_to_metric_families(httpx.get(f"{service.url}/metrics").text)
    return [sample for family in families for sample in family.samples if sample.name == name]


def total(service, name):
    return sum(sample.value for sample in samples(service, name))


def workers_of(service):
    pids = [int(sample.labels["pid"]) for sample in samples(service, "tcrag_worker_up")]
    return [psutil.Process(pid) for pid in pids]


def ask(service):
    body = {"question": "Is it normal?", "stream": False}
    return httpx.post(f"{service.url}/v1/ask", json=body, timeout=60).json()["answer"]


@contextmanager
def asleep(worker):
    """Meanwhile the other worker takes every connection."""
    worker.suspend()
    wait_for(lambda: worker.status() == psutil.STATUS_STOPPED)
    try:
        yield
    finally:
        worker.resume()


def hold_one_question_in_each(service, model, threads):
    model.answering.clear()
    answers = []
    for worker in workers_of(service):
        with asleep(worker):
            answers.append(threads.submit(ask, service))
            wait_for(lambda: total(service, "tcrag_running") == len(answers), 30)
    return answers


def refuses_connections(service):
    try:
        httpx.get(f"{service.url}/health", timeout=1)
    except httpx.TransportError as error:
        return isinstance(error, httpx.ConnectError)
    return False


async def ask_by_turns(session, url, number):
    """Returns the request's id, and the answer or the error's message."""
    question = f"Is case {number} normal?"
    is_streamed = number % 2 == 1
    is_chat = number % 4 >= 2
    if is_chat:
        route, body = "chat/completions", {"messages": [{"role": "user", "content": question}]}
    else:
        route, body = "ask", {"question": question}
    async with session.post(f"{url}/v1/{route}", json=body | {"stream": is_streamed}) as reply:
        text = await reply.text()
    if reply.content_type == "text/event-stream":
        lines = [line for line in text.splitlines() if line.startswith("data: {")]
        parts = [json.loads(line.removeprefix("data: ")) for line in lines]
    else:
        parts = [json.loads(text)]
    if parts[-1].get("error"):
        assert reply.status == 503 or is_streamed
        said = parts[-1]["error"]["message"]
    elif not is_chat:
        said = parts[-1]["answer"]
    else:
        choices = [choice for part in parts for choice in part["choices"]]
        messages = [choice.get("message") or choice["delta"] for choice in choices]
        said = "".join(message.get("content") or "" for message in messages)
    return reply.headers["x-request-id"], said


def test_when_the_model_is_killed_each_of_200_clients_has_a_reply_and_an_audit_line(tmp_path):
    async def crowd(url):
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
            clients = [asyncio.create_task(ask_by_turns(session, url, n)) for n in range(200)]
            await asyncio.to_thread(wait_for, lambda: sum(each.done() for each in clients) >= 100)
            model.kill()
            return await asyncio.gather(*clients)

    audit_log = tmp_path / "audit.jsonl"
    settings = (f"service.audit_log={audit_log}", "service.retry_seconds=0.3")
    started = [sys.executable, "-c", STALLING_MODEL]
    with subprocess.Popen(started, stdout=subprocess.PIPE, text=True, cwd=ROOT) as model:
        try:
            with two_workers(model.stdout.readline().strip(), tmp_path, *settings) as service:
                replies = asyncio.run(crowd(service.url))
                assert total(service, "tcrag_answers_total") == 200
                assert total(service, "tcrag_running") == total(service, "tcrag_queued") == 0
        finally:
            model.kill()

    lines = [json.loads(line) for line in audit_log.read_text().splitlines()]
    by_id = {line["request_id"]: line for line in lines}
    assert len(lines) == len(by_id) == 200
    for number, (request_id, said) in enumerate(replies):
        line = by_id[request_id]
        assert line["question"] == f"Is case {number} normal?"
        if line["outcome"] == "answered":
            assert said.startswith(ANSWER) and line["trace"]["answer"] == ANSWER
        else:
            assert said.startswith("No model server answers at") and line["error"] == said
    assert Counter(line["outcome"] for line in lines) == {"answered": 100, "failed": 100}


def test_metrics_are_whole_a_dead_worker_is_replaced_and_sigterm_drains(tmp_path):
    with (
        ThreadPoolExecutor() as threads,
        MockVllm() as model,
        two_workers(model.url, tmp_path) as service,
    ):
        first, second = workers_of(service)
        for worker, questions in ((first, 2), (second, 3)):
            with asleep(worker):
                assert [ask(service) for _ in range(questions)] == [ANSWER] * questions
        for worker in (first, second):
            with asleep(worker):
                assert total(service, "tcrag_answers_total") == 5
                assert len(samples(service, "process_cpu_seconds_total")) == 2

        lost = hold_one_question_in_each(service, model, threads)
        first.kill()
        wait_for(lambda: total(service, "tcrag_running") == 1, 30)
        model.answering.set()
        assert sorted(answer.exception() is None for answer in lost) == [False, True]
        with asleep(second):
            assert ask(service) == ANSWER
        assert total(service, "tcrag_answers_total") == 7
        service.workers += workers_of(service)

        answers = hold_one_question_in_each(service, model, threads)
        service.process.send_signal(signal.SIGTERM)
        wait_for(lambda: refuses_connections(service), 30)
        model.answering.set()
        assert [answer.result() for answer in answers] == [ANSWER, ANSWER]
        assert service.process.wait(60) == 0 and not still_running(service.workers)
    said = (tmp_path / "log").read_text()
    assert "2 workers, each with up to 64 requests at work and 256 in its queue" in said
    assert f"worker {first.pid} was killed by signal 9, and is being replaced" in said


@pytest.mark.parametrize("ending", ["Ctrl-C", "SIGKILL"])
def test_however_the_parent_ends_the_workers_finish_their_questions_and_exit(ending, tmp_path):
    with (
        ThreadPoolExecutor() as threads,
        MockVllm() as model,
        two_workers(model.url, tmp_path) as service,
    ):
        answers = hold_one_question_in_each(service, model, threads)
        if ending == "Ctrl-C":  # A terminal sends it to the whole group.
            os.killpg(service.process.pid, signal.SIGINT)
        else:
            service.process.kill()
        wait_for(lambda: refuses_connections(service), 30)
        model.answering.set()
        assert [answer.result() for answer in answers] == [ANSWER, ANSWER]
        assert service.process.wait(60) == (0 if ending == "Ctrl-C" else -signal.SIGKILL)
        assert not still_running(service.workers)


def test_the_service_ends_when_no_worker_is_left_and_none_can_start(tmp_path):
    audit_log = tmp_path / "audit.jsonl"
    with (
        MockVllm() as model,
        two_workers(model.url, tmp_path, f"service.audit_log={audit_log}") as service,
    ):
        audit_log.unlink()
        audit_log.mkdir()
        for worker in workers_of(service):
            worker.kill()
        assert service.process.wait(60) == 2
    assert "No worker is left, and a new one cannot start. The audit log" in (
        (tmp_path / "log").read_text()
    )


def test_a_wrong_setting_fails_once(tmp_path):
    port = f"service.port={free_port()}"
    with MockVllm() as model:
        wrong = f"agent.threshold={tmp_path}/absent.json"
        done = run_tcrag("api", "--workers", 2, "--url", model.url, port, wrong, code=2)
    assert done.stdout == "" and done.stderr.count("absent.json is not a threshold") == 1


def test_a_model_in_process_is_refused_for_several_workers():
    done = run_tcrag("api", "--workers", 2, "--model", "any", code=2)
    assert "each of the 2 workers would load the model again" in done.stderr


def test_a_huge_header_is_refused():
    with serving(echo_backend(EchoEngine())) as url, suppress(httpx.TransportError):
        assert httpx.get(f"{url}/health", headers={"X": "a" * 2_000_000}).status_code == 400
