"""The real SDK at both ends, over stdio and over HTTP on loopback."""

import asyncio
import json
import socket
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

from agent.tools import BadCall, ToolFailure, mcp_tools, open_recipe_tools
from agent.tools.mcp_client import connection
from configs.schema import ToolSettings
from tcrag_core.errors import TcragError
from tcrag_core.system.hardware import free_port
from tests.support.commands import ROOT, still_running, wait_for
from tests.support.judges import checked_agent

pytestmark = pytest.mark.heavy
CLINIC = [sys.executable, str(ROOT / "tests/support/mcp_clinic.py")]


def call(tool, **arguments):
    return asyncio.run(tool.call(arguments))


def by_name(tools):
    return {tool.name: tool for tool in tools}


@pytest.fixture(scope="module")
def clinic():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VLLM_API_KEY", "ours")
        patch.setenv("CLINIC_KEY", "theirs")
        tools = mcp_tools(
            command=CLINIC, name="clinic", env={"WARD": "icu"}, key_variable="CLINIC_KEY"
        )
        yield by_name(tools)
    tools[0].server.close()


@contextmanager
def served(port):
    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([*CLINIC, str(port)]) as process:
        try:
            wait_for(listens)
            yield
        finally:
            process.kill()


def test_a_server_on_loopback_is_a_tool_of_the_agent_and_is_found_again_after_a_restart(
    monkeypatch,
):
    port = free_port()
    remote = {"url": f"http://127.0.0.1:{port}/mcp", "key_variable": "CLINIC_KEY"}
    settings = ToolSettings(mcp={"clinic": remote | {"tools": ["egfr"]}})
    with served(port):
        monkeypatch.setenv("CLINIC_KEY", "wrong")
        with pytest.raises(TcragError, match=r"clinic did not list its tools \(HTTP 401"):
            open_recipe_tools(settings)
        monkeypatch.setenv("CLINIC_KEY", "sesame")
        [egfr] = open_recipe_tools(settings)
        agent = checked_agent(
            ("Call egfr", '{"age": 72, "creatinine_mg": 1.4}'),
            ("Call egfr", '```json\n{"age": 72,\n "creatinine": 1.4}\n```'),
            ("Conclusion", "The eGFR is 40 mL/min."),
            tools=[egfr],
        )
        result = agent.ask("What is the eGFR of a woman of 72 with a creatinine of 1.4?")

    assert (result.status, result.answer) == ("converged", "The eGFR is 40 mL/min [1].")
    assert [(each.source, each.origin) for each in result.citations] == [("egfr", "tool")]
    assert '"creatinine_mg" is no key here' in agent.engine.tokenizer.decode(
        agent.engine.prompts[1]
    )
    with pytest.raises(ToolFailure, match="clinic cannot be reached"):
        call(egfr, age=72, creatinine=1.4)
    with served(port):
        assert call(egfr, age=72, creatinine=1.4) == "The eGFR is 40 mL/min."
    egfr.server.close()


def test_a_tool_that_is_not_marked_read_only_runs_only_with_approval(clinic, tmp_path):
    book = tmp_path / "orders"
    steps = [
        ("Call order", json.dumps({"drug": "digoxin", "book": str(book)})),
        ("Conclusion", "Hello!"),
    ]
    tools = [clinic["order"], clinic["egfr"]]
    assert [tool.needs_approval for tool in tools] == [True, False]
    refused = checked_agent(*steps, tools=tools).ask("Order digoxin.")
    assert [each.tool for each in refused.unapproved] == ["order"] and not book.exists()
    checked_agent(*steps, tools=tools).ask("Order digoxin.", approve=lambda call: True)
    assert book.read_text() == "digoxin\n"


def test_names_are_made_into_single_words_that_differ(clinic):
    assert call(clinic["labs_get_latest"]) == "labs.get/latest"
    assert call(clinic["clinic_documents"]) == "documents"  # A search has that name.
    long_names = [name for name in clinic if name.startswith("aaa")]
    assert [len(name) for name in long_names] == [40, 40]
    assert [call(clinic[name])[-1] for name in long_names] == ["1", "2"]


def test_two_servers_with_the_same_tool_both_keep_it():
    server = {"command": CLINIC, "tools": ["order"]}
    settings = ToolSettings(mcp={"east": server, "west": server | {"read_only": ["order"]}})
    tools = open_recipe_tools(settings)
    for tool in tools:
        tool.server.close()
    named = [(tool.name, tool.needs_approval) for tool in tools]
    assert named == [("east_order", True), ("west_order", False)]


def test_the_server_gets_its_own_variables_and_none_of_our_keys(clinic):
    said = call(clinic["process"])
    assert "icu" in said and "theirs" in said
    assert "VLLM_API_KEY" not in said


def test_no_part_of_a_result_is_dropped_in_silence(clinic):
    assert call(clinic["potassium"]) == 'Found one result.\n{"mmol_per_l": 6.1}'
    ecg = call(clinic["ecg"])
    assert ecg == "Sinus rhythm.\n(Left out, since it is no text: image (image/png).)"
    assert "image/png" in ecg.notice
    with pytest.raises(ToolFailure, match="it ran, but its result has 300,000 characters"):
        call(clinic["flood"])


def test_errors_say_what_to_mend(clinic):
    with pytest.raises(ToolFailure, match="creatinine must be above 0, in mg/dL"):
        call(clinic["egfr"], age=72, creatinine=0)
    with pytest.raises(BadCall, match='age: true is not of type "integer"'):
        call(clinic["egfr"], age=True, creatinine=1)


def test_a_call_that_kills_its_server_is_not_sent_again(clinic, tmp_path, capfd):
    book = tmp_path / "orders"
    with pytest.raises(ToolFailure, match="may have taken effect") as failure:
        call(clinic["order"], drug="digoxin", book=str(book), then_die=True)
    assert call(clinic["order"], drug="aspirin", book=str(book)) == "Ordered."
    assert book.read_text() == "digoxin\naspirin\n"
    assert "secret" not in str(failure.value) + capfd.readouterr().err


def test_a_server_that_hangs_is_replaced_once_for_all_who_wait(clinic, monkeypatch):
    frozen = psutil.Process(int(call(clinic["pid"])))
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(clinic["freeze"].call({}), 1))
    monkeypatch.setattr(connection, "PROBE_SECONDS", 0.5)

    async def together():
        return await asyncio.gather(*(clinic["pid"].call({}) for _ in range(5)))

    [new] = set(asyncio.run(together()))
    assert int(new) != frozen.pid and not still_running([frozen])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"command": ["no-such-program"]}, "No such file.*Check its command"),
        ({"command": [sys.executable, "-c", "import absent"]}, "It said: .*named 'absent'"),
        ({"command": CLINIC, "tools": ["gfr"]}, "has no tool 'gfr'. It has .'egfr'"),
        ({"command": CLINIC, "key_variable": "UNSET_KEY"}, "needs UNSET_KEY to be set"),
        ({"url": "clinic"}, "is not a URL"),
        ({}, "either a command or a url"),
    ],
)
def test_a_server_that_cannot_be_opened_says_why_and_leaves_nothing_running(options, message):
    before = set(psutil.Process().children())
    with pytest.raises(TcragError, match=message):
        mcp_tools(**options)
    assert set(psutil.Process().children()) <= before


def test_a_server_that_never_answers_is_given_up(monkeypatch):
    monkeypatch.setattr(connection, "START_SECONDS", 0.2)
    before = set(psutil.Process().children())
    with pytest.raises(TcragError, match="did not reply in time"):
        mcp_tools(command=[sys.executable, "-c", "import sys; sys.stdin.read()"])
    assert set(psutil.Process().children()) <= before


def test_even_a_frozen_server_ends_with_the_program():
    program = f"""
import asyncio, contextlib
from agent.tools import mcp_tools
pid, freeze = mcp_tools(command={CLINIC!r}, tools=["pid", "freeze"])
print(asyncio.run(pid.call({{}})))
with contextlib.suppress(TimeoutError):
    asyncio.run(asyncio.wait_for(freeze.call({{}}), 0.5))
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, cwd=ROOT)
    assert (done.returncode, done.stderr) == (0, "")
    assert not psutil.pid_exists(int(done.stdout))
