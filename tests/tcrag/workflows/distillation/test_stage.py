"""From `tcrag distill` to its file of requests, with a mock for the target and no training."""

import json
import shutil

import httpx
import pytest
import yaml

from configs import load_recipe
from inference.speculation.requests import by_question, read_requests
from service.backend import Backend
from tcrag import AgentSettings, open_engine
from tcrag.cli import main
from tcrag.workflows.distillation import run_distillation, stage, traced_requests
from tcrag.workflows.rehearsal import index_texts
from tcrag_core.errors import TcragError
from tcrag_core.models import weights_fingerprint
from tests.stored.sample import HERE, unpack
from tests.support import tiny
from tests.support.cabinet import NEW, OLD, Cabinet
from tests.support.corpora import notes, packed, write_records, write_texts
from tests.support.mock_vllm import MockVllm
from tests.support.serving import serving

AGENT = {"monitor": "none", "profile": "small", "max_steps": 2, "entailment_model": None}
GOUT = "Gout is treated with colchicine."


class Gathered(Exception):
    """Training would begin here."""


@pytest.fixture(autouse=True)
def no_training(monkeypatch, tmp_path):
    def distill(recipe, target, requests):
        raise Gathered

    monkeypatch.setattr(stage, "distill", distill)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def recipe(tmp_path, tiny_target):
    settings = {
        "extends": "laptop",
        "run_dir": str(tmp_path / "run"),
        "draft": {"model": str(tiny_target), "questions": 40},
        "knowledge": {"embedder": None, "reranker": None},
        "agent": AGENT,
    }
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(settings))
    return load_recipe("recipe.yaml")


@pytest.fixture
def target(tiny_target):
    with MockVllm(fingerprint=weights_fingerprint(tiny_target)) as server:
        yield server


@pytest.fixture
def gather(recipe, target, tiny_target, capsys):
    def run(*arguments):
        command = ["distill", "--recipe", "recipe.yaml", "--model", str(tiny_target)]
        with pytest.raises(Gathered):
            main([*command, "--url", target.url, *arguments])
        told = " ".join(capsys.readouterr().err.split())
        return read_requests(recipe.run_dir / "requests.jsonl"), told

    return run


def written_for(target):
    """The prompts that the target was asked to go on from, and not to choose a label for."""
    bodies = [body for body, _ in target.requests]
    return sorted(body["prompt"] for body in bodies if not body.get("allowed_token_ids"))


def test_the_users_questions_give_the_prompts_that_the_target_got_and_are_asked_once(
    gather, recipe, target, tmp_path
):
    records = [
        {"question": "How is gout treated?"},
        {"question": "痛风怎么治？", "form": "list", "context": "患者80岁。"},
        {"question": "And its dose?", "history": [["How is gout treated?", "With colchicine."]]},
        {"question": "Is it safe?", "context": "A long chart. " * 9000},
    ]
    write_records(tmp_path / "asked.jsonl", records[:2])
    kb = index_texts([GOUT], tmp_path, recipe)
    arguments = ["--questions", "asked.jsonl", "--kb", str(kb), "serve.max_model_len=8192"]
    gather(*arguments)
    write_records(tmp_path / "asked.jsonl", records)
    requests, told = gather(*arguments)

    assert sorted(request.prompt for request in requests) == written_for(target)
    assert "searches the knowledge base" in told and "answers 2 of your 4 questions" in told
    assert "left out 1 question(s): The instructions and the context take over" in told
    assert "3 questions: en 2, zh 1. Forms: sentence 2, list 1. With: context 1, history 1" in told
    documents = [question[0].document for question in by_question(requests)]
    assert len(documents) == 3 and len(set(documents)) == 2


def test_with_no_knowledge_base_the_passages_of_the_questions_are_searched(gather, tmp_path):
    write_records(tmp_path / "a.jsonl", [{"question": "How is gout treated?", "passages": [GOUT]}])
    [request], told = gather("--questions", "a.jsonl")
    assert "searches the 1 passages that came with the questions" in told
    assert GOUT in tiny.chat_tokenizer().decode(request.prompt)


def test_questions_with_nothing_to_search_are_refused_before_any_is_asked(
    recipe, target, tiny_target, tmp_path
):
    (tmp_path / "asked.txt").write_text("Why?\nHow?")
    recipe = load_recipe("recipe.yaml", ["draft.question_files=asked.txt"])
    with pytest.raises(TcragError, match=r"nothing to search.*KB=DIR"):
        run_distillation(recipe, str(tiny_target), target.url)
    assert not target.requests


def test_the_audit_log_gives_the_prompts_that_were_served_or_its_questions_to_ask_again(
    gather, recipe, target, tiny_target, tmp_path
):
    schema = {"type": "object", "properties": {"limit": {"type": "string"}}}
    history = [["When is metformin stopped?", "At a low eGFR [1]."]]
    bodies = [
        {"question": "And in the elderly?", "history": history, "max_tokens": 30},
        {"question": "When is it stopped?", "context": ["eGFR 25."], "instructions": "Be brief."},
        {"question": "Is metformin safe?", "schema": schema, "filters": {"ward": "icu"}},
    ]
    target.text = lambda prompt: (
        '{"limit": "30"}' if '"properties"' in prompt else "Conclusion: It is stopped below 30 [1]."
    )
    backend = Backend(
        lambda: open_engine(url=target.url), lambda: [Cabinet(OLD, NEW)], AgentSettings(**AGENT)
    )
    with serving(backend, audit_log=tmp_path / "audit.log") as url:
        for body in bodies:
            httpx.post(f"{url}/v1/ask", json=body | {"stream": False}).raise_for_status()
    rebuilt = list(traced_requests(["audit.log"], tiny_target, recipe))
    assert sorted(request.prompt for request in rebuilt) == written_for(target)
    assert rebuilt[-1].json_schema == schema

    # Asked again, the first two are repeats of their traces. The knowledge base has no wards.
    kb = index_texts([NEW.text], tmp_path, recipe)
    requests, told = gather("--questions", "audit.log", "--traces", "audit.log", "--kb", str(kb))
    assert requests == rebuilt
    assert "left out 2 repeat(s)" in told and "left out 1 question(s)" in told and "ward" in told


def clinician(prompt):
    """The labels are those that the prompt asks for. It writes nothing of use on a `bad` note."""
    if "on the ward" not in prompt and "病房" not in prompt:
        return "Conclusion: It is normal."
    name = prompt.split("user\n")[-1].split()[0][:12]
    lines = {
        "Patient:": " Age 80.",
        "Question:": " Well, I see." if name == "bad" else f" What is the dose of {name}?",
        "Answer:": " It is 5 mg.",
        "Follow-up:": f" And {name} for a child?",
        "患者：": "80岁。",
        "问题：": f"{name}的剂量是多少？",
        "回答：": "5毫克。",
        "追问：": "儿童呢？",
    }
    labels = prompt.rsplit("only: ", 1)[-1].rsplit("只写这几行：", 1)[-1]
    labels = labels.removesuffix("<|im_end|>\n").split()
    return "\n".join(label + lines.get(label, f" option {label}") for label in labels)


def test_with_no_questions_the_target_writes_them_on_the_corpus(
    gather, recipe, target, tiny_target, tmp_path
):
    texts = [f"drug{number} {note}" for number, note in enumerate(notes(range(20)))]
    texts += [
        f"bad {notes([99])[0]}",
        "二甲双胍 是治疗2型糖尿病的首选药物，起始剂量为每日500毫克，随餐服用。",
    ]
    write_texts(tmp_path / "data/notes.jsonl", texts)
    packed(tmp_path, tiny_target)
    target.text = clinician
    requests, told = gather()

    questions = by_question(requests)
    assert len({question[0].document for question in questions}) == len(questions) == 22
    assert "wrote no usable question on 1 of 22 documents" in told
    assert "22 questions: en 21, zh 1." in told
    assert all(word in told for word in ("sentence", "option", "context", "history"))
    [folder] = recipe.run_dir.glob("rehearsal/*/traces")
    asked = " ".join(json.loads(path.read_bytes())["question"] for path in folder.iterdir())
    assert "What is known about bad" in asked and asked.count("What is known about") == 1

    target.requests.clear()
    assert gather()[0] == requests and not target.requests


def test_an_interrupted_run_of_the_first_release_goes_on_with_its_own_requests(tmp_path):
    unpack(HERE / "v1.tar.xz", tmp_path)
    manifest = tmp_path / "run/draft/manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | {"complete": False}))
    requests = tmp_path / "run/requests.jsonl"
    before = requests.read_bytes()

    def requests_after(*settings):
        with pytest.raises(Gathered):
            run_distillation(load_recipe("run/draft/recipe.yaml", settings))
        return requests.read_bytes()

    assert requests_after() == before
    shutil.copytree("eval", "other")
    assert requests_after("draft.traces=other") != before
