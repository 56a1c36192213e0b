"""Every example in the manual is checked, and those that need no GPU and no big corpus are run."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from configs import load_recipe
from docs.generate.markdown import anchor_of
from tcrag import cli
from tests.support.commands import ROOT, Server
from tests.support.manual import tcrag_commands
from tests.support.mock_vllm import MockVllm
from tests.support.tiny import NOTES, chat_tokenizer

PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])
QUESTIONS = "question,answer\n" + "".join(f"Is case {n} odd?,normal\n" for n in range(30))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_commands_parse_recipes_load_and_links_lead_somewhere(page, tmp_path):
    commands = "".join(blocks(page, "sh")).replace("\\\n", " ")
    for line in re.split(r"\n| && ", commands.strip()):
        for words in tcrag_commands(line) if line else ():
            args = cli._parse(words)
            recipe = getattr(args, "recipe", None) or "qwen32b"
            is_the_readers_own = recipe.endswith(".yaml") and "/" not in recipe
            load_recipe("qwen32b" if is_the_readers_own else recipe, args.overrides)
    for text in blocks(page, "yaml"):
        (tmp_path / "own.yaml").write_text(text)
        load_recipe(tmp_path / "own.yaml")
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [anchor_of(heading) for heading in headings]


@pytest.mark.heavy
def test_the_agent_teams_examples_run(tmp_path):
    def run(command):
        command = re.sub(r"http://127\.0\.0\.1:800[01]", model.url, command)
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        options = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "text": True}
        return subprocess.check_output(["bash", "-ec", command], **options)

    def first(page, language):
        text = blocks(ROOT / "docs" / page, language)[0]
        return f"python -c {shlex.quote(text)}" if language == "python" else text

    shutil.copytree(NOTES, tmp_path / "guidelines")
    (tmp_path / "questions.csv").write_text(QUESTIONS)
    with MockVllm() as model:  # tests/service has the same clients on real vLLM
        run("tcrag index guidelines/ --kb kb knowledge.embedder=null knowledge.reranker=null")
        assert "Metformin should be stopped" in run(first("agent.md", "sh"))
        assert "It is normal." in run(first("agent.md", "python"))
        _, with_context, own_parts = blocks(ROOT / "docs/agent.md", "python")
        run(f"python -c {shlex.quote(with_context)}")
        assert any("eGFR 20" in chat_tokenizer().decode(b["prompt"]) for b, _ in model.requests)
        assert "It is normal." in run(f"python -c {shlex.quote(own_parts)}")
        run(f"python {ROOT / 'examples/own_tool.py'} {model.url}")
        assert any("fridge 1" in chat_tokenizer().decode(b["prompt"]) for b, _ in model.requests)
        # The mock's reply stands in no source, so `verified` would leave nothing to calibrate.
        run(first("evaluation.md", "sh").replace("--kb kb", "agent.monitor=grounded --kb kb"))
        assert (tmp_path / "eval/threshold.json").exists()
        with Server("--kb", tmp_path / "kb", "--url", model.url, name="api") as service:
            example = first("clients.md", "python").replace("http://127.0.0.1:8080", service.url)
            assert "It is normal." in run(example)


def test_the_table_of_contents_has_every_page():
    contents = ROOT / "docs/README.md"
    listed = re.findall(r"\]\(([^)#]+)", contents.read_text(encoding="utf-8"))
    pages = {str(page.relative_to(ROOT / "docs")) for page in (ROOT / "docs").rglob("*.md")}
    assert pages - set(listed) == {contents.name}
