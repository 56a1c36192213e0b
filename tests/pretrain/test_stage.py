"""What a run on real DeepSpeed reports and exports."""

import asyncio
import math

import pytest
import torch
from peft import PeftModel
from transformers import AutoModelForCausalLM

from configs.schema import GateSettings
from pretrain.gate import best_step, regressions
from pretrain.trainer.runs import held_out, read_metrics
from tcrag import open_engine
from tcrag.cli import main
from tests.support.commands import Server
from tests.support.training import FULL, STEPS, held_out_loss

TEXT = torch.arange(300, 340)[None]


def logits(model):
    loaded = (
        model if isinstance(model, torch.nn.Module) else AutoModelForCausalLM.from_pretrained(model)
    )
    return loaded(TEXT).logits


def test_the_merged_export_and_the_adapter_are_the_model_that_was_trained(lora_run, tiny_target):
    export, results = lora_run.folder / "model", lora_run.results()
    assert held_out_loss(tiny_target, lora_run.home) == pytest.approx(
        results["loss_before"], abs=1e-4
    )
    assert held_out_loss(export, lora_run.home) == pytest.approx(results["loss_after"], abs=1e-4)
    base = AutoModelForCausalLM.from_pretrained(tiny_target)
    adapted = PeftModel.from_pretrained(base, lora_run.folder / "adapter")
    torch.testing.assert_close(logits(export), logits(adapted), atol=1e-4, rtol=0)
    assert (logits(export) - logits(tiny_target)).abs().max() > 1


def test_the_full_export_has_the_logits_of_the_trained_model(full_run, reference, tiny_target):
    ours = logits(full_run.folder / "model")
    torch.testing.assert_close(ours, logits(reference[1]), atol=2e-3, rtol=0)
    assert (ours - logits(tiny_target)).abs().max() > 1


@pytest.mark.slow
@pytest.mark.parametrize("run", ["lora_run", "full_run"])
def test_vllm_serves_the_export(vllm, run, request, tiny_recipe):
    model = request.getfixturevalue(run).folder / "model"
    with Server("--model", model, "--recipe", tiny_recipe, f"serve.vllm={vllm}") as server:
        scored = asyncio.run(open_engine(url=server.url).score([300], TEXT[0, 1:].tolist()))
    expected = logits(model)[0, :-1].log_softmax(-1).gather(1, TEXT[0, 1:, None])
    assert [token.logprob for token in scored] == pytest.approx(expected[:, 0].tolist(), abs=1e-3)


def test_losses_by_source_and_speed_reach_the_file_the_terminal_and_wandb(lora_run):
    records = read_metrics(lora_run.folder)
    steps = [record for record in records if "loss" in record]
    assert [record["step"] for record in steps] == list(range(1, STEPS + 1))
    for record in (r for r in steps if {"loss/clinic", "loss/general"} <= r.keys()):
        assert math.prod(record[f"loss/{s}"] - record["loss"] for s in ("clinic", "general")) < 0
    assert steps[0].keys() >= {
        "loss/clinic",
        "tokens_per_second",
        "mfu",
        "memory_gib",
        "seconds_left",
        "data_wait_seconds",
        "host_wait_seconds",
    }
    last = held_out(records)[-1]
    assert last["medical_loss"] == last["validation_loss/clinic"] != last["validation_loss/general"]
    assert "(clinic " in lora_run.output.stderr and "a mock batch passed" in lora_run.output.stderr
    assert list(lora_run.folder.glob("wandb/offline-run-*/*.wandb"))


def test_the_model_card_has_the_data_and_the_figures_and_no_path(lora_run):
    card = (lora_run.folder / "model" / "README.md").read_text()
    loss = held_out(read_metrics(lora_run.folder))[-1]["medical_loss"]
    assert "| clinic | text |" in card and f"| {loss:.3f} |" in card and "The gate passed" in card
    assert str(lora_run.home.parent) not in card
    trained = f"{lora_run.results()['tokens']:,}"
    assert f"after {trained} tokens with a loss" in card and f" | {trained} | 100.0% |" in card


def test_a_damaged_run_is_reported_early_and_exports_only_when_told_to(training):
    run = training(*FULL, "hardware.cpu_processes=1", "pretrain.gate.general_loss=0")
    run.settings += ["pretrain.checkpoint_steps=1", "pretrain.max_tokens=3000"]
    run.settings += ["pretrain.learning_rate=0.05", "pretrain.warmup_fraction=0.9"]
    said = run.run(code=2).stderr
    assert said.index("the gate fails: the general loss rose") < said.index("step 6/6")
    assert "The gate blocks the export" in said and not (run.folder / "model").exists()

    said = run.run("pretrain.export=last").stderr
    assert "training on" not in said and "this model failed the gate" in said
    assert run.results()["regressions"] and run.results()["step"] == 6
    assert "failed, and was overridden" in (run.folder / "model" / "README.md").read_text()


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_last_checkpoint(training):
    settings = [
        "pretrain.learning_rate=1e30",
        "pretrain.weight_decay=0",
        "pretrain.checkpoint_steps=1",
    ]
    run = training(*FULL, "hardware.cpu_processes=1", *settings)
    said = run.run(code=2).stderr
    assert "is not finite" in said and said.count("training on") == 1
    assert not (run.folder / "model").exists()


def check(step, medical, general=3.0, ended=1.0):
    figures = {"medical_loss": medical, "general_loss": general, "replies_ended": ended}
    return {"step": step, "validation_loss": medical, **figures}


@pytest.mark.parametrize(
    ("now", "named"),
    [
        (check(1, 2.01, 3.14, 0.85), []),
        (check(1, 2.03), ["medical_loss"]),
        (check(1, 1.5, 3.16, 0.8), ["general_loss", "replies_ended"]),
    ],
)
def test_the_gate_names_what_is_past_its_tolerance(now, named):
    found = regressions(check(0, 2.0), now, GateSettings())
    assert [text.rpartition(".")[2].rstrip(")") for text in found] == named


def test_the_best_checkpoint_is_the_lowest_loss_that_passes():
    checks = [check(0, 2.0), check(1, 1.9), check(2, 1.8), check(3, 1.85), check(4, 1.0, ended=0.5)]
    assert best_step(checks, GateSettings(), range(5)) == 2
    assert best_step(checks, GateSettings(), {1, 3, 4}) == 3
    assert best_step(checks, GateSettings(), {4}) is None


@pytest.mark.slow
def test_the_best_checkpoint_outlives_the_export_and_can_take_its_place(training):
    run = training(
        *FULL, "hardware.cpu_processes=1", "pretrain.checkpoint_steps=1", "pretrain.max_tokens=3000"
    )
    run.settings += [
        "pretrain.learning_rate=0.05",
        "pretrain.warmup_fraction=0.9",
        "pretrain.gate.general_loss=9",
    ]
    run.run("pretrain.export=last")
    losses = [record["medical_loss"] for record in held_out(read_metrics(run.folder))]
    best = losses.index(min(losses))
    assert 0 < best < 6 and run.saved() == [f"step-{best}"]
    arguments = list(map(str, run.arguments("pretrain.export=best")))
    assert main([*arguments, "pretrain.gate.general_loss=0"]) == 2 and run.results()["step"] == 6
    assert (
        main(arguments) == 0 and run.results()["step"] == best and (run.folder / "model.1").exists()
    )
    assert held_out_loss(run.folder / "model", run.home) == pytest.approx(
        run.results()["loss_after"], abs=1e-4
    )
