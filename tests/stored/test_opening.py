"""What each release stored must keep opening. Never make an archive again to get these to pass."""

import asyncio
import json

import pytest
from datasets import load_from_disk

from configs import load_recipe
from data_prep.corpus.stage import CORPUS
from evaluation.store import finished_rows
from inference.speculation.requests import read_requests
from knowledge.entities.tagger import Tagger
from pretrain.gate import not_compared
from pretrain.trainer.runs import held_out, read_metrics
from tcrag import Agent, AgentSettings, open_engine, open_tools
from tcrag.cli import main
from tcrag.workflows.deployments import trained
from tests.stored.sample import FILES, HERE, unpack
from tests.support.mock_vllm import MockVllm


@pytest.fixture(autouse=True, params=sorted(HERE.glob("*.tar.xz")), ids=lambda path: path.name)
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(unpack(request.param, tmp_path))
    return tmp_path


def test_the_corpus_has_all_its_tokens(stored):
    splits = load_from_disk("run/corpus").values()
    tokens = sum(sum(row["lengths"]) for split in splits for row in split)
    assert tokens == CORPUS.require(stored / "run/corpus", "").results["tokens"] > 1000


def test_the_runs_recipe_loads_and_its_export_speculates_with_its_draft(stored):
    deployment = trained(load_recipe("run/pretrain/recipe.yaml"))
    assert "--speculative-config" in deployment.command()
    engine = open_engine(model=deployment.model, draft=deployment.draft)
    request = next(iter(read_requests(stored / "run/draft/held_out.jsonl")))
    assert asyncio.run(engine.generate(request.prompt, request.sampling(0))).tokens


def test_the_interrupted_run_resumes(stored, capsys):
    assert main(["pretrain", "--recipe", "stopped/pretrain/recipe.yaml"]) == 0
    assert "resuming from stopped/pretrain/checkpoints/step-2" in capsys.readouterr().err
    records = [record for record in read_metrics(stored / "stopped/pretrain") if "loss" in record]
    assert [record["step"] for record in records] == list(range(1, records[0]["steps"] + 1))

    # The base model is asked what its first check lacked, so that every figure can be compared.
    first, *_, last = held_out(read_metrics(stored / "stopped/pretrain"))
    assert first["outcomes"]["protocol"].keys() == last["outcomes"]["protocol"].keys()
    assert not not_compared(first, last)


def test_each_collection_of_the_knowledge_base_is_searched_and_can_grow(stored):
    def found(tool, query):
        tools = {each.name: each for each in open_tools("kb")}
        return " ".join(passage.text for passage in asyncio.run(tools[tool].search(query, 3)))

    (stored / "more.txt").write_text("Scurvy is a lack of vitamin C.")
    assert main(["index", "more.txt", "--kb", "kb"]) == 0
    assert "vitamin C" in found("documents", "scurvy")
    assert "Atrial fibrillation" in found("documents", "atrial fibrillation")
    assert found("graph", "metformin") == "metformin treats diabetes"
    assert "Urate crystals" in found("encyclopedia", "gout")
    assert "Hypertension" in found("records", "401.9")


def test_the_entity_model_loads_all_its_tensors(stored):
    assert Tagger.load(stored / "ner").types == ["Disease"]


def test_the_trace_is_shown(capsys):
    assert main(["trace", "trace.json"]) == 0
    assert "It is normal." in capsys.readouterr().out


def test_the_evaluation_calibrates_to_the_stored_threshold_which_the_agent_takes(stored):
    assert [row.right for row in finished_rows(stored / "eval").values()] == [True] * 10
    assert main(["calibrate", "eval", "--risk", "0.5"]) == 0
    sigma = json.loads((stored / "eval/threshold.json").read_text())["sigma"]
    agent = Agent(open_engine(model="base"), [], AgentSettings(threshold="threshold.json"))
    assert agent.sigma == pytest.approx(sigma)


def test_the_evaluation_goes_on_with_the_agent_that_began_it(stored):
    before = finished_rows(stored / "eval")
    (stored / "files").mkdir()
    (stored / "files/questions.csv").write_text(FILES["questions.csv"] + "Is case 5 odd?,normal\n")
    with MockVllm() as model:
        command = "eval files/questions.csv --kb kb --method base tcrag --out eval"
        arguments = [*command.split(), "--recipe", "eval/recipe.yaml", "--url", model.url]
        assert main(arguments) == 0
    after = finished_rows(stored / "eval")
    assert len(after) == 12 and all(after[key] == row for key, row in before.items())


def test_a_trace_that_was_edited_is_refused_by_its_field(stored, capsys):
    trace = stored / "trace.json"
    trace.write_text(json.dumps(json.loads(trace.read_text()) | {"status": "Converged"}))
    assert main(["trace", "trace.json"]) == 2
    assert "status: Input should be 'converged'" in capsys.readouterr().err
