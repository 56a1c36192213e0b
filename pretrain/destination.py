"""Check the folder of an export before any time is spent on it."""

from pathlib import Path

from pretrain.kept import StoredRun
from pretrain.planning.plan import plan_for
from pretrain.planning.shapes import config_of, shape_of
from pretrain.trainer.saving.checkpoints import stored_bytes
from tcrag_core.errors import TcragError
from tcrag_core.system.hardware import free_disk_gib

_GIB = 1 << 30


def require_free(out: Path, run: StoredRun) -> None:
    """Nothing is overwritten, and no stage finds a stranger's files in its folder."""
    place = out.resolve()
    recipe = run.recipe
    for stage in (recipe.pretrain_dir, recipe.corpus_dir, recipe.replay_dir, recipe.draft_dir):
        if place.is_relative_to(stage.resolve()):
            raise TcragError(f"{stage} belongs to the run. Give --out a folder outside it.")
    if place.is_file() or (place.is_dir() and any(place.iterdir())):
        raise TcragError(f"{out} already exists. Delete it, or give --out a new or empty folder.")
    # The finished export takes the place of `out`, and neither of these can be replaced.
    if place.is_mount() or place == Path.cwd():
        raise TcragError(f"{out} is a mount point or the current folder. Give --out one inside it.")


def require_room(out: Path, run: StoredRun, needed_bytes: int) -> None:
    """An export may not take the disk that an unfinished run needs for its own files."""
    needed_gib = needed_bytes / _GIB
    free_gib = free_disk_gib(out)
    reserved_gib = _still_to_write_gib(run) if _disk_of(out) == _disk_of(run.folder) else 0
    if needed_gib + reserved_gib <= free_gib:
        return
    message = f"The export needs {needed_gib:,.1f} GiB of disk, and {out} has {free_gib:,.1f} free"
    if reserved_gib:
        message += f", of which the unfinished run needs up to {reserved_gib:,.1f}"
    remedy = "Give --out a folder on another disk"
    if run.recipe.pretrain.lora_rank:
        remedy += ", or write less with --adapter-only"
    raise TcragError(f"{message}. {remedy}.")


def _still_to_write_gib(run: StoredRun) -> float:
    """What the plan gives the run, less what its checkpoints have already."""
    if run.manifest.complete:
        return 0
    plan = plan_for(run.recipe, shape_of(config_of(run.recipe.model)))
    return max(plan.disk_gib - stored_bytes(run.folder) / _GIB, 0)


def _disk_of(path: Path) -> int:
    """The device on which `path` is, or will be made."""
    place = path.resolve()
    existing = next(each for each in (place, *place.parents) if each.exists())
    return existing.stat().st_dev
