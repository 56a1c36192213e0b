"""A bound key finds nothing outside its filter, in a real knowledge base. All is model-written.

Whatever lies outside has `zq` in its path, its text and its metadata. Each test that looks for that
mark also shows that a key with no binding does get it.
"""

import asyncio
import json
import re

import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from inference.engine import Selection, Token, finish
from knowledge.models.reranking import Reranker
from knowledge.tool import Passage
from service.backend import Backend
from tcrag import AgentSettings, KnowledgeSettings, open_tools, tool
from tcrag.cli import main
from tests.support import online_services
from tests.support.serving import EchoEngine, serving

pytestmark = pytest.mark.heavy

MARK = "zq"
QUERY = "velmarin dose, gout, hypertension"
COLLECTIONS = ["documents", "graph", "encyclopedia", "records"]
SHARED_TEXT = "Velmarin for gout is taken with food."
KEYS = {
    "open": {},
    "icu": {"filter": {"ward": "icu"}},
    "archive": {"filter": {"ward": "icu", "superseded": [True, False]}},
    "graph_only": {"tools": ["graph"]},
    "calculating": {"filter": {"ward": "icu"}, "tools": ["documents", "chart_of"]},
    "until_2020": {"filter": {"ward": "icu", "date": {"to": "2020"}}},
}


def records(title, stay):
    return {
        "ADMISSIONS.csv": "subject_id,hadm_id,admittime,dischtime,hospital_expire_flag\n"
        f"{stay},{stay}0,2150-01-01 00:00:00,2150-01-03 12:00:00,0\n",
        "DIAGNOSES_ICD.csv": f"hadm_id,seq_num,icd9_code\n{stay}0,1,4019\n{stay}0,2,25{stay}00\n",
        "D_ICD_DIAGNOSES.csv": f"icd9_code,long_title\n4019,Hypertension\n25{stay}00,{title}\n",
    }


def build(folder):
    def index(collection, files, *metadata):
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        paths = {(folder / name).parent for name in files}
        arguments = ["index", *paths, "--as", collection, "--kb", folder / "kb"]
        for pair in metadata:
            arguments += ["--meta", pair]
        models = ["knowledge.embedder=null", "knowledge.reranker=null"]
        assert main([*map(str, arguments), *models]) == 0

    inside = ["ward=icu"]
    outside = ["ward=ed", "zq_trial=zq7"]
    protocol = "# Gout protocol\n\nEdition {}.\n\nThe velmarin dose for gout is {}, says Ann Orvel."
    index("documents", {"a/gout_2018.md": protocol.format(2018, "5 mg")}, *inside)
    index("documents", {"zq_b/gout_2025.md": protocol.format(2025, "9 zq")}, *outside)
    index("documents", {"zq_c/orvel.md": "Ann Orvel ran the trial zq7 in Lund."}, *outside)
    index("documents", {"zq_d/food.md": SHARED_TEXT}, *outside)
    index("documents", {"e/food.md": SHARED_TEXT}, *inside)
    index("documents", {"zq_f/plain.md": "A velmarin dose with no ward is zq."})
    # One file of the ward replaces a file of the other, and the other way round.
    index("documents", {"zq_g/old.md": "Once the velmarin dose was zq."}, *outside)
    index("documents", {"h/old.md": "A retired velmarin dose is 1 mg."}, *inside)
    replacing = f"supersedes={folder}/zq_g/old.md"
    index("documents", {"i/new.md": "Now the velmarin dose is 6 mg."}, *inside, replacing)
    replacing = f"supersedes={folder}/h/old.md"
    index("documents", {"zq_j/new.md": "The next velmarin dose is zq."}, *outside, replacing)

    nodes = "name,kind,aliases,description\nvelmarin,drug,{},{}\n"
    edges = "head,relation,tail\nvelmarin,treats,gout\n"
    graph = {
        "zq_k/nodes.csv": nodes.format("Hushmax|Zqname", "It is tried in zq7."),
        "zq_k/edges.csv": f"{edges}velmarin,causes,zq rash\nzq rash,mimics,gout\n",
    }
    index("graph", graph, *outside)
    graph = {"l/nodes.csv": nodes.format("Openmax", "It lowers urate."), "l/edges.csv": edges}
    index("graph", graph, *inside)
    index("encyclopedia", {"zq_m/gout.md": "# Gout\n\nGout is called zq here."}, *outside)
    index("encyclopedia", {"n/gout.md": "# Gout\n\nIn gout, urate inflames a joint."}, *inside)
    for name, title, stay, metadata in [("zq_o", "Zq fever", 1, outside), ("p", "Flu", 2, inside)]:
        tables = {f"{name}/{table}": text for table, text in records(title, stay).items()}
        index("records", tables, *metadata)
    return folder / "kb"


class Rumours:
    """A user's own search, which takes no filter."""

    name, description = "rumours", "hear what the zq ward says."

    async def search(self, query, k):
        return [Passage("r", "The velmarin dose for gout is zq.", "zq.txt")]


@tool
def chart_of() -> str:
    """Read the chart."""
    return "The chart says zq."


class TopicJudge:
    """Every passage of the sample is relevant, so the model reads all that is found."""

    def logits(self, query, texts):
        topic = re.compile("velmarin|gout|orvel|hypertension", re.IGNORECASE)
        return [8.0 if topic.search(text) else -11.0 for text in texts]


class PryingEngine(EchoEngine):
    """It tries each search and call that it is offered, and then concludes."""

    def __init__(self):
        super().__init__()
        self.tried = []

    async def choose(self, prompt, options, sampling):
        labels = [self.tokenizer.decode(option) for option in options]
        for label in labels:
            if label.startswith(("Search", "Call")) and label not in self.tried:
                self.tried.append(label)
                return Selection(labels.index(label), 0)
        return Selection(labels.index("Conclusion:") if "Conclusion:" in labels else 0, 0)

    async def generate(self, prompt, sampling):
        text = self.tokenizer.decode(prompt)
        self.prompts.append(text)
        body = "{}" if text.endswith("chart_of:") else QUERY
        if text.endswith("Conclusion:"):
            body = "It is as the sources say [1][2][3]."
        ids = [*self.tokenizer.encode(f" {body}"), min(self.tokenizer.end_ids)]
        return finish(self.tokenizer, [Token(each, -0.1) for each in ids], sampling, 0)


class Service:
    def __init__(self, url, engine, web):
        self.url, self.engine, self.web = url, engine, web
        self.client = httpx.Client(base_url=url, trust_env=False, timeout=60)

    def post(self, key, path, **body):
        return self.client.post(path, json=body, headers={"Authorization": f"Bearer of-{key}"})

    def tools(self, key):
        return self.client.get("/v1/tools", headers={"Authorization": f"Bearer of-{key}"})

    def mcp(self, key, name, **arguments):
        async def call():
            headers = {"Authorization": f"Bearer of-{key}"}
            async with httpx2.AsyncClient(headers=headers, trust_env=False) as http:
                transport = streamable_http_client(f"{self.url}/mcp", http_client=http)
                async with Client(transport) as client:
                    return await client.call_tool(name, arguments)

        return asyncio.run(call()).model_dump_json()

    def search(self, key, route="/v1/search", **arguments):
        arguments = {"query": QUERY, "k": 50} | arguments
        if route == "mcp":
            return self.mcp(key, "search", **arguments)
        return self.post(key, route, **arguments).text

    def ask(self, key, route, filters=None):
        """All that the caller is sent, and all that the model has read."""
        self.engine.tried.clear()
        self.engine.prompts.clear()
        question = "In which town did the author of the velmarin dose for gout work?"
        if route == "mcp":
            sent = self.mcp(key, "ask", question=question, filters=filters)
        elif route == "/v1/ask":
            history = [["What treats gout?", "Velmarin."]]
            sent = self.post(key, route, question=question, history=history, filters=filters).text
        else:
            messages = [{"role": "user", "content": question}]
            sent = self.post(key, route, messages=messages, stream=True, filters=filters).text
        return "\n".join([sent, *self.engine.prompts])


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    kb = build(tmp_path_factory.mktemp("files"))
    engine = PryingEngine()
    found = [{"url": "https://zq.example/", "title": "zq", "content": f"{QUERY} is zq."}]
    with (
        pytest.MonkeyPatch.context() as patch,
        online_services.serving(lambda _: {"results": found}) as web,
    ):
        keys = {}
        for name, binding in KEYS.items():
            patch.setenv(f"KEY_{name}", f"of-{name}")
            keys[name] = {"variable": f"KEY_{name}", **binding}
        knowledge = KnowledgeSettings(searxng_url=web.url)
        settings = AgentSettings(
            monitor="stack_ppl", sigma=2, max_steps=12, follow_leads=True, entailment_model=None
        )
        searches = [*open_tools(kb, knowledge), Rumours()]
        searches[0].reranker = Reranker(TopicJudge())  # Leads need a judge of relevance.
        backend = Backend(lambda: engine, lambda: searches, settings, kb, [chart_of])
        with serving(backend, keys=keys) as url:
            yield Service(url, engine, web)


def leaks(text):
    return re.findall(f".{{0,40}}{MARK}.{{0,40}}", text, re.IGNORECASE)


@pytest.mark.parametrize("route", ["/v1/search", "mcp"])
@pytest.mark.parametrize("collection", COLLECTIONS)
def test_a_search_finds_its_own_ward_and_no_other(service, route, collection):
    assert leaks(service.search("open", route, tool=collection))
    found = service.search("icu", route, tool=collection)
    assert '"icu' in found and not leaks(found)


@pytest.mark.parametrize("route", ["/v1/ask", "/v1/chat/completions", "mcp"])
def test_a_model_that_tries_every_tool_reads_nothing_from_outside(service, route):
    everything = service.ask("open", route)
    assert leaks(everything) and len(service.engine.tried) == 7
    service.web.requests.clear()
    seen = service.ask("icu", route)
    assert service.engine.tried == [f"Search {collection}:" for collection in COLLECTIONS]
    assert "5 mg" in seen and not leaks(seen)
    assert not service.web.requests
    assert not re.search(r"\b(web|rumours|chart_of)\b", seen)


def test_a_lead_is_followed_within_the_filter(service):
    def found_by_the_lead(key):
        service.engine.tried.clear()
        question = "In which town did the author of the gout protocol's velmarin dose work?"
        trace = service.post(key, "/v1/ask", question=question, stream=False).json()["trace"]
        leads = [event for event in trace if event["tool"] and "Orvel" in event["text"]]
        assert leads
        return json.dumps(leads)

    assert "Lund" in found_by_the_lead("open")
    assert "Lund" not in found_by_the_lead("icu")


@pytest.mark.parametrize("route", ["/v1/search", "mcp"])
@pytest.mark.parametrize("hidden", ["web", "rumours", "chart_of", "nonesuch"])
def test_a_hidden_tool_is_like_one_that_does_not_exist(service, route, hidden):
    refusal = "There is no such tool. On offer: documents, graph, encyclopedia, records."
    assert refusal in service.search("icu", route, tool=hidden)


def test_the_list_of_tools_names_no_hidden_tool_or_key(service):
    assert leaks(service.tools("open").text)
    cards = service.tools("icu")
    assert [card["name"] for card in cards.json()] == COLLECTIONS and not leaks(cards.text)
    assert {"ward", "date"} <= set(cards.json()[0]["filter_keys"])


def test_a_key_that_is_bound_to_tools_has_only_those(service):
    assert [card["name"] for card in service.tools("graph_only").json()] == ["graph"]
    assert service.post("graph_only", "/v1/search", query=QUERY, tool="records").status_code == 404
    assert "Hushmax" in service.search("graph_only")
    service.ask("graph_only", "/v1/ask")
    assert service.engine.tried == ["Search graph:"]


def test_under_a_filter_a_function_must_be_named(service):
    assert "The chart says" in service.ask("calculating", "/v1/ask")
    refused = service.post("icu", "/v1/ask", question="Why?", approve=["chart_of"])
    assert refused.status_code == 400 and "On offer: none" in refused.text


def test_an_alias_from_outside_finds_nothing(service):
    for collection in ("documents", "graph"):
        assert "velmarin" in service.search("open", query="Hushmax", tool=collection)
        assert service.search("icu", query="Hushmax", tool=collection) == "[]"
        assert "velmarin" in service.search("icu", query="Openmax", tool=collection)
    # A filter that is only the caller's own wish keeps the brand names of the whole graph.
    assert "velmarin" in service.search("open", query="Hushmax", filters={"ward": "icu"})


def test_no_notice_names_a_later_edition_outside(service):
    assert "gout_2025.md looks like a later edition" in service.search("open")
    found = service.search("icu")
    assert "gout_2018" in found and "later edition" not in found


def test_superseded_passages_need_a_binding_that_allows_them(service):
    for wish in (True, [True]):
        refused = service.post("icu", "/v1/search", query=QUERY, filters={"superseded": wish})
        assert refused.status_code == 403
    both = {"superseded": [True, False]}
    assert "retired" not in service.search("icu", filters=both)
    assert "retired" not in service.search("archive")
    found = service.search("archive", filters=both)
    assert "retired" in found and not leaks(found)


@pytest.mark.parametrize(
    "filters",
    [
        {},
        {"ward": "ed"},
        {"ward": ["icu", "ed"]},
        {"WARD ": "ＥＤ"},
        {"ward": {"from": "1900"}},
        {"date": "2025"},
        {"日期": {"from": "2021"}},
        {"wing": "a"},
        {"edition": "2025"},
    ],
    ids=str,
)
def test_no_filter_of_the_callers_widens_the_keys(service, filters):
    for key in ("icu", "until_2020"):
        assert not leaks(service.ask(key, "/v1/ask", filters))
        for collection in COLLECTIONS:
            assert not leaks(service.search(key, tool=collection, filters=filters))


@pytest.mark.parametrize("route", ["/v1/ask", "/v1/chat/completions", "mcp"])
def test_a_refusal_lists_no_key_from_outside(service, route):
    assert "zq_trial" in service.ask("open", route, {"wing": "a"})
    refusal = service.ask("icu", route, {"wing": "a"})
    assert "'wing' is unknown" in refusal and not leaks(refusal)
    assert "lies outside what this key may search: ward=icu" in service.ask(
        "icu", route, {"ward": "ed"}
    )


def test_a_callers_filter_narrows_the_keys(service):
    ask = {"question": "Why?", "stream": False, "filters": {"date": {"from": "2015", "to": "2030"}}}
    result = service.post("until_2020", "/v1/ask", **ask).json()
    assert result["filters"] == ["ward=icu", "date=2015-01-01..2020-12-31"]
