"""A training run's folder: skip it when done, resume it when not, never overwrite it."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from configs import Recipe, save_recipe
from configs.schema import TrainSettings
from pretrain.checkpoints import Checkpoint, checkpoint_at, checkpoints
from tcrag_core.errors import TcragError
from tcrag_core.manifest import Format, Manifest, changed_keys, set_aside
from tcrag_core.progress import say

Record = dict[str, Any]  # a line of the metrics
METRICS = "metrics.jsonl"
# These may change between one start of a run and the next.
_FREE = {
    *("nodes", "micro_batch_size", "zero_stage", "offload", "resident_size"),
    *("activation_checkpointing", "checkpoint_steps", "save_timeout_seconds", "restarts"),
    *("gate", "export", "model", "traces", "questions", "kb", "concurrency"),
}


def training_inputs(settings: TrainSettings) -> dict[str, Any]:
    """The settings that change the result. A model or a prompt counts by its content instead."""
    return settings.model_dump(mode="json", exclude=_FREE)


def open_run(kind: Format, folder: Path, inputs: dict[str, Any], recipe: Recipe) -> Manifest | None:
    """The finished run of these inputs; or None, with `folder` ready to train in."""
    if earlier := kind.claim(folder):
        changed = ", ".join(changed_keys(earlier.inputs, inputs))
        if earlier.complete and not changed:
            return earlier
        if earlier.complete:
            set_aside(folder, f"Changed since the last run: {changed}")
        elif changed and checkpoints(folder):
            raise TcragError(
                f"{folder} holds an interrupted run with another {changed}. Restore that to "
                "resume (see its recipe.yaml), or delete the folder or set another run_dir to "
                "start anew."
            )
        elif changed and any((folder / name).exists() for name in ("adapter", "model")):
            set_aside(folder, f"Changed since the interrupted run: {changed}")
        elif changed:
            shutil.rmtree(folder)  # it never reached a checkpoint
    kind.manifest(inputs, {}, complete=False).write(folder)
    save_recipe(recipe, folder)
    return None


def say_skipped(folder: Path) -> None:
    say(f"skipped: {folder} is finished, for the same inputs")


def last_checkpoint(folder: Path) -> Checkpoint | None:
    """That of the last step, once training has got there."""
    records = read_metrics(folder)
    last = checkpoint_at(folder, records[-1]["steps"]) if records else None
    return last if last and last.files("weights") else None


def read_metrics(folder: Path) -> list[Record]:
    path = folder / METRICS
    lines = path.read_text(encoding="utf-8").split("\n") if path.exists() else [""]
    try:
        return [json.loads(line) for line in lines[:-1]]  # after the last newline it is unfinished
    except ValueError as error:
        raise TcragError(f"{path} is damaged ({error}). Delete the damaged line.") from None


def held_out(records: Sequence[Record]) -> list[Record]:
    """The checks. The first is of the model as it was before training."""
    return [record for record in records if "validation_loss" in record]
