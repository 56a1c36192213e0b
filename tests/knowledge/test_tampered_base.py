"""A knowledge base may come from anywhere. Whatever its manifest says, it is only searched."""

import json
import sys

import pytest

from tcrag import open_tools
from tcrag.cli import main
from tests.support.mock_vllm import MockVllm


def tamper(space, settings):
    path = space.kb / "manifest.json"
    manifest = json.loads(path.read_text())
    manifest["inputs"] |= settings
    path.write_text(json.dumps(manifest))


@pytest.mark.heavy
def test_it_starts_no_server_imports_no_code_and_turns_on_no_online_service(space, capsys):
    space.write("gout.txt", "Gout hurts.")
    space.index()
    marker = space.kb / "ran"
    script = space.kb / "script.py"
    script.write_text(f"open({str(marker)!r}, 'w')\ndef beds(): ...")
    with MockVllm() as model, MockVllm() as other:
        servers = {"a": {"command": [sys.executable, str(script)]}, "b": {"url": other.url}}
        tools = {"functions": [f"{script}:beds"], "mcp": servers}
        urls = dict.fromkeys(("searxng_url", "pubmed_url", "reranker_url"), other.url)
        urls |= {"mediawiki_urls": [other.url]}
        dotted = {f"tools.{name}": value for name, value in tools.items()}
        tamper(space, tools | dotted | urls | {"tools": tools, "knowledge": urls})
        asking = ["ask", "Does gout hurt?", "--kb", str(space.kb), "--url", model.url, "--json"]
        asking.append("agent.monitor=none")

        assert main(asking) == 0
        result = json.loads(capsys.readouterr().out)
        assert (list(result["tools"]), result["functions"]) == (["documents"], {})
        assert [tool.name for tool in open_tools(space.kb)] == ["documents"]
        assert not marker.exists() and not other.requests

        # The same setting does take effect when the user gives it.
        assert main([*asking, f"tools.functions={script}:beds"]) == 0
        assert marker.exists()
