import asyncio
import json

import pytest

from agent.result import read_trace
from tcrag import Event, Result
from tcrag.cli import main
from tests.support.scripted import FOREVER, QUESTION, ask, scripted_agent

SCRIPT = ("Search documents", "pulse"), ("Search documents", "cvp"), ("Conclusion", "Yes [2].", 2)


def test_the_stream_gives_each_event_and_then_the_result():
    async def collect():
        return [item async for item in scripted_agent(*SCRIPT).stream(QUESTION)]

    *events, result = asyncio.run(collect())
    assert isinstance(result, Result) and all(isinstance(event, Event) for event in events)
    assert tuple(events) == result.trace and len(events) == 4


def test_closing_the_stream_cancels_the_work():
    async def leave():
        stream = scripted_agent(("Thought", FOREVER), max_steps=2).stream(QUESTION)
        await anext(stream)
        [work] = asyncio.all_tasks() - {asyncio.current_task()}
        await stream.aclose()
        await asyncio.wait([work], timeout=5)
        return work.cancelled()

    assert asyncio.run(leave())


def test_a_follow_up_sees_the_latest_history_that_fits_and_is_searched_whole():
    history = [("An old question " * 2000, "Old."), ("What is CVP?", "A pressure [3].")]
    options = {"history": history, "search_first": True, "max_steps": 2, "context": 2048}
    result, engine = ask(*SCRIPT[2:], question="And its range?", **options)
    prompt = engine.tokenizer.decode(engine.prompts[0])
    assert "What is CVP?<|im_end|>\n<|im_start|>assistant\nConclusion: A pressure.<" in prompt
    assert "An old question" not in prompt and result.trace[1].text == "And its range (cvp)?"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])  # PowerShell's > writes UTF-16
def test_a_trace_keeps_popped_entries_and_replays(tmp_path, capsys, encoding):
    result, _ = ask(*SCRIPT, judge="CVP")
    (tmp_path / "t.json").write_text(json.dumps(result.to_dict()), encoding=encoding)
    assert read_trace(tmp_path / "t.json") == result
    assert main(["trace", str(tmp_path / "t.json")]) == 0
    out = capsys.readouterr().out
    assert "40 mmHg" in out and "pulse (Backtrack by the gate)" in out and "[2] cvp.txt" in out


@pytest.mark.parametrize(
    ("content", "message"),
    [("[]", "not a trace"), ("{", "not a trace"), ('{"version": 2}', "Upgrade tcrag")],
)
def test_what_is_no_trace_is_refused_by_name(tmp_path, capsys, content, message):
    (tmp_path / "t.json").write_text(content)
    assert main(["trace", str(tmp_path / "t.json")]) == 2
    assert message in (error := capsys.readouterr().err) and "t.json" in error
