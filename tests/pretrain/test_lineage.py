"""A further round of pretraining, from an export of ours."""

import json
import shutil

import pytest
from huggingface_hub import metadata_load

from configs import load_recipe
from pretrain.card import model_card
from pretrain.lineage import (
    with_base_of_finished_round,
    with_base_of_interrupted_round,
    with_base_out_of_the_way,
)
from pretrain.trainer.runs import PRETRAINING, held_out, read_metrics
from tests.support.training import kill


@pytest.fixture
def after_one_round(training, lora_run):
    run = training("hardware.cpu_processes=1", "pretrain.gate.general_loss=9")
    shutil.copytree(lora_run.folder, run.folder)
    run.settings.append(f"model={run.folder / 'model'}")
    return run


def test_the_base_is_followed_when_its_run_is_set_aside(after_one_round):
    run = after_one_round
    recipe = load_recipe(run.recipe, run.settings)
    inputs = PRETRAINING.read(run.folder).inputs | {"model": run.results()["fingerprint"]}
    moved = str(run.home / "pretrain.1" / "model")
    assert with_base_out_of_the_way(with_base_of_finished_round(recipe, inputs)).model == moved

    PRETRAINING.manifest(inputs, {}, complete=False).write(run.folder)
    assert with_base_of_interrupted_round(recipe).model == moved

    # The same command again is no third round, but one on another corpus is.
    PRETRAINING.manifest(inputs, {}).write(run.folder)
    assert with_base_of_finished_round(recipe, inputs | {"model": "second"}).model == moved
    other_corpus = inputs | {"model": "second", "corpus": "other"}
    third = with_base_out_of_the_way(with_base_of_finished_round(recipe, other_corpus))
    assert third.model == str(run.home / "pretrain.2" / "model")


@pytest.mark.parametrize("lists_rounds", [True, False])
def test_the_card_names_the_first_base_and_every_round(after_one_round, tiny_target, lists_rounds):
    run = after_one_round
    card = run.folder / "model" / "README.md"
    if not lists_rounds:  # as in the first release
        lines = card.read_text().splitlines(keepends=True)
        card.write_text("".join(line for line in lines if not line.startswith("tcrag_rounds")))
    recipe = load_recipe(run.recipe, run.settings)
    first, *_, last = held_out(read_metrics(run.folder))
    for _ in range(2):
        card.write_text(model_card(recipe, first, last, []))
    assert metadata_load(card)["base_model"] == tiny_target.name
    text = card.read_text()
    assert f"This is round 3 on {tiny_target.name}" in text and str(run.home) not in text
    assert f"- Round 2, the weights `{run.results()['fingerprint']}`: {last['tokens']:,} t" in text


@pytest.mark.slow
def test_a_second_round_in_the_same_run_dir_resumes_ends_and_is_then_skipped(after_one_round):
    run = after_one_round
    first = run.results()
    kill(run.start_until_it_flushes("checkpoints", "step-10"))
    assert "resuming from" in run.run("pretrain.export=last").stderr
    assert run.results()["loss_before"] == pytest.approx(first["loss_after"], abs=1e-4)
    card = (run.folder / "model" / "README.md").read_text()
    assert f"Round 1, the weights `{first['fingerprint']}`" in card
    adapter = json.loads((run.folder / "adapter" / "adapter_config.json").read_text())
    assert adapter["base_model_name_or_path"] == str(run.home / "pretrain.1" / "model")
    assert "skipped" in run.run().stderr and not (run.home / "pretrain.2").exists()
