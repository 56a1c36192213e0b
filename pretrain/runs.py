"""A training run's folder: skip it when done, resume it when not, never overwrite it."""

import json
import shutil
from pathlib import Path
from typing import Any

from configs import Recipe, save_recipe
from configs.schema import TrainSettings
from tcrag_core.errors import TcragError
from tcrag_core.manifest import Format, Manifest, changed_keys, set_aside
from tcrag_core.progress import say

METRICS = "metrics.jsonl"
CHECKPOINTS = "checkpoints"
_SPEED_ONLY = {"checkpoint_steps", "micro_batch_size", "activation_checkpointing", "model"}


def training_inputs(settings: TrainSettings) -> dict[str, Any]:
    """The settings that change the result. A model counts by its weights, not by its name."""
    return settings.model_dump(mode="json", exclude=_SPEED_ONLY)


def open_run(kind: Format, folder: Path, inputs: dict[str, Any], recipe: Recipe) -> Manifest | None:
    """The finished run of these inputs; or None, with `folder` ready to train in."""
    hardware = {"processes": recipe.hardware.processes}
    if earlier := kind.claim(folder):
        changed = ", ".join(changed_keys(earlier.inputs, inputs))
        if earlier.complete and not changed:
            say(f"skipped: {folder} is finished, for the same inputs")
            return earlier
        if earlier.complete:
            set_aside(folder, f"Changed since the last run: {changed}")
        elif found := checkpoints(folder):
            if changed or earlier.results != hardware:
                raise TcragError(
                    f"{folder} holds an interrupted run with another "
                    f"{changed or 'number of processes'}. Restore that to resume (see its "
                    "recipe.yaml), or delete the folder or set another run_dir to start anew."
                )
            say(f"resuming from {found[-1]}")
        elif changed and any((folder / name).exists() for name in ("adapter", "model")):
            set_aside(folder, f"Changed since the interrupted run: {changed}")
        elif changed:
            shutil.rmtree(folder)  # it never reached a checkpoint
    kind.manifest(inputs, hardware, complete=False).write(folder)
    save_recipe(recipe, folder)
    return None


def finish_run(
    kind: Format, folder: Path, inputs: dict[str, Any], results: dict[str, Any]
) -> Manifest:
    manifest = kind.manifest(inputs, results)
    manifest.write(folder)
    shutil.rmtree(folder / CHECKPOINTS, ignore_errors=True)
    return manifest


def checkpoints(folder: Path) -> list[Path]:
    """The complete checkpoints, oldest first."""
    return sorted((folder / CHECKPOINTS).glob("step-*"), key=checkpoint_step)


def checkpoint_step(checkpoint: Path) -> int:
    return int(checkpoint.name.removeprefix("step-"))


def read_metrics(folder: Path) -> list[dict[str, Any]]:
    path = folder / METRICS
    lines = path.read_text(encoding="utf-8").split("\n") if path.exists() else [""]
    return [json.loads(line) for line in lines[:-1]]  # what follows the last newline is unfinished


def validation_ends(folder: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The held-out figures from before the first step and after the last."""
    records = [record for record in read_metrics(folder) if "validation_loss" in record]
    return records[0], records[-1]
