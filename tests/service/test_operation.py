import logging
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import openai
import pytest

from tcrag.cli import main
from tcrag_core.system.hardware import free_port
from tests.support.commands import Server, wait_for
from tests.support.mock_vllm import MockVllm
from tests.support.serving import echo_backend, serving

OPEN = {"/", "/page/main.js", "/health", "/ready"}


def ask(url, question, stream=False, **options):
    return httpx.post(f"{url}/v1/ask", json={"question": question, "stream": stream}, **options)


def metric(url, name):
    lines = httpx.get(f"{url}/metrics").text.splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith(name))


def test_with_a_key_only_the_page_and_the_probes_are_open(engine):
    with serving(echo_backend(engine), key="secret") as url, httpx.Client(base_url=url) as client:
        key = {"Authorization": "Bearer secret"}
        routes = {*client.get("/openapi.json", headers=key).json()["paths"], "/openapi.json", *OPEN}
        for headers in (
            {},
            {"Authorization": "Bearer secre"},
            {"Authorization": "Bearer 钥".encode()},
        ):
            assert {r for r in routes if client.get(r, headers=headers).status_code != 401} == OPEN
        assert client.get("/page/%2e%2e/app.py").status_code == 404
        assert ask(url, "Why?").status_code == 401 and ask(url, "Why?", headers=key).is_success


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "https://clinic.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Host": "clinic.example", "Origin": "http://clinic.example"}, 403),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "[::1]:9"}, 200),
    ],
)
def test_without_a_key_no_other_site_is_served(url, engine, headers, status):
    reply = ask(url, "Why?", headers=headers)
    assert reply.status_code == status and bool(engine.prompts) == (status == 200)
    assert "access-control-allow-origin" not in reply.headers


@pytest.mark.parametrize("content", [b" " * 1001, iter([b" " * 600] * 2)], ids=["sized", "chunked"])
def test_a_large_body_gets_413(engine, content):
    with serving(echo_backend(engine), max_body_bytes=1000) as url:
        reply = httpx.post(f"{url}/v1/ask", content=content)
    assert reply.status_code == 413 and "service.max_body_bytes" in reply.text


def test_past_the_queue_comes_429_and_those_in_it_get_their_own_answers(engine):
    with (
        serving(echo_backend(engine), concurrency=2, queue=1) as url,
        ThreadPoolExecutor(3) as clients,
    ):
        waiting = [clients.submit(ask, url, f"Normal? #hold-{n}", timeout=60) for n in range(3)]
        wait_for(lambda: metric(url, "tcrag_queued") == 1 and engine.holding == 2)
        refused = ask(url, "Why?")
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
        assert httpx.get(f"{url}/ready").is_success
        engine.released.set()
        assert all(f"#hold-{n}" in each.result().json()["answer"] for n, each in enumerate(waiting))
        assert metric(url, 'tcrag_answers_total{status="converged"}') == 3


@pytest.mark.parametrize("stream", [True, False])
def test_a_client_that_leaves_cancels_its_work_and_frees_its_place(url, engine, stream):
    with pytest.raises(httpx.ReadTimeout):
        ask(url, "Normal? #hold", stream, timeout=1)
    wait_for(lambda: engine.cancelled == 1 and metric(url, "tcrag_running") == 0, 10)
    wait_for(lambda: metric(url, 'tcrag_requests_total{route="/v1/ask",status="499"}') == 1, 10)


@pytest.mark.parametrize("asked", [False, True])
def test_questions_stay_out_of_the_log_unless_asked_for(engine, caplog, capfd, asked):
    with (
        caplog.at_level(logging.INFO, "tcrag"),
        serving(echo_backend(engine), log_questions=asked) as url,
    ):
        ask(url, "Has Zhang Wei angina?")
        assert ask(url, "Has Zhang Wei angina? #crash").status_code == 500
        assert "event: error" in ask(url, "Has Zhang Wei angina? #crash", stream=True).text
        httpx.get(f"{url}/Zhang?name=Zhang")
        assert "Zhang" not in httpx.get(f"{url}/metrics").text
    assert "/v1/ask 200" in caplog.text and "ValueError" in caplog.text
    assert ("Zhang" in caplog.text + "".join(capfd.readouterr())) == asked


def test_the_command_outlasts_its_model_follows_its_knowledge_base_and_drains(tmp_path):
    def index(text):
        (tmp_path / "note.txt").write_text(text)
        plain = ["knowledge.embedder=null", "knowledge.reranker=null"]
        assert (
            main(["index", str(tmp_path / "note.txt"), "--kb", str(tmp_path / "kb"), *plain]) == 0
        )

    def found():
        return httpx.post(f"{url}/v1/search", json={"query": "dose"}, timeout=60).json()[0]["text"]

    def ready():
        return httpx.get(f"{url}/ready").status_code

    def held(model, work):
        model.answering.clear()
        model.requests.clear()
        pending = clients.submit(work)
        wait_for(lambda: model.requests)
        return pending

    index("The dose is 5 mg.")
    port = free_port()
    arguments = ["--kb", tmp_path / "kb", f"serve.port={port}", "service.retry_seconds=0.3"]
    with (
        Server(*arguments, name="api", stderr=subprocess.PIPE) as service,
        ThreadPoolExecutor() as clients,
    ):
        url = service.url
        assert "5 mg" in found() and ready() == ask(url, "Why?").status_code == 503
        index("The dose is 10 mg.")
        assert "10 mg" in found()
        shutil.rmtree(tmp_path / "kb")
        index("The dose is 20 mg.")
        assert "20 mg" in found()

        chat = openai.OpenAI(base_url=f"{url}/v1", api_key="unused", max_retries=0).chat.completions
        question = {"model": "tcrag", "messages": [{"role": "user", "content": "The dose?"}]}
        with MockVllm(port) as model:
            assert ready() == 200
            cut = held(model, lambda: list(chat.create(**question, stream=True)))
        with pytest.raises(openai.APIError, match="No model server answers"):
            cut.result()
        assert ready() == 503

        with MockVllm(port) as model:
            last = held(model, lambda: chat.create(**question))
            service.process.send_signal(signal.SIGTERM)
            with pytest.raises(httpx.TransportError):
                wait_for(lambda: not ready(), 10)
            model.answering.set()
            assert "It is normal." in last.result().choices[0].message.content
            said = service.process.communicate(timeout=30)[1]
    assert service.process.returncode == 0 and "Traceback" not in said and "dose" not in said


def test_the_url_is_printed_only_after_the_warm_up():
    program = """
import signal, sys
from service.backend import Backend
from tcrag.cli import main

async def warm_up_and_stop(backend):
    print("warm", flush=True)
    signal.raise_signal(signal.SIGINT)

Backend.warm_up = warm_up_and_stop
main(sys.argv[1:])
"""
    port = free_port()
    with MockVllm() as model:
        arguments = ["api", "--url", model.url, "--port", str(port)]
        command = [sys.executable, "-c", program, *arguments]
        printed = subprocess.check_output(command, text=True, timeout=120)
    assert printed.split() == ["warm", f"http://127.0.0.1:{port}"]
