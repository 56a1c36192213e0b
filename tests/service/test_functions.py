"""Functions over HTTP: how they are listed, and how their calls are approved."""

import httpx
import pytest

from service.backend import Backend
from tcrag import AgentSettings, tool
from tcrag_core.storage.manifest import MANIFEST
from tests.support.scripted import SHELF, ScriptedEngine
from tests.support.serving import serving

pytestmark = pytest.mark.heavy

SETTINGS = AgentSettings(monitor="cppl", search_first=False, max_steps=2, entailment_model=None)
CALL = {"tool": "order", "arguments": {"mg": 2}}


@pytest.fixture
def ward(tmp_path):
    """It gives the service's address, what was ordered, and each opening of the searches."""
    ordered = []
    openings = []

    def order(mg: float) -> str:
        """Order a dose."""
        ordered.append(mg)
        return "Ordered."

    def open_searches():
        openings.append(True)
        return [SHELF]

    engine = ScriptedEngine(*[("Call order", '{"mg": 2.0}'), ("Conclusion", "Done.", 1)] * 2)
    functions = [tool(order, needs_approval=True)]
    with serving(Backend(lambda: engine, open_searches, SETTINGS, tmp_path, functions)) as url:
        yield url, ordered, openings


def ask(url, **more):
    return httpx.post(f"{url}/v1/ask", json={"question": "Order it.", "stream": False, **more})


def test_a_function_is_listed_with_its_schema_and_cannot_be_searched(ward, tmp_path):
    url, ordered, openings = ward
    (tmp_path / MANIFEST).write_text("{}")  # The function outlasts a new knowledge base.
    search, function = httpx.get(f"{url}/v1/tools").json()
    assert len(openings) == 2
    assert (search["kind"], search["schema"], search["needs_approval"]) == ("search", None, False)
    assert (function["kind"], function["needs_approval"]) == ("function", True)
    assert function["schema"]["properties"]["mg"]["type"] == "number"
    reply = httpx.post(f"{url}/v1/search", json={"query": '{"mg": 2}', "tool": "order"})
    assert reply.status_code == 400 and "is a function" in reply.text and not ordered


def test_a_call_runs_once_it_is_sent_back_as_approved(ward):
    url, ordered, _ = ward
    unapproved = ask(url).json()["unapproved"]
    assert unapproved == [CALL] and not ordered
    assert ask(url, approve=unapproved).json()["unapproved"] == [] and ordered == [2]


@pytest.mark.parametrize(
    ("approval", "doses"),
    [("order", [2]), (CALL, [2]), ({"tool": "order", "arguments": {"mg": 20}}, [])],
)
def test_an_approval_is_for_a_tool_or_for_its_very_arguments(ward, approval, doses):
    url, ordered, _ = ward
    assert ask(url, approve=[approval]).is_success and ordered == doses


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"approve": ["ordre"]}, "there is no function 'ordre'. On offer: order."),
        ({"approve": True}, "approve:"),
        ({"language": "fr"}, "language:"),
        ({"max_tokens": 0}, "max_tokens:"),
        ({"context": {"eGFR": 20}}, "context"),
        ({"schema": {"type": "nonesuch"}}, "schema"),
    ],
)
def test_a_wrong_field_is_refused_before_the_stream(ward, fields, complaint):
    reply = ask(ward[0], stream=True, **fields)
    assert reply.status_code == 400 and complaint in reply.json()["error"]["message"]


def test_instructions_context_and_language_reach_the_agent(ward):
    result = ask(ward[0], instructions="Be brief.", context=["eGFR 20"], language="zh").json()
    given = [(each["origin"], each["text"]) for each in result["trace"][0]["passages"]]
    assert given == [("instructions", "Be brief."), ("context", "eGFR 20")]
    assert result["language"] == "zh"
