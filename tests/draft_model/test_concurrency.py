import asyncio
import json
import resource
from types import SimpleNamespace

import pytest

from agent import Agent
from agent.asking import Asking
from configs import load_recipe
from draft_model import continuations
from draft_model.continuations import read_shard, written_by
from inference.concurrency import choose_concurrency
from inference.engine import Sampling
from inference.speculation.requests import Request
from tcrag import open_engine
from tcrag.workflows import rehearsal
from tcrag.workflows.distillation.answering import answer_all, task_of
from tcrag.workflows.distillation.question import Question
from tests.support import tiny
from tests.support.commands import wait_for
from tests.support.mock_vllm import MockVllm


@pytest.mark.parametrize(
    ("server", "settings", "requests_each", "expected"),
    [
        ({"replicas": 2, "sequences": 512}, [], 4, 256),
        ({"replicas": 2, "sequences": 512}, [], 1, 400),  # each replica caches 200 questions
        ({"sequences": 8}, [], 4, 2),
        ({"sequences": 8}, [], 32, 1),
        ({}, [], 1, 32),
        ({"sequences": 1024}, ["eval.concurrency=32"], 1, 32),
        ({"sequences": 8}, ["eval.concurrency=32", "draft.concurrency=700"], 1, 700),
    ],
)
def test_the_server_sets_the_figure_unless_the_user_does(
    server, settings, requests_each, expected, capsys
):
    with MockVllm(**server) as model:
        engine = open_engine(url=model.url)
        chosen = choose_concurrency(load_recipe("qwen32b", settings), engine, requests_each)
    assert chosen == expected
    assert f"{expected} at a time" in capsys.readouterr().err


def test_a_model_in_process_gets_few():
    assert choose_concurrency(load_recipe("qwen32b"), object()) == 8


def test_more_requests_are_under_way_than_the_usual_limit_on_open_files_allows():
    async def ask():
        replies = asyncio.gather(*(engine.generate([5], Sampling()) for _ in range(200)))
        await asyncio.to_thread(wait_for, lambda: len(model.requests) == 200, 20)
        model.answering.set()
        assert len(await replies) == 200
        await engine.aclose()

    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    with MockVllm() as model:
        engine = open_engine(url=model.url, retry_seconds=0)
        tiny.chat_tokenizer()  # or each of the server's threads would train one
        model.answering.clear()
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, limits[1]))
        try:
            asyncio.run(ask())
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)


class SlowFirstQuestion:
    """It answers the first question only once the last has been asked."""

    tokenizer = None

    def __init__(self):
        self.last_asked = asyncio.Event()

    async def generate(self, prompt, _):
        if prompt == [5]:
            self.last_asked.set()
        if prompt == [0]:
            await asyncio.wait_for(self.last_asked.wait(), 20)
        return SimpleNamespace(tokens=[], ending=[])

    async def aclose(self):
        pass


def test_a_slow_question_holds_up_no_later_shard_and_keeps_its_place(tmp_path, monkeypatch):
    monkeypatch.setattr(continuations, "_SHARD_QUESTIONS", 2)
    recipe = load_recipe(
        "laptop", [f"run_dir={tmp_path}", "draft.samples=1", "draft.concurrency=2"]
    )
    host = SimpleNamespace(fingerprint="weights", engine=SlowFirstQuestion)
    shards = written_by(host, [[Request(str(n), [n], 4, [])] for n in range(6)], recipe)
    stored = [[row["question"] for row in read_shard(shard)] for shard in shards]
    assert stored == [["0", "1"], ["2", "3"], ["4", "5"]]


def test_stored_shards_keep_their_names_at_any_concurrency(tmp_path):
    """The names are those that the released version gave to these questions."""
    names = ["72693bd44f0dc193.parquet", "7efd56cc1f8dec9b.parquet"]
    (tmp_path / "teacher").mkdir()
    for name in names:
        (tmp_path / "teacher" / name).touch()
    recipe = load_recipe("qwen32b", [f"run_dir={tmp_path}", "draft.concurrency=999"])
    questions = [[Request(str(n), [n], 4, [])] for n in range(600)]
    shards = written_by(SimpleNamespace(fingerprint="weights"), questions, recipe)
    assert [shard.name for shard in shards] == names


def test_default_time_limits_grow_with_the_queue_and_stated_ones_stay():
    settings = load_recipe("qwen32b", ["agent.max_seconds=600"]).agent
    patient = rehearsal.patient_settings(settings, 320)
    assert (patient.tool_seconds, patient.max_seconds) == (900, 600)
    assert rehearsal.patient_settings(settings, 8).tool_seconds == 90


def test_questions_that_lose_a_search_are_counted_aloud(tmp_path, capsys):
    async def search(query, k):
        if "slow" in query:
            await asyncio.Event().wait()
        return []

    tool = SimpleNamespace(name="notes", description="notes.", search=search)
    settings = load_recipe("qwen32b", ["agent.tool_seconds=0.01", "agent.max_steps=2"]).agent
    traces = {f"Is it {word}?": tmp_path / f"{word}.json" for word in ("slow", "quick")}
    with MockVllm() as model:
        agent = Agent(open_engine(url=model.url), [tool], settings)
        tasks = [task_of(path, Question(Asking(text))) for text, path in traces.items()]
        asyncio.run(answer_all(agent, tasks, 2))
    said = capsys.readouterr().err
    assert "no reply in 0.01 s" in said and "1 of 2 questions" in said
    assert json.loads(traces["Is it slow?"].read_text())["question"] == "Is it slow?"
