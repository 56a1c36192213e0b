import json
import os
import shutil

import huggingface_hub
import pytest

from configs import load_recipe
from knowledge.store.catalog import KNOWLEDGE_BASE
from tcrag.workflows import readiness
from tcrag.workflows.readiness import later_stage_problems
from tcrag_core import models
from tests.support import tiny


@pytest.fixture
def problems(tiny_recipe, tmp_path, tmp_path_factory, monkeypatch):
    programs = tmp_path_factory.mktemp("programs")
    vllm_that(programs, "true")
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    return lambda *settings: later_stage_problems(load_recipe(tiny_recipe, settings))


def vllm_that(folder, does):
    path = folder / "vllm"
    path.write_text(f"#!/bin/sh\n{does}\n")
    path.chmod(0o755)
    return f"serve.vllm={path}"


def test_a_sound_recipe_has_none_and_writes_nothing(problems, tmp_path):
    assert problems("run_dir=run") == []
    assert not list(tmp_path.iterdir())


def test_on_a_cpu_only_serving_needs_vllm(problems, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    [problem] = problems()
    assert problem.startswith("For `make serve`: vLLM is not installed")


@pytest.mark.parametrize(
    ("setting", "stage", "words"),
    [
        ("serve.vllm=/no/vllm", "distill", "is not an executable"),
        ("draft.model=/no/draft", "distill", "draft.model: /no/draft is neither"),
        ("draft.batch_size=3", "distill", "must be a multiple"),
        ("draft.traces=absent", "distill", "Correct draft.traces"),
        ("draft.traces=.", "distill", "names no file"),
        ("draft.question_files=absent", "distill", "Correct draft.question_files"),
        ("draft.kb=absent", "distill", "correct draft.kb"),
        ("knowledge.embedder=/no/model", "distill", "knowledge.embedder: "),
        ("knowledge.reranker=.", "distill", "knowledge.reranker: . has no *.safetensors"),
        ("serve.tensor_parallel=2", "serve", "It can be 1."),
        ("serve.host=0.0.0.0", "serve", "Set VLLM_API_KEY"),
    ],
)
def test_each_mistake_is_one_entry_with_its_stage(problems, monkeypatch, setting, stage, words):
    monkeypatch.delenv("VLLM_API_KEY")
    [problem] = problems(setting)
    assert problem.startswith(f"For `make {stage}`") and words in problem


def test_a_draft_must_be_trainable_and_have_the_base_models_tokens(problems, tiny_draft, tmp_path):
    draft = shutil.copytree(tiny_draft, tmp_path / "draft")
    (draft / "tokenizer.json").write_text(tiny.tokenizer_json(500), encoding="utf-8")
    [problem] = problems(f"draft.model={draft}")
    assert "another tokenizer" in problem
    (draft / "config.json").write_text(json.dumps({"model_type": "gpt2"}))
    [problem] = problems(f"draft.model={draft}")
    assert "cannot be trained" in problem


def test_search_models_count_only_where_the_agent_will_load_them(problems, tmp_path):
    absent = "knowledge.reranker=/no/model"
    (tmp_path / "trace.json").touch()
    assert problems(absent, "draft.traces=trace.json") == []
    (tmp_path / "asked.txt").write_text("Why?")
    assert problems(absent, "draft.traces=trace.json", "draft.question_files=asked.txt")
    assert problems(absent, "knowledge.reranker_url=http://127.0.0.1:1") == []


def test_a_knowledge_base_must_have_the_recipes_embedder(problems, tmp_path, tiny_draft):
    KNOWLEDGE_BASE.manifest({"embedder": "own/model"}, {"documents": {}}).write(tmp_path / "kb")
    [problem] = problems("draft.kb=kb", f"knowledge.embedder={tiny_draft}")
    assert 'built with knowledge.embedder="own/model"' in problem


def test_a_hub_model_is_looked_up_but_its_weights_are_not_fetched(problems, tmp_path, monkeypatch):
    def hub(name, allow_patterns, dry_run=False, **_):
        assert dry_run or "*.safetensors" not in allow_patterns
        if not dry_run:
            return str(tmp_path)
        return ["model.safetensors"] if name == "own/whole" else []

    monkeypatch.setattr(huggingface_hub, "snapshot_download", hub)
    assert problems("knowledge.embedder=own/whole") == []
    [problem] = problems("knowledge.embedder=own/pickled")
    assert "own/pickled has no *.safetensors" in problem


@pytest.mark.parametrize(
    ("does", "words"),
    [
        ("echo 0.35.0", "gives 0.35.0. Install vLLM 0.32"),
        ("echo 'ImportError: libcudart.so.13' >&2; exit 1", "does not run (ImportError: libcudart"),
    ],
)
def test_on_gpus_vllm_must_run_and_be_the_known_release(problems, tmp_path, does, words):
    [problem] = problems("hardware.gpus=1", vllm_that(tmp_path, does))
    assert words in problem


def test_on_gpus_vllm_must_be_there(problems, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda *_, **__: None)
    [problem] = problems("hardware.gpus=1")
    assert "'.[serve]'" in problem


def test_the_32b_recipe_suits_eight_h100s_and_not_two_small_gpus(tiny_draft, tmp_path, monkeypatch):
    """The sizes are the real pair's, and a tiny model stands in for what the hub would send."""
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    for module in (readiness, models):
        monkeypatch.setattr(module, "model_folder", lambda *_, **__: tiny_draft)
    vllm = vllm_that(tmp_path, "echo 0.32.1")
    assert later_stage_problems(load_recipe("qwen32b", [vllm])) == []
    small = load_recipe("qwen32b", [vllm, "hardware.gpus=2", "hardware.gpu_memory_gib=24"])
    teacher, training, serving = later_stage_problems(small)
    assert teacher.startswith("For `make distill`: Serving") and "34 GiB on each GPU" in teacher
    assert training.startswith("For `make distill`: Training Qwen/Qwen2.5-1.5B-Instruct")
    assert serving.startswith("For `make serve`") and "36 GiB on each GPU" in serving
