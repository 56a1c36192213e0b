"""A training run's folder: skip it when done, resume it when not, never overwrite it."""

import json
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from configs import Recipe, save_recipe
from configs.schema import TrainSettings
from pretrain.trainer.saving.checkpoints import Checkpoint, checkpoint_at, checkpoints
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say
from tcrag_core.storage.manifest import Format, Manifest, described_changes, set_aside

PRETRAINING = Format("pretraining run", 1)
Record = dict[str, Any]  # a line of the metrics
METRICS = "metrics.jsonl"
NOTICES = "notices.txt"  # warnings from the workers, which the launcher shows
# These may change between one start of a run and the next.
_FREE = {
    # How the run is laid out and looked after.
    "nodes",
    "micro_batch_size",
    "zero_stage",
    "offload",
    "resident_size",
    "activation_checkpointing",
    "checkpoint_steps",
    "save_timeout_seconds",
    "restarts",
    "concurrency",
    # What is exported.
    "gate",
    "export",
    # Where the model, the prompts and the replay come from. Those count by their content.
    "model",
    "replay",
    "traces",
    "question_files",
    "questions",
    "kb",
}


def training_inputs(settings: TrainSettings) -> dict[str, Any]:
    """The settings that change the result of a run."""
    return settings.model_dump(mode="json", exclude=_FREE)


def open_run(kind: Format, folder: Path, inputs: dict[str, Any], recipe: Recipe) -> Manifest | None:
    """Return the finished run of these inputs. If there is none, make `folder` ready to train."""
    earlier = kind.claim(folder)
    if earlier:
        changed = ", ".join(described_changes(earlier.inputs, inputs))
        if changed:
            _make_way(folder, earlier, changed)
        elif earlier.complete:
            return earlier
    kind.manifest(inputs, {}, complete=False).write(folder)
    save_recipe(recipe, folder)
    return None


def require_replaceable(folder: Path, earlier: Manifest, changed: str) -> None:
    """An interrupted run with checkpoints does not give way to one with other inputs."""
    if not earlier.complete and checkpoints(folder):
        raise TcragError(
            f"{folder} holds an interrupted run with another {changed}. Restore that to "
            "resume (see its recipe.yaml), or delete the folder or set another run_dir to "
            "start anew."
        )


def _make_way(folder: Path, earlier: Manifest, changed: str) -> None:
    """Clear `folder` of a run that had other inputs, and lose nothing that it has trained."""
    require_replaceable(folder, earlier, changed)
    if earlier.complete:
        set_aside(folder, f"Changed since the last run: {changed}")
    elif (folder / "adapter").exists() or (folder / "model").exists():
        set_aside(folder, f"Changed since the interrupted run: {changed}")
    else:
        say(f"{folder} never reached a checkpoint, and starts anew. Changed: {changed}")
        shutil.rmtree(folder)


def say_skipped(folder: Path) -> None:
    say(f"skipped: {folder} is finished, for the same inputs")


def last_checkpoint(folder: Path) -> Checkpoint | None:
    """The checkpoint of the last step, once training has got there and has checked it."""
    records = read_metrics(folder)
    if not records:
        return None
    newest = records[-1]
    finished = newest["step"] >= newest["steps"] and is_check(newest)
    if not finished:
        return None
    last = checkpoint_at(folder, newest["steps"])
    return last if last.files("weights") else None


def read_metrics(folder: Path) -> list[Record]:
    path = folder / METRICS
    if not path.exists():
        return []
    *lines, _unfinished = path.read_text(encoding="utf-8").split("\n")
    try:
        return [json.loads(line) for line in lines]
    except ValueError as error:
        raise TcragError(f"{path} is damaged ({error}). Delete the damaged line.") from None


def leave_notice(folder: Path, message: str) -> None:
    """Warn the user from a worker, whose own output goes to the log. This never fails."""
    with suppress(OSError), (folder / NOTICES).open("a", encoding="utf-8") as file:
        file.write(message + "\n")


def read_notices(folder: Path) -> list[str]:
    path = folder / NOTICES
    return path.read_text(encoding="utf-8").splitlines() if path.exists() else []


def is_check(record: Record) -> bool:
    """Whether the record holds held-out figures, and not those of a training step."""
    return "validation_loss" in record


def held_out(records: Sequence[Record]) -> list[Record]:
    """The checks. The first is of the model as it was before training."""
    return [record for record in records if is_check(record)]
