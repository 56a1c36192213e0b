"""On real DeepSpeed with two CPU processes."""

import json
import shutil
import subprocess
from itertools import accumulate, pairwise

import psutil
import pytest
import torch
from datasets import load_from_disk
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM

from pretrain.runs import checkpoints, read_metrics
from tests.support.commands import command, run_tcrag, still_running, wait_for


def held_out_loss(model_folder, run):
    """By plain transformers, one document at a time."""
    model, total, count = AutoModelForCausalLM.from_pretrained(model_folder), 0, 0
    for row in load_from_disk(str(run / "corpus"))["validation"]:
        for start, end in pairwise(accumulate(row["lengths"], initial=0)):
            if (predicted := end - start - 1) > 0:
                ids = torch.tensor([row["input_ids"][start:end]])
                total += model(ids, labels=ids).loss.item() * predicted
                count += predicted
    return total / count


def results(run):
    return json.loads((run / "pretrain" / "manifest.json").read_text())["results"]


def test_the_merged_export_has_the_loss_that_training_reported(demo_run, tiny_target):
    run, _ = demo_run
    before, after = results(run)["loss_before"], results(run)["loss_after"]
    assert after < before - 0.005
    assert held_out_loss(tiny_target, run) == pytest.approx(before, abs=1e-4)
    assert held_out_loss(run / "pretrain" / "model", run) == pytest.approx(after, abs=1e-4)


def test_every_step_is_logged_and_wandb_stays_offline(demo_run):
    folder = demo_run[0] / "pretrain"
    steps = [record for record in read_metrics(folder) if "loss" in record]
    assert [record["step"] for record in steps] == list(range(1, steps[0]["steps"] + 1))
    assert list(folder.glob("wandb/offline-run-*/*.wandb"))


@pytest.mark.parametrize("rank", [8, pytest.param(0, marks=pytest.mark.slow)])
def test_a_killed_run_resumes_to_the_same_weights(demo_run, tiny_recipe, tmp_path, rank):
    def arguments(run):
        shutil.copytree(demo_run[0] / "corpus", run / "corpus", dirs_exist_ok=True)
        settings = [f"run_dir={run}", "pretrain.checkpoint_steps=2", f"pretrain.lora_rank={rank}"]
        return ["pretrain", "--recipe", tiny_recipe, *settings]

    whole, killed = demo_run[0] if rank else tmp_path / "whole", tmp_path / "killed"
    if not rank:
        run_tcrag(*arguments(whole))
    launcher = psutil.Process(subprocess.Popen(command(*arguments(killed))).pid)
    wait_for(lambda: checkpoints(killed / "pretrain"))
    processes = [launcher, *launcher.children(recursive=True)]
    for process in processes:
        process.kill()
    assert not still_running(processes)

    refused = run_tcrag(*arguments(killed), "pretrain.learning_rate=0.5", code=2)
    assert "interrupted run with another pretrain.learning_rate" in refused.stderr
    assert "resuming from" in run_tcrag(*arguments(killed)).stderr
    shards = sorted((whole / "pretrain" / "model").glob("*.safetensors"))
    assert shards
    for shard in shards:
        resumed = load_file(killed / "pretrain" / "model" / shard.name)
        torch.testing.assert_close(resumed, load_file(shard), rtol=0, atol=0)
    assert results(killed) == results(whole)


def test_full_training_on_two_ranks_takes_the_step_of_plain_torch(
    demo_run, tiny_recipe, tiny_target, tmp_path
):
    shutil.copytree(demo_run[0] / "corpus", tmp_path / "corpus")
    settings = {"lora_rank": 0, "max_tokens": 200, "activation_checkpointing": True}
    overrides = [f"pretrain.{key}={value}" for key, value in settings.items()]
    run_tcrag("pretrain", "--recipe", tiny_recipe, f"run_dir={tmp_path}", *overrides)
    [step] = [record for record in read_metrics(tmp_path / "pretrain") if "loss" in record]

    model, losses = AutoModelForCausalLM.from_pretrained(tiny_target), []
    for row in load_from_disk(str(tmp_path / "corpus"))["train"].select(range(3)):
        for start, end in pairwise(accumulate(row["lengths"], initial=0)):
            ids = torch.tensor(row["input_ids"][start:end])
            logits = model(ids[None]).logits[0, :-1]
            losses.append(torch.nn.functional.cross_entropy(logits, ids[1:], reduction="none"))
    (loss := torch.cat(losses).mean()).backward()
    norm = torch.nn.utils.get_total_norm([parameter.grad for parameter in model.parameters()])
    assert (step["loss"], step["gradient_norm"]) == pytest.approx((loss.item(), norm.item()), 1e-4)
    exported = held_out_loss(tmp_path / "pretrain" / "model", tmp_path)
    assert exported == pytest.approx(results(tmp_path)["loss_after"], abs=1e-4)
