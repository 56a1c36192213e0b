"""Twenty steps on a tiny corpus: by `tcrag pretrain`, and by plain torch to compare with."""

import json
import os
import shutil
import subprocess
from itertools import accumulate, pairwise
from pathlib import Path

import psutil
import torch
from datasets import load_from_disk
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM

from configs import load_recipe
from pretrain.trainer.batches import step_rows
from pretrain.trainer.loop import learning_rate
from pretrain.trainer.network.model import add_lora
from pretrain.trainer.runs import read_metrics
from tests.support.commands import command, run_tcrag, still_running, wait_for

STEPS = 20
FULL = ["pretrain.lora_rank=0", "pretrain.learning_rate=1e-3", "pretrain.weight_decay=0.1"]
# A disk that hangs while a certain file is flushed, and says so.
_SLOW_DISK = """
import os, pathlib, time
def fsync(descriptor, real=os.fsync):
    run = pathlib.Path(os.environ["SLOW_RUN"])
    name = os.readlink(f"/proc/self/fd/{descriptor}")
    if name.endswith(os.environ["SLOW_FILE"]) and (run / os.environ["SLOW_AFTER"]).exists():
        (run.parent / "hanging").touch()
        time.sleep(float(os.environ["SLOW_SECONDS"]))
    real(descriptor)
os.fsync = fsync
"""


class Training:
    def __init__(self, recipe, corpus, folder, *settings):
        shutil.copytree(corpus, folder / "corpus")
        self.recipe, self.home, self.folder = recipe, folder, folder / "pretrain"
        self.settings = [f"run_dir={folder}", "pretrain.checkpoint_steps=5"]
        self.settings += [
            "pretrain.max_tokens=null",
            "pretrain.max_validation_tokens=9000",
            *settings,
        ]

    def arguments(self, *more):
        return ["pretrain", "--recipe", self.recipe, *self.settings, *more]

    def run(self, *more, **options):
        return run_tcrag(*self.arguments(*more), **options)

    def start_until_it_flushes(self, file, after, *more, seconds=600):
        """The launcher, once a worker hangs in flushing `file` after the checkpoint `after`."""
        (self.home / "sitecustomize.py").write_text(_SLOW_DISK)
        (self.home / "hanging").unlink(missing_ok=True)
        environment = os.environ | {
            "PYTHONPATH": str(self.home),
            "SLOW_RUN": str(self.folder),
            "SLOW_FILE": file,
            "SLOW_AFTER": f"checkpoints/{after}",
            "SLOW_SECONDS": str(seconds),
        }
        options = {"env": environment, "stderr": subprocess.PIPE, "text": True}
        launcher = subprocess.Popen(command(*self.arguments(*more)), **options)
        wait_for(lambda: (self.home / "hanging").exists() or launcher.poll() is not None)
        assert launcher.poll() is None, launcher.stderr.read()
        return launcher

    def saved(self):
        return sorted(path.name for path in (self.folder / "checkpoints").iterdir())

    def curve(self):
        """The loss and the gradient norm of each step, in one list."""
        steps = (record for record in read_metrics(self.folder) if "loss" in record)
        return [record[key] for record in steps for key in ("loss", "gradient_norm")]

    def weights(self):
        files = (self.folder / "model").glob("*.safetensors")
        return {name: tensor for file in files for name, tensor in load_file(file).items()}

    def results(self):
        return json.loads((self.folder / "manifest.json").read_text())["results"]


def kill(launcher):
    processes = [psutil.Process(launcher.pid), *psutil.Process(launcher.pid).children(True)]
    for process in reversed(processes):
        process.kill()
    launcher.communicate()
    assert not still_running(processes[1:])


def documents(rows):
    for row in rows:
        for start, end in pairwise(accumulate(row["lengths"], initial=0)):
            yield torch.tensor(row["input_ids"][start:end])


def mean_loss(model, rows):
    """By plain transformers, one document at a time."""
    each = (
        torch.nn.functional.cross_entropy(
            model(ids[None]).logits[0, :-1], ids[1:], reduction="none"
        )
        for ids in documents(rows)
    )
    return torch.cat(list(each)).mean()


def held_out_loss(model_folder, run):
    rows = load_from_disk(str(Path(run) / "corpus"))["validation"]
    return mean_loss(AutoModelForCausalLM.from_pretrained(model_folder), rows).item()


def plain_torch(recipe, corpus, overrides=FULL):
    """The curve and the model, with no DeepSpeed, no packing, and peft's own layers for LoRA."""
    recipe = load_recipe(recipe, overrides)
    model, settings = AutoModelForCausalLM.from_pretrained(recipe.model), recipe.pretrain
    if settings.rank:
        add_lora(model, settings.rank, settings.seed)
    groups = [
        {"params": [p for p in model.parameters() if p.ndim == dims], "weight_decay": decay}
        for dims, decay in ((2, settings.weight_decay), (1, 0))
    ]
    optimizer, curve = torch.optim.AdamW(groups, betas=(0.9, 0.95)), []
    rows = load_from_disk(str(corpus))["train"]
    for step, chosen in enumerate(step_rows(len(rows), settings.batch_size, 1, settings.seed), 1):
        (loss := mean_loss(model, rows.select(chosen))).backward()
        curve += [loss.item(), torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0).item()]
        for group in optimizer.param_groups:
            group["lr"] = learning_rate(settings, step, STEPS)
        optimizer.step()
        optimizer.zero_grad()
    assert len(curve) == 2 * STEPS
    return curve, model
