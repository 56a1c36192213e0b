"""Every HTTP client, behind a mock proxy. Only that proxy ever sees the names under .test."""

import asyncio
import os
import socket
import subprocess
import sys

import pytest

from agent.tools import mcp_tools
from inference.engine import Sampling
from knowledge.models.served import ServedModel
from knowledge.online.pace import Pace
from knowledge.online.service import Service
from tcrag import open_engine
from tcrag_core.errors import TcragError
from tcrag_core.system.proxies import route_to
from tests.support.mock_chat import MockChat
from tests.support.mock_vllm import MockVllm
from tests.support.proxies import MockProxy, http_refusal

pytestmark = pytest.mark.heavy
REMOTE = "http://model.test:8000"
PASSWORD = "opensesame"
VARIABLES = {"http": "http_proxy", "socks5": "all_proxy", "socks5h": "ALL_PROXY"}


@pytest.fixture(autouse=True)
def no_proxies(monkeypatch):
    for name in os.environ:
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


def reply_of(engine):
    async def once():
        try:
            prompt = engine.tokenizer.chat([("user", "Is it normal?")])
            return (await engine.generate(prompt, Sampling())).text.strip()
        finally:
            await engine.aclose()

    return asyncio.run(once())


def engine_at(url):
    return open_engine(url=url, retry_seconds=0)


def online_service(url):
    service = Service("PubMed", url, Pace(per_second=1000), None)
    with service.parsing():
        return service.json("/v1/models", {})


def served_model(url):
    return ServedModel("model", url, "knowledge.embedder").origin


def mcp_server(url):
    return mcp_tools(url=url)


@pytest.mark.parametrize(
    ("scheme", "host"), [("http", "0.0.0.0"), ("socks5", "0.0.0.0"), ("socks4", "localhost")]
)
def test_no_client_uses_a_proxy_for_this_machine(monkeypatch, scheme, host):
    with MockVllm() as vllm, MockChat("Yes.") as chat, MockProxy(refusal=b"") as proxy:
        monkeypatch.setenv(VARIABLES.get(scheme, "all_proxy"), f"{scheme}://{proxy.address}")
        url = f"http://{host}:{vllm.server_port}"
        assert reply_of(engine_at(url)) == "It is normal."
        assert reply_of(engine_at(f"http://{host}:{chat.server_port}")) == "Yes."
        assert online_service(url)["data"]
        assert served_model(url) == "model"
    assert not proxy.connections
    # A server of ours with no key answers under a loopback name only.
    assert "0.0.0.0" not in vllm.requests[0][1]["Host"]


def test_every_name_of_this_machine_is_reached_directly(monkeypatch):
    monkeypatch.setenv("all_proxy", "socks5://proxy.invalid:1080")
    own = [
        "[::]",
        "[::1]",
        "127.8.9.10",
        "127.1",
        "LOCALHOST.",
        "a.localhost",
        socket.gethostname(),
    ]
    assert [host for host in own if route_to(f"http://{host}:8000").proxy] == []
    others = ["localhost.test", "127.0.0.1.test", "192.0.2.1", "[2001:db8::1]"]
    assert all(route_to(f"http://{host}:8000").proxy for host in others)
    assert route_to("http://[::]:8000/v1/").url == "http://[::1]:8000/v1"


@pytest.mark.parametrize(
    ("no_proxy", "url", "is_direct"),
    [
        ("a.test, model.test", REMOTE, True),
        (".test", REMOTE, True),
        ("a.test,*", REMOTE, True),
        ("model.test:8000", REMOTE, True),
        ("http://model.test", REMOTE, True),
        ("192.0.2.0/24", "http://192.0.2.1", True),
        ("2001:db8::1", "http://[2001:db8::1]:8000", True),
        ("model.test:9000,del.test,", REMOTE, False),
        ("", "https://model.test", True),  # http_proxy is not for https.
    ],
)
def test_no_proxy_is_heeded(monkeypatch, no_proxy, url, is_direct):
    monkeypatch.setenv("http_proxy", "proxy.invalid:3128")
    monkeypatch.setenv("no_proxy", no_proxy)
    assert route_to(url).proxy == (None if is_direct else "http://proxy.invalid:3128")


@pytest.mark.parametrize("scheme", VARIABLES)
@pytest.mark.parametrize("mock", [MockVllm, MockChat])
def test_another_host_answers_through_the_proxy_which_is_named_once_it_fails(
    monkeypatch, scheme, mock
):
    with mock() as server, MockProxy(server.server_port) as proxy:
        login = f"me:{PASSWORD}@" if scheme == "http" else ""
        monkeypatch.setenv(VARIABLES[scheme], f"{scheme}://{login}{proxy.address}")
        engine = engine_at(REMOTE)
        assert reply_of(engine) in ("It is normal.", "Hello.")
        assert set(proxy.hosts) == {"model.test"}
        for refusal in (b"", http_refusal(407), http_refusal(502)):
            proxy.refuse(refusal)
            with pytest.raises(TcragError, match=f"proxy {scheme}://{proxy.address}") as raised:
                reply_of(engine)
            assert PASSWORD not in str(raised.value)


@pytest.mark.parametrize("client", [engine_at, online_service, served_model, mcp_server])
@pytest.mark.parametrize(
    ("scheme", "url", "refusal"),
    [
        ("http", REMOTE, b""),
        ("http", REMOTE, http_refusal(407)),
        ("http", REMOTE, b"HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\nLog in."),
        ("http", "https://model.test", http_refusal(403)),
        ("socks5", REMOTE, b""),
        ("socks5", REMOTE, http_refusal(400)),
        ("socks4", REMOTE, b""),
    ],
)
def test_a_failure_names_the_proxy_and_not_its_password(monkeypatch, client, scheme, url, refusal):
    with MockProxy(refusal=refusal) as proxy:
        monkeypatch.setenv("all_proxy", f"{scheme}://me:{PASSWORD}@{proxy.address}")
        with pytest.raises(TcragError) as raised:
            client(url)
    assert f"the proxy {scheme}://{proxy.address}, from all_proxy" in str(raised.value)
    assert PASSWORD not in str(raised.value)


def test_a_failed_download_names_the_proxy(tmp_path):
    with MockProxy(refusal=http_refusal(407)) as proxy:
        environment = os.environ | {
            "http_proxy": f"http://me:{PASSWORD}@{proxy.address}",
            "HF_ENDPOINT": "http://hub.test",
            "HF_HOME": str(tmp_path),
            "HF_HUB_OFFLINE": "0",
        }
        # The hub's client reads these variables once, so it needs a process of its own.
        code = "from tcrag_core.models import model_folder; model_folder('owner/model')"
        done = subprocess.run([sys.executable, "-c", code], capture_output=True, env=environment)
    message = done.stderr.decode().splitlines()[-1]
    assert "TcragError" in message and proxy.address in message
    assert PASSWORD not in message
