"""The runs that are rehearsed, each time in a new process: Liger patches transformers for good."""

import json
import os
import subprocess
import sys

import pytest

from configs import load_recipe
from draft_model.objective import objective_of
from pretrain.trainer.network.losses import next_token_loss
from tests.support.commands import ROOT

# The name of a run, and the shipped recipe and the section of it that describe the run.
RUNS = {
    "lora": ("qwen32b", "pretrain"),
    "full": ("qwen32b-full", "pretrain"),
    "draft": ("qwen32b", "draft"),
}
LAYER_KERNELS = {
    "_rms_norm_forward_kernel",
    "_rms_norm_backward_kernel",
    "_triton_rope",
    "_swiglu_forward_kernel",
    "_swiglu_backward_kernel",
}
LOSS_KERNEL = "liger_cross_entropy_kernel"


def expected_kernels(run):
    """Distillation's loss has no fused kernel."""
    if run == "draft":
        return LAYER_KERNELS
    return LAYER_KERNELS | {LOSS_KERNEL}


def shipped(run, overrides=()):
    """The model's name, the settings and the objective that the run's worker would take."""
    name, section = RUNS[run]
    recipe = load_recipe(name, list(overrides))
    if section == "pretrain":
        return recipe.model, recipe.pretrain, next_token_loss
    objective = objective_of(recipe.draft.loss, recipe.agent.temperature)
    return recipe.draft.model, recipe.draft, objective


def rehearse(module, **variables):
    """Run a module of this folder with these environment variables. Its last line is JSON."""
    pytest.importorskip("liger_kernel", reason="the rehearsal needs the gpu extra, but no GPU")
    command = [sys.executable, "-m", f"tests.gpu_path.{module}"]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "HF_HUB_OFFLINE": "1"} | variables
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    return json.loads(done.stdout.splitlines()[-1])
