"""Seeded pretraining and distillation on two ranks, with each setting spelled out."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import yaml
from safetensors.numpy import load_file, save_file

from tests.released.outputs import stored_keys
from tests.stored.sample import HERE, unpack
from tests.support.commands import run_tcrag

_TRAINING = {
    "warmup_fraction": 0.1,
    "weight_decay": 0.1,
    "epochs": 1,
    "batch_size": 4,
    "micro_batch_size": 1,
    "max_validation_tokens": 1000,
    "offload": "none",
    "resident_size": 0,
    "precision": "fp32",
    "checkpoint_steps": 100,
    "seed": 3,
}
RECIPE = {
    "extends": "laptop",
    "run_dir": "golden",
    "model": "base",
    "hardware": {"gpus": 0, "cpu_processes": 2},
    "data": {"sequence_length": 64, "validation_fraction": 0.1},
    "pretrain": {
        **_TRAINING,
        "learning_rate": 0.01,
        "lora_rank": 8,
        "max_tokens": 2500,
        "zero_stage": 3,
        "activation_checkpointing": 1,
        "replay": {"share": 0},  # That release trained on the corpus alone.
        "gate": {"reply_tokens": 2, "protocol_cases": 0},
        "export": "last",
    },
    "draft": {
        **_TRAINING,
        "model": "student",
        "traces": "eval",
        "learning_rate": 0.001,
        "epochs": 3,
        "zero_stage": 2,
        "activation_checkpointing": 0,
        "validation_fraction": 0.2,
        "samples": 2,
        "top_k": 20,
        "loss": "kl",
        "on_policy": False,
        "row_tokens": 1024,
    },
    "agent": {
        "paper": False,
        "backtrack": True,
        "summary": True,
        "search_first": True,
        "max_action_tokens": 8,
        "temperature": 0,  # A sample could fall differently on another processor.
    },
}


def _draw_weights(folder, seed):
    dice = np.random.RandomState(seed)
    for path in sorted(folder.glob("*.safetensors")):
        drawn = {}
        for name, tensor in sorted(load_file(path).items()):
            numbers = dice.normal(1 if "norm" in name else 0, 0.1, tensor.shape)
            drawn[name] = numbers.astype("float32")
        save_file(drawn, path, {"format": "pt"})


def _distil_with_the_released_split(folder):
    """That release held out single questions. Now those on one document are held out together."""
    script = (
        "import sys, importlib.util, tcrag.cli\n"
        "if importlib.util.find_spec('draft_model.holding_out'):\n"
        "    from draft_model import holding_out\n"
        "    holding_out.document_of = lambda question: question[0].question\n"
        "sys.exit(tcrag.cli.main(['distill', '--recipe', 'golden.yaml']))"
    )
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)


def record(folder):
    """The curves of both stages, and the keys of what they stored."""
    unpack(HERE / "v1.tar.xz", folder)
    shutil.copytree(folder / "base", folder / "student")
    _draw_weights(folder / "base", seed=0)
    _draw_weights(folder / "student", seed=1)
    shutil.copytree(folder / "run/corpus", folder / "golden/corpus")
    (folder / "golden.yaml").write_text(yaml.safe_dump(RECIPE))
    run_tcrag("pretrain", "--recipe", "golden.yaml", cwd=folder)
    _distil_with_the_released_split(folder)
    curves, keys = {}, set()
    for stage in ("pretrain", "draft"):
        metrics = Path(folder, "golden", stage, "metrics.jsonl")
        steps = [
            step for step in map(json.loads, metrics.read_text().splitlines()) if "loss" in step
        ]
        curves[f"{stage} loss"] = [step["loss"] for step in steps]
        curves[f"{stage} gradient norm"] = [step["gradient_norm"] for step in steps]
        keys.update(stored_keys(metrics), stored_keys(metrics.with_name("manifest.json")))
    return {"curves": curves, "keys": sorted(keys)}
