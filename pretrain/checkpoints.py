"""DeepSpeed checkpoints that appear whole or not at all."""

import shutil
from pathlib import Path

from accelerate import Accelerator
from deepspeed import DeepSpeedEngine

from pretrain.runs import CHECKPOINTS, checkpoint_step, checkpoints

_KEPT = 2


def save(accelerator: Accelerator, engine: DeepSpeedEngine, folder: Path, step: int) -> None:
    partial = folder / CHECKPOINTS / ".partial"
    if accelerator.is_main_process:
        shutil.rmtree(partial, ignore_errors=True)
    accelerator.wait_for_everyone()
    engine.save_checkpoint(str(partial), "state", save_latest=False, exclude_frozen_parameters=True)
    accelerator.wait_for_everyone()
    if accelerator.is_main_process:
        partial.rename(partial.with_name(f"step-{step}"))
        for old in checkpoints(folder)[:-_KEPT]:
            shutil.rmtree(old)


def resume(engine: DeepSpeedEngine, folder: Path) -> int:
    """Load the newest checkpoint, and return how many steps it had taken."""
    if not (found := checkpoints(folder)):
        return 0
    loaded, _ = engine.load_checkpoint(str(found[-1]), "state", load_module_strict=False)
    if loaded is None:
        raise OSError(f"{found[-1]} is damaged. Delete it to resume from the one before.")
    return checkpoint_step(found[-1])
