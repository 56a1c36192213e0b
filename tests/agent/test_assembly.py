import re
from pathlib import Path
from typing import get_args

import agent
from agent import ModelPolicy
from agent.assembly import assemble
from agent.monitors import MONITORS
from agent.searching import ToolRetriever
from configs.schema import MonitorName
from tcrag import AgentSettings

SWITCHES = (
    "paper|backtrack|summary|gate|search_first|follow_leads|uses_gate|searches_first|follows_leads"
)


def wrappers(part):
    names = set()
    while hasattr(part, "inner"):
        names.add(type(part).__module__)
        part = part.inner
    return names


def test_the_papers_algorithm_has_no_wrapper():
    parts = assemble(AgentSettings(paper=True), form="phrase", tools=[], monitor=MONITORS["cppl"])
    assert type(parts.policy) is ModelPolicy
    assert type(parts.retriever) is ToolRetriever
    assert parts.monitor is MONITORS["cppl"]


def test_by_default_every_file_of_the_aids_is_a_wrapper():
    parts = assemble(AgentSettings(), form="phrase", tools=[], monitor=MONITORS["grounded"])
    files = Path(agent.__file__).parent.glob("aids/[a-z]*.py")
    used = wrappers(parts.policy) | wrappers(parts.retriever)
    assert used == {f"agent.aids.{file.stem}" for file in files}


def test_only_the_assembly_reads_a_switch():
    folder = Path(agent.__file__).parent
    files = [*folder.rglob("*.py"), *folder.rglob("*.yaml")]
    reading = re.compile(rf"settings\.(?:{SWITCHES})\b")
    readers = [file.name for file in files if reading.search(file.read_text("utf-8"))]
    assert readers == ["assembly.py"]


def test_the_settings_name_just_the_monitors_that_there_are():
    assert set(get_args(MonitorName)) == set(MONITORS)
