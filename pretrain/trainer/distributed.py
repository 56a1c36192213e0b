"""What a worker process needs from accelerate and DeepSpeed."""

import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path

import deepspeed
import torch
from accelerate import Accelerator, DeepSpeedPlugin, InitProcessGroupKwargs, PartialState

from configs import Recipe, load_recipe
from configs.schema import TrainSettings
from pretrain.planning.sizing import deepspeed_config
from pretrain.trainer.launching.outcome import Kind, leave_outcome
from pretrain.trainer.saving.checkpoints import CHECKPOINTS
from tcrag_core.errors import TcragError, first_line
from tcrag_core.storage.manifest import sole_writer

_MEMORY_ERRORS = (MemoryError, torch.OutOfMemoryError)
_OUT_OF_MEMORY = re.compile(r"out of memory|can't allocate memory|_ALLOC_FAILED")


@contextmanager
def worker() -> Iterator[tuple[Path, Recipe, list[Path]]]:
    """Yield the run folder, its recipe and the launcher's arguments, and report errors to it."""
    folder, *arguments = map(Path, sys.argv[1:])
    # DeepSpeed calls deprecated collectives, and torch would say so at every step.
    warnings.filterwarnings("ignore", "`torch.distributed.* is deprecated", FutureWarning)
    try:
        # The workers of a launcher that was killed may still be writing their checkpoint.
        is_first_rank = os.environ["RANK"] == "0"
        lock = sole_writer(folder / CHECKPOINTS) if is_first_rank else nullcontext()
        with lock:
            yield folder, load_recipe(folder / "recipe.yaml"), arguments
    except Exception as error:
        # The log is no place to find this error, since torchrun ends it with a report of its own.
        kind, cause = _outcome_of(error, folder)
        leave_outcome(folder, kind, cause)
        raise
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()


def _outcome_of(error: Exception, folder: Path) -> tuple[Kind, str]:
    # The CPU's allocator raises a plain RuntimeError, and so do some of CUDA's libraries.
    if isinstance(error, _MEMORY_ERRORS) or _OUT_OF_MEMORY.search(first_line(error)):
        remedy = "Raise activation_checkpointing, lower micro_batch_size, or set offload."
        return "out_of_memory", f"{first_line(error)} {remedy}"
    if isinstance(error, TcragError | OSError):
        return "refused", str(error)
    cause = f"{type(error).__name__}: {first_line(error)} The traceback is in {folder}/*.log."
    # CUDA, NCCL and gloo raise RuntimeErrors. Any other kind is a fault in the code or the data.
    if isinstance(error, RuntimeError):
        return "crashed", cause
    return "refused", cause


def whole_model_device(accelerator: Accelerator, settings: TrainSettings) -> str | None:
    """Under ZeRO-2 each rank loads straight to its GPU, or the host would hold a copy for each."""
    on_gpu = accelerator.device.type == "cuda"
    return str(accelerator.device) if on_gpu and settings.zero_stage == 2 else None


def start_accelerator(recipe: Recipe, settings: TrainSettings) -> Accelerator:
    """Call this before loading the model: under ZeRO-3 it is then sharded as it loads."""
    patience = timedelta(seconds=settings.save_timeout_seconds)  # Ranks wait for a slow writer.
    if not recipe.hardware.gpus:
        # Gloo can do without DeepSpeed's shared-memory op, which would need a C++ compiler.
        deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False
        PartialState(backend="gloo", timeout=patience)
    plugin = DeepSpeedPlugin(
        hf_ds_config=deepspeed_config(recipe, settings), zero3_init_flag=settings.zero_stage == 3
    )
    return Accelerator(
        deepspeed_plugin=plugin,
        mixed_precision="bf16" if settings.precision == "bf16" else "no",
        kwargs_handlers=[InitProcessGroupKwargs(timeout=patience)] if recipe.hardware.gpus else [],
    )
