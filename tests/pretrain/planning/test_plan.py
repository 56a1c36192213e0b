import json
import re
import subprocess
import sys

import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode
from transformers import AutoModelForCausalLM

from configs import load_recipe
from data_prep.corpus.stage import CORPUS
from pretrain.planning import plan as planning
from pretrain.planning.memory import memory_of
from pretrain.planning.shapes import config_of, shape_of
from pretrain.trainer.launching.torchrun import worker_environment
from pretrain.trainer.network.model import add_lora
from tcrag import TcragError
from tcrag.cli import main
from tcrag_core.system.hardware import free_port
from tests.support.commands import ROOT


@pytest.fixture
def plan(capsys, tmp_path):
    def run(*arguments, code=0):
        assert main(["plan", "--json", f"run_dir={tmp_path}", *arguments]) == code
        return json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize("recipe", ["qwen32b", "qwen32b-full"])
def test_both_recipes_fit_eight_cards(plan, recipe):
    found = plan("--recipe", recipe, "--gpus", "8", "--gpu-memory", "80")
    assert found["parameters"] == 32_512_218_112 and found["fits"]
    assert found.keys() >= {"gib_per_gpu", "host_gib", "disk_gib", "steps", "hours"}


def test_the_plan_counts_repeated_documents_and_the_replay(plan, tmp_path):
    (tmp_path / "corpus").mkdir()
    CORPUS.manifest({}, {"tokens": 1000, "train_tokens": 3000}).write(tmp_path / "corpus")
    assert plan("pretrain.replay.share=0")["tokens"] == 3000
    assert plan("pretrain.replay.share=0.25")["tokens"] == 4000


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        ("Qwen/Qwen1.5-32B-Chat", "Qwen1.5-32B"),
        ("Qwen/Qwen2.5-1.5B-Instruct", "Qwen2.5-1.5B-Instruct"),
    ],
)
def test_the_known_shapes_are_those_of_the_real_configs(shared_data, name, folder):
    assert shape_of(config_of(name)) == shape_of(config_of(str(shared_data / "qwen" / folder)))


def test_full_training_on_two_cards_is_refused_and_each_remedy_fits(plan):
    arguments = ["--recipe", "qwen32b-full", "--gpus", "2"]
    refused = plan(*arguments, code=2)
    assert not refused["fits"]
    assert refused["state_gib"] == pytest.approx(16 * 32_512_218_112 / 2 / 2**30)
    remedies = re.findall(r"pretrain\.\w+=\w+", refused["remedy"])
    assert "pretrain.offload=optimizer" in remedies and len(remedies) == 3
    assert all(plan(*arguments, remedy)["fits"] for remedy in remedies)


@pytest.mark.parametrize(
    ("scarce", "remedy"), [("host_memory_gib", "offload"), ("free_disk_gib", "run_dir")]
)
def test_too_little_host_memory_or_disk_is_refused(monkeypatch, scarce, remedy):
    for resource in ("host_memory_gib", "free_disk_gib"):
        monkeypatch.setattr(
            planning, resource, lambda *_, own=resource: 500 if own == scarce else 9000
        )
    recipe = load_recipe("qwen32b-full", ["pretrain.offload=optimizer"])
    with pytest.raises(TcragError, match=remedy):
        planning.require_this_machine(
            planning.plan_for(recipe, shape_of(config_of(recipe.model))), recipe
        )


@pytest.mark.parametrize(
    "settings",
    [
        ["pretrain.lora_rank=0", "pretrain.precision=bf16"],
        pytest.param(["pretrain.precision=bf16"], marks=pytest.mark.slow),
        pytest.param(["pretrain.lora_rank=0"], marks=pytest.mark.slow),
    ],
)
def test_the_bytes_of_model_state_are_those_of_a_run_on_two_ranks(tiny_recipe, settings):
    recipe = load_recipe(tiny_recipe, settings)
    torchrun = [sys.executable, "-m", "torch.distributed.run", f"--master-port={free_port()}"]
    script = ["--nproc-per-node=2", ROOT / "tests/support/live_tensors.py", tiny_recipe, *settings]
    said = subprocess.check_output([*torchrun, *script], env=worker_environment(recipe), text=True)
    planned = memory_of(shape_of(config_of(recipe.model)), recipe.pretrain, 2, 64).state
    assert int(re.search(r"bytes (\d+)", said)[1]) == pytest.approx(planned, rel=0.005)


@pytest.mark.parametrize("rank", [0, 8])
def test_flops_are_those_that_torch_counts(tiny_target, rank):
    model = AutoModelForCausalLM.from_pretrained(tiny_target, attn_implementation="eager")
    if rank:
        add_lora(model, rank, 0)
        model.enable_input_require_grads()
    with FlopCounterMode(display=False) as counted:
        model(torch.arange(50)[None]).logits.sum().backward()
    ours = shape_of(model.config).flops(50, 50 * 50, rank)  # eager attention takes every pair
    assert ours == pytest.approx(counted.get_total_flops(), rel=1e-3)


def test_a_model_of_another_architecture_is_refused_by_name(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "gemma2"}')
    with pytest.raises(TcragError, match="its type is gemma2"):
        config_of(str(tmp_path))


@pytest.mark.slow
def test_the_gpu_benchmarks_losses_agree_with_the_stock_trainers_on_a_cpu(tmp_path):
    benchmark = [sys.executable, "-m", "benchmarks.gpu", "--cpu", "--work", tmp_path]
    subprocess.run(benchmark, cwd=ROOT, check=True)
    gaps = [row["loss_gap"] for row in json.loads((tmp_path / "report.json").read_text())]
    assert len(gaps) == 3 and max(gaps) < 1e-4
