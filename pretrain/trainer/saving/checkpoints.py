"""Checkpoint folders: which are whole, and which are kept.

A checkpoint holds each trained tensor whole and in fp32, in `weights-*.safetensors`, and Adam's
moments in `moments-*.safetensors`. So it fits any number of ranks, and any ZeRO stage.
"""

import json
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pretrain.planning.sizing import KEPT_CHECKPOINTS
from tcrag_core.errors import TcragError
from tcrag_core.storage.atomic import flush, write_json

CHECKPOINTS = "checkpoints"
_INDEX = "checkpoint.json"
_PREFIX = "step-"
_VERSION = 1


@dataclass(frozen=True)
class Checkpoint:
    folder: Path

    @property
    def step(self) -> int:
        return int(self.folder.name.removeprefix(_PREFIX))

    def files(self, kind: str) -> list[Path]:
        """The `weights` or `moments` files; none unless all are there, at their full size."""
        try:
            index = json.loads((self.folder / _INDEX).read_bytes())
            if index["version"] > _VERSION:
                raise TcragError(f"{self.folder} is of version {index['version']}. Upgrade tcrag.")
            sizes = {}
            for name, size in index["files"].items():
                if name.startswith(kind):
                    sizes[self.folder / name] = size
            whole = all(path.stat().st_size == size for path, size in sizes.items())
        except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
            return []  # A file is missing, or the index is damaged.
        return sorted(sizes) if whole else []

    @property
    def resumable(self) -> bool:
        return bool(self.files("weights") and self.files("moments"))


def checkpoints(run: Path) -> list[Checkpoint]:
    """All of a run's checkpoints, whole or not, with the oldest first."""
    found = []
    for folder in (run / CHECKPOINTS).glob(f"{_PREFIX}*"):
        if folder.name.removeprefix(_PREFIX).isdecimal():
            found.append(Checkpoint(folder))
    return sorted(found, key=lambda checkpoint: checkpoint.step)


def checkpoint_at(run: Path, step: int) -> Checkpoint:
    return Checkpoint(run / CHECKPOINTS / f"{_PREFIX}{step}")


def stored_steps(run: Path) -> set[int]:
    """The steps whose weights are stored."""
    return {checkpoint.step for checkpoint in checkpoints(run) if checkpoint.files("weights")}


def stored_bytes(run: Path) -> int:
    """The size of the whole checkpoints. The run may be deleting one meanwhile."""
    total = 0
    for checkpoint in checkpoints(run):
        for path in [*checkpoint.files("weights"), *checkpoint.files("moments")]:
            with suppress(FileNotFoundError):
                total += path.stat().st_size
    return total


def latest(run: Path) -> Checkpoint | None:
    """The newest checkpoint that training can go on from."""
    for checkpoint in reversed(checkpoints(run)):
        if checkpoint.resumable:
            return checkpoint
    return None


def partial_folder(run: Path) -> Path:
    return run / CHECKPOINTS / ".partial"


def publish(run: Path, step: int, best: int | None) -> None:
    """Give the partial folder its name, and only then delete what it makes needless."""
    partial = partial_folder(run)
    new = checkpoint_at(run, step)
    sizes = {path.name: path.stat().st_size for path in sorted(partial.glob("*.safetensors"))}
    write_json(partial / _INDEX, {"version": _VERSION, "files": sizes})
    shutil.rmtree(new.folder, ignore_errors=True)  # A torn checkpoint of this step may lie there.
    partial.rename(new.folder)
    flush(new.folder.parent)
    resumable = [each for each in checkpoints(run) if each.resumable and each.step <= step]
    prune(run, kept=[new, *resumable[-KEPT_CHECKPOINTS:]], best=best)


def prune(run: Path, kept: list[Checkpoint], best: int | None) -> None:
    """Delete every checkpoint that is not in `kept`, except for the weights of the `best` step."""
    for checkpoint in set(checkpoints(run)) - set(kept):
        if checkpoint.step == best:
            for moments in checkpoint.folder.glob("moments-*"):
                moments.unlink()
        else:
            # NFS keeps a file that an export has open, and so its folder. A later call deletes it.
            shutil.rmtree(checkpoint.folder, ignore_errors=True)
