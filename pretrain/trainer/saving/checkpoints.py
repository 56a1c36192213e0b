"""Checkpoint folders: which are whole, and which are kept.

A checkpoint holds each trained tensor whole and in fp32, in `weights-*.safetensors`, and Adam's
moments in `moments-*.safetensors`. So it fits any number of ranks, and any ZeRO stage.
"""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

from pretrain.planning.sizing import KEPT_CHECKPOINTS
from tcrag_core.errors import TcragError
from tcrag_core.storage.atomic import flush, write_json

CHECKPOINTS = "checkpoints"
_INDEX = "checkpoint.json"
_VERSION = 1


@dataclass(frozen=True)
class Checkpoint:
    folder: Path

    @property
    def step(self) -> int:
        return int(self.folder.name.removeprefix("step-"))

    def files(self, kind: str) -> list[Path]:
        """The `weights` or `moments` files; none unless all are there, at their full size."""
        try:
            index = json.loads((self.folder / _INDEX).read_bytes())
            if index["version"] > _VERSION:
                raise TcragError(f"{self.folder} is of version {index['version']}. Upgrade tcrag.")
            sizes = {self.folder / n: s for n, s in index["files"].items() if n.startswith(kind)}
            whole = all(path.stat().st_size == size for path, size in sizes.items())
        except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
            return []
        return sorted(sizes) if whole else []

    @property
    def resumable(self) -> bool:
        return bool(self.files("weights") and self.files("moments"))


def checkpoints(run: Path) -> list[Checkpoint]:
    """Whole or not, oldest first."""
    named = (path for path in (run / CHECKPOINTS).glob("step-*") if path.name[5:].isdecimal())
    return sorted(map(Checkpoint, named), key=lambda checkpoint: checkpoint.step)


def checkpoint_at(run: Path, step: int) -> Checkpoint:
    return Checkpoint(run / CHECKPOINTS / f"step-{step}")


def stored_steps(run: Path) -> set[int]:
    """Those whose weights are there."""
    return {checkpoint.step for checkpoint in checkpoints(run) if checkpoint.files("weights")}


def latest(run: Path) -> Checkpoint | None:
    """The newest that training can go on from."""
    return next((each for each in reversed(checkpoints(run)) if each.resumable), None)


def partial_folder(run: Path) -> Path:
    return run / CHECKPOINTS / ".partial"


def publish(run: Path, step: int, best: int | None) -> None:
    """Give the partial folder its name, and only then delete what it makes needless."""
    partial, new = partial_folder(run), checkpoint_at(run, step)
    sizes = {path.name: path.stat().st_size for path in sorted(partial.glob("*.safetensors"))}
    write_json(partial / _INDEX, {"version": _VERSION, "files": sizes})
    shutil.rmtree(new.folder, ignore_errors=True)  # one that was passed over
    partial.rename(new.folder)
    flush(new.folder.parent)
    kept = [each for each in checkpoints(run) if each.resumable and each.step <= step]
    prune(run, [new, *kept[-KEPT_CHECKPOINTS:]], best)


def prune(run: Path, kept: list[Checkpoint], best: int | None) -> None:
    """Of the best one the weights are enough."""
    for checkpoint in set(checkpoints(run)) - set(kept):
        if checkpoint.step != best:
            shutil.rmtree(checkpoint.folder)
        for moments in checkpoint.folder.glob("moments-*"):
            moments.unlink()
