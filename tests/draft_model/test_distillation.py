import asyncio
import json
import shutil
from dataclasses import replace

import pytest
import torch
from transformers import AutoModelForCausalLM

from configs import load_recipe
from draft_model import continuations
from draft_model.continuations import read_shard, scored_by, written_by
from draft_model.objective import forward_kl
from draft_model.replies import replies_of
from draft_model.trees import tree_rows
from draft_model.vocabulary import match_vocabulary
from inference.engine import Sampling
from inference.hosting import Host
from inference.speculation.draft import draft_for
from inference.speculation.requests import by_question, read_requests
from pretrain.trainer.batches import collate
from pretrain.trainer.network.model import Network, losses
from pretrain.trainer.runs import read_metrics
from tcrag import TcragError, open_engine
from tcrag.workflows.distillation import run_distillation, traced_requests
from tcrag_core.models import model_folder, plain_tokenizer, read_config, tokenizer_json
from tests.stored.sample import HERE, unpack
from tests.support import tiny
from tests.support.commands import Server, run_tcrag


@pytest.fixture
def recipe(tiny_recipe, tmp_path):
    return load_recipe(tiny_recipe, [f"run_dir={tmp_path}"])


@pytest.fixture
def questions(demo_run):
    return by_question(read_requests(demo_run[0] / "requests.jsonl"))[:3]


def rows_of(shards):
    return [row for shard in shards for row in tree_rows(read_shard(shard), 4096)]


def test_the_target_has_no_loss_on_text_that_it_wrote_or_scored(
    recipe, questions, tiny_target, tiny_draft
):
    target, network = (
        Host(tiny_target, recipe),
        Network(AutoModelForCausalLM.from_pretrained(tiny_target)),
    )
    drafted = written_by(Host(tiny_draft, recipe), questions, recipe)

    def worst(shards):
        return losses(network, collate(rows_of(shards)), forward_kl)[1].abs().max()

    assert worst(written_by(target, questions, recipe)) < 1e-3
    assert worst(scored_by(target, drafted, recipe)) < 1e-3 < worst(drafted)


def test_a_draft_that_is_the_target_has_every_likely_token_accepted(recipe, questions, tiny_target):
    greedy = [[replace(request, is_greedy=True) for request in each] for each in questions[:2]]
    asked = [*greedy, questions[2]]
    shards = written_by(Host(tiny_target, recipe), asked, recipe)
    replies = replies_of(tiny_target, shards, asked, recipe)
    sampled = [reply for reply in replies if reply.question == questions[2][0].question]
    certain = [reply for reply in replies if reply.question != questions[2][0].question]
    assert {chance for reply in certain for chance in reply.chances} == {1}
    assert len(certain) == sum(map(len, greedy))  # A greedy request has one continuation.
    assert min(chance for reply in sampled for chance in reply.chances) < 1


def test_a_requests_labels_do_not_change_the_name_of_its_shard(recipe, questions, tiny_target):
    relabelled = [[replace(request, document="x", actions=["y"]) for request in questions[0]]]
    target = Host(tiny_target, recipe)
    assert written_by(target, relabelled, recipe) == written_by(target, questions[:1], recipe)


def test_finished_shards_are_kept_and_need_no_model(recipe, questions, tiny_target, monkeypatch):
    monkeypatch.setattr(continuations, "_SHARD_QUESTIONS", 1)
    shards = written_by(Host(tiny_target, recipe), questions, recipe)
    stamps, last = [shard.stat().st_mtime_ns for shard in shards[:2]], read_shard(shards[2])
    shards[2].unlink()
    assert written_by(Host(tiny_target, recipe), questions, recipe) == shards
    assert [shard.stat().st_mtime_ns for shard in shards[:2]] == stamps
    assert [row["ids"] for row in read_shard(shards[2])] == [row["ids"] for row in last]
    assert written_by(Host(tiny_target, recipe, "http://127.0.0.1:1"), questions, recipe) == shards


def test_distillation_raises_acceptance_on_questions_that_it_never_saw(demo_run):
    run, _ = demo_run
    results = json.loads((run / "draft" / "manifest.json").read_text())["results"]
    assert results["acceptance_after"] > results["acceptance_before"]
    assert results["after"]["by_position"] == sorted(results["after"]["by_position"], reverse=True)
    held = {request.question for request in read_requests(run / "draft" / "held_out.jsonl")}
    shards = [
        {row["question"] for row in read_shard(shard)} for shard in (run / "teacher").iterdir()
    ]
    assert held in shards and len(held) == results["questions"] and not shards[0] & shards[1]
    draft = draft_for(run / "pretrain" / "model", run / "draft")
    assert AutoModelForCausalLM.from_pretrained(draft).lm_head.weight.shape[0] == 1088


def test_a_draft_made_for_other_weights_is_refused(demo_run, tiny_target):
    with pytest.raises(TcragError, match="distilled for other weights"):
        draft_for(tiny_target, demo_run[0] / "draft")


def test_a_draft_with_another_tokenizer_is_refused_first(tiny_recipe, tiny_target, tmp_path):
    stranger = tiny.model(tmp_path / "stranger", seed=0, rows=512, layers=1, tied=True, tokens=500)
    recipe = load_recipe(tiny_recipe, [f"run_dir={tmp_path / 'run'}", f"draft.model={stranger}"])
    with pytest.raises(TcragError, match="stranger has another tokenizer"):
        run_distillation(recipe, str(tiny_target))
    assert not (tmp_path / "run").exists()


def test_traces_are_read_from_files_lines_and_evaluations_alike(
    demo_run, recipe, tiny_target, tmp_path
):
    [folder] = demo_run[0].glob("rehearsal/*/traces")
    traces = [json.loads(path.read_bytes()) for path in sorted(folder.iterdir())]
    (tmp_path / "all.jsonl").write_text("\r\n\r\n".join(map(json.dumps, traces * 2)), "utf-16")
    rows = [{"result": None}, *({"result": trace} for trace in traces)]
    (tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    first, *others = (
        list(traced_requests([path], tiny_target, recipe))
        for path in (folder, tmp_path / "all.jsonl", tmp_path)
    )
    assert first and others == [first, first]
    (tmp_path / "all.jsonl").write_text('\n{"question": "why?"}')
    with pytest.raises(TcragError, match=r"all\.jsonl, line 2 is not a trace"):
        list(traced_requests([tmp_path / "all.jsonl"], tiny_target, recipe))


@pytest.mark.heavy
def test_a_real_draft_gives_no_probability_to_rows_that_the_tokenizer_lacks(tmp_path):
    draft = model_folder("HuggingFaceTB/SmolLM2-135M-Instruct")
    shutil.copytree(draft, tmp_path / "target", ignore=shutil.ignore_patterns("*.safetensors"))
    (tmp_path / "target/config.json").write_text(
        json.dumps(read_config(draft) | {"vocab_size": 49280})
    )
    encode = plain_tokenizer(tokenizer_json(draft)).encode
    seen, unseen = (
        encode((tiny.NOTES / name).read_text()).ids for name in ("heart.md", "常见病.md")
    )
    match_vocabulary(draft, tmp_path / "target", tmp_path / "out", [seen])
    model = AutoModelForCausalLM.from_pretrained(tmp_path / "out")
    chances = (model(torch.tensor([unseen[:300]])).logits[0] / 0.6).softmax(-1)
    assert chances.shape[1] == 49280 and chances[:, 49152:].max() == 0


@pytest.mark.slow
def test_a_qwen_pair_is_distilled_through_vllm_and_speculates_there(
    vllm, shared_data, tiny_recipe, tmp_path
):
    target, draft = tiny.qwen_pair(shared_data / "qwen", tmp_path)
    settings = ["--recipe", tiny_recipe, f"run_dir={tmp_path}", f"serve.vllm={vllm}"]
    training = [f"draft.model={draft}", "draft.learning_rate=1e-5", "hardware.cpu_processes=1"]
    traces = unpack(HERE / "v1.tar.xz", tmp_path / "stored") / "eval"
    done = run_tcrag("distill", "--model", target, "--traces", traces, *settings, *training)
    assert "starting vLLM" in done.stderr
    export = tmp_path / "draft" / "model"
    assert (
        read_config(export)["vocab_size"] == 152064 and read_config(draft)["vocab_size"] == 151936
    )
    assert tokenizer_json(export) == tokenizer_json(target) != tokenizer_json(draft)

    [request, *_] = read_requests(tmp_path / "draft" / "held_out.jsonl")
    logits = AutoModelForCausalLM.from_pretrained(export)(torch.tensor([request.prompt])).logits
    assert (logits / 0.6).softmax(-1)[..., 151646:].sum(-1).max() < 1e-20
    with Server("--model", target, "--draft", export, *settings) as server:
        engine = open_engine(url=server.url)
        reply = asyncio.run(engine.generate(request.prompt, Sampling(50)))
        assert reply.tokens and engine.speculation_counters()["accepted_tokens"] > 0


def test_a_draft_with_no_cone_is_not_made_to_favour_those_rows(tiny_draft, tiny_target, tmp_path):
    match_vocabulary(tiny_draft, tiny_target, tmp_path / "out", [list(range(300, 320))])
    logits = AutoModelForCausalLM.from_pretrained(tmp_path / "out")(torch.arange(999)[None]).logits
    assert logits.argmax(-1).max() < 1000


@pytest.mark.slow
def test_an_on_policy_round_follows_the_first(demo_run, tiny_recipe, tiny_target, tmp_path):
    [traces] = demo_run[0].glob("rehearsal/*/traces")
    settings = [f"run_dir={tmp_path}", "draft.loss=tv", "draft.on_policy=true"]
    run_tcrag(
        "distill", "--model", tiny_target, "--traces", traces, "--recipe", tiny_recipe, *settings
    )
    first, second = (read_metrics(tmp_path / run) for run in ("draft", "draft/on-policy"))
    total = json.loads((tmp_path / "draft/manifest.json").read_text())["results"]["tokens"]
    assert total == first[-1]["tokens"] + second[-1]["tokens"] > first[-1]["tokens"]
