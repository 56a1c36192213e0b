"""Start the training processes with torchrun, and relay their progress."""

import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from configs import Recipe
from configs.schema import TrainSettings
from pretrain.runs import checkpoint_step, checkpoints, read_metrics
from tcrag_core.errors import TcragError, require_extra
from tcrag_core.hardware import cpu_cores, free_port, loopback_interface, require_gpus
from tcrag_core.processes import log_tail, process_group
from tcrag_core.progress import duration, say

FAILURE = "failure.txt"  # where a worker leaves the message of a TcragError


def require_trainable(recipe: Recipe, settings: TrainSettings, purpose: str) -> None:
    """The checks that cost nothing, for before any download."""
    require_gpus(recipe.hardware.gpus, recipe.hardware.gpu_memory_gib, purpose)
    require_extra("train", purpose, "torch", "accelerate", "deepspeed", "peft", "wandb")
    at_once = recipe.hardware.processes * settings.micro_batch_size
    if settings.batch_size % at_once:
        raise TcragError(
            f"{purpose}: batch_size ({settings.batch_size}) must be a multiple of "
            f"{recipe.hardware.processes} processes times micro_batch_size, that is of {at_once}."
        )


def launch(module: str, folder: Path, recipe: Recipe, arguments: Sequence[str]) -> None:
    """Run `python -m module folder *arguments` on every process of the recipe."""
    command = [sys.executable, "-m", "torch.distributed.run"]
    command += ["--nproc-per-node", str(recipe.hardware.processes)]
    command += ["--master-addr", "127.0.0.1", "--master-port", str(free_port())]
    command += ["-m", module, str(folder), *arguments]
    log, failure = folder / "train.log", folder / FAILURE
    failure.unlink(missing_ok=True)
    say(f"training on {recipe.hardware.processes} DeepSpeed process(es); the log is {log}")
    resumed = max(map(checkpoint_step, checkpoints(folder)), default=-1)
    stale, shown = read_metrics(folder), 0  # until the workers cut it back to the checkpoint
    with process_group(command, _environment(recipe), log) as process:
        running = True
        while running:
            time.sleep(1)
            running = process.poll() is None
            if (records := read_metrics(folder)) != stale:
                fresh = [record for record in records if record["step"] > resumed]
                for record in fresh[shown:]:
                    say(_describe(record))
                shown = len(fresh)
    if process.returncode:
        cause = failure.read_text(encoding="utf-8") if failure.exists() else log_tail(log, 30)
        raise TcragError(f"Training failed. {cause}")


def _environment(recipe: Recipe) -> dict[str, str]:
    threads = max(1, cpu_cores() // recipe.hardware.processes)
    defaults = {"OMP_NUM_THREADS": str(threads), "WANDB_ERROR_REPORTING": "false"}
    fixed = {
        "ACCELERATE_USE_DEEPSPEED": "true",
        "PYTHONSAFEPATH": "1",  # a configs/ folder in the working directory must not shadow ours
    }
    if not recipe.hardware.gpus:
        fixed |= {"DS_ACCELERATOR": "cpu", "CUDA_VISIBLE_DEVICES": ""}
        fixed |= {"GLOO_SOCKET_IFNAME": loopback_interface()}
        # ZeRO-3 frees and gathers every weight at every pass. Let glibc keep those pages.
        defaults |= {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(1 << 32)}
    return {**defaults, **os.environ, **fixed}


def _describe(record: dict[str, Any]) -> str:
    line = f"step {record['step']}/{record['steps']}: "
    if "validation_loss" in record:
        held_out = (key for key in record if key.startswith("validation_") and "tokens" not in key)
        figures = (f"{key.removeprefix('validation_')} {record[key]:.3f}" for key in held_out)
        return f"{line}held-out {', '.join(figures)}"
    speed = f"{record['tokens_per_second']:,.0f} tokens/s"
    return f"{line}loss {record['loss']:.3f}, {speed}, {duration(record['seconds_left'])} left"
