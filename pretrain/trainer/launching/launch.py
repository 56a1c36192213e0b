"""Start the training processes, relay their progress, and start them again if one dies."""

import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from configs import Recipe
from configs.schema import TrainSettings
from pretrain.trainer.launching.outcome import Outcome, clear_outcome, read_outcome
from pretrain.trainer.launching.relay import Judge, Relay
from pretrain.trainer.launching.torchrun import node_rank, torchrun, worker_environment
from pretrain.trainer.runs import PRETRAINING, last_checkpoint, leave_notice, read_metrics
from pretrain.trainer.saving.checkpoints import checkpoints, latest
from tcrag_core.errors import TcragError, require_extra
from tcrag_core.output.progress import say, waiting, warn
from tcrag_core.system.hardware import (
    gpu_memory_gib,
    require_compiler,
    require_gpus,
    require_idle_gpus,
    wait_for_free_memory,
)
from tcrag_core.system.processes import process_group


@dataclass(frozen=True)
class _Crash:
    cause: str
    step: int  # the last that was finished
    saved_step: int


def require_trainable(recipe: Recipe, settings: TrainSettings, purpose: str) -> None:
    """The checks that cost nothing, for before any download."""
    require_gpus(recipe.hardware.gpus, recipe.hardware.gpu_memory_gib, purpose)
    require_extra("train", purpose, "torch", "accelerate", "deepspeed", "peft", "wandb")
    if recipe.hardware.gpus and find_spec("liger_kernel"):
        require_compiler()
    require_even_batches(recipe, settings, purpose)


def require_even_batches(recipe: Recipe, settings: TrainSettings, purpose: str) -> None:
    ranks = recipe.ranks(settings)
    rows_at_once = ranks * settings.micro_batch_size
    if settings.batch_size % rows_at_once != 0:
        raise TcragError(
            f"{purpose}: batch_size ({settings.batch_size}) must be a multiple of "
            f"{ranks} processes times micro_batch_size, that is of {rows_at_once}."
        )


def launch(
    module: str,
    folder: Path,
    recipe: Recipe,
    settings: TrainSettings,
    arguments: Sequence[Path],
    judge: Judge = lambda *_: [],
) -> None:
    """Run `python -m module folder *arguments` on this node's processes, until the last step."""
    if last_checkpoint(folder):
        return
    require_idle_gpus(recipe.hardware.gpus)
    ranks = recipe.ranks(settings)
    nodes = ranks // recipe.hardware.processes
    node = node_rank(nodes)
    if node == 0:
        log = folder / "train.log"
        relay = Relay(folder, judge, gpu=recipe.hardware.gpus > 0)
    else:
        log = folder / f"train-{node}.log"
        relay = None
    environment = worker_environment(recipe, nodes)
    # torchrun's own 30 s would cut a save short.
    environment["TORCH_ELASTIC_SHUTDOWN_TIMEOUT"] = str(settings.save_timeout_seconds)
    grace_seconds = settings.save_timeout_seconds + 30
    free_gib = gpu_memory_gib("free")
    crashes: list[_Crash] = []
    while True:
        clear_outcome(folder)
        _say_start(folder, ranks, log)
        command = [*torchrun(recipe, settings, nodes), "-m", module, str(folder)]
        command += map(str, arguments)
        with process_group(command, environment, log, grace_seconds) as process:
            _follow_to_the_end(process, relay, folder, settings)
        if last_checkpoint(folder):
            break
        if node > 0 and _is_exported(folder):
            break
        outcome = read_outcome(folder, log)
        crash = _Crash(outcome.cause, step=_finished_step(folder), saved_step=_saved_step(folder))
        crashes.append(crash)
        _require_worth_restarting(outcome, crashes, settings, folder)
        _announce_restart(crash, folder, relay)
        wait_for_free_memory(free_gib)
    clear_outcome(folder)
    if crashes:
        warn(f"training was restarted {len(crashes)} time(s) after a rank died; see {log}")


def _is_exported(folder: Path) -> bool:
    """The first node may have exported the model and deleted the checkpoints before we look."""
    run = PRETRAINING.read(folder)
    return run is not None and run.complete


def _require_worth_restarting(
    outcome: Outcome, crashes: list[_Crash], settings: TrainSettings, folder: Path
) -> None:
    """Raise unless another start may end better. The last of `crashes` is that of `outcome`."""
    if outcome.kind == "stopped":
        raise TcragError(f"A signal stopped the training. {_resumption(folder)}")
    *earlier, last = crashes
    never_ran = not earlier and not outcome.got_under_way
    if outcome.kind != "crashed" or never_ran:
        raise TcragError(f"Training failed. {outcome.cause}")
    if last in earlier:
        raise TcragError(
            f"Training failed twice in the same way after step {last.step}, so it is not "
            f"restarted again. {_resumption(folder)} {outcome.cause}"
        )
    restarts = sum(crash.saved_step == last.saved_step for crash in earlier)
    if restarts >= settings.restarts:
        raise TcragError(
            f"Training failed, after {restarts} restart(s) with no new checkpoint (the setting "
            f"`restarts`). {_resumption(folder)} {outcome.cause}"
        )


def _announce_restart(crash: _Crash, folder: Path, relay: Relay | None) -> None:
    """The first node also leaves it among the notices, for someone who was not watching."""
    message = (
        f"{time.strftime('%Y-%m-%d %H:%M:%S')}: a rank died after step {crash.step}, so training "
        f"restarts from step {crash.saved_step}. {crash.cause.splitlines()[0]}"
    )
    if relay:
        leave_notice(folder, message)
        relay.show_new()
    else:
        warn(message)


def _finished_step(folder: Path) -> int:
    records = read_metrics(folder)
    return records[-1]["step"] if records else 0


def _saved_step(folder: Path) -> int:
    kept = last_checkpoint(folder) or latest(folder)
    return kept.step if kept else 0


def _say_start(folder: Path, ranks: int, log: Path) -> None:
    resumed = latest(folder)
    resumed_step = resumed.step if resumed else 0
    for checkpoint in checkpoints(folder):
        if checkpoint.step > resumed_step:
            warn(f"{checkpoint.folder} is incomplete, and is passed over")
    if resumed:
        say(f"resuming from {resumed.folder}")
    say(f"training on {ranks} DeepSpeed process(es); the log is {log}")


def _resumption(folder: Path) -> str:
    return f"The same command goes on from step {_saved_step(folder)}."


def _follow_to_the_end(
    process: subprocess.Popen[bytes], relay: Relay | None, folder: Path, settings: TrainSettings
) -> None:
    try:
        first = "loading the model, and trying a mock batch" if relay else "training with node 0"
        with waiting(first) as wait:
            while _runs_on(process, relay):
                if relay:
                    relay.name_the_wait(wait, settings.checkpoint_steps)
    except KeyboardInterrupt:
        say("stopping: the ranks finish this step and write a checkpoint")
        process.terminate()
        with waiting("stopping"):
            while _runs_on(process, relay):
                pass
        say(_resumption(folder))
        raise


def _runs_on(process: subprocess.Popen[bytes], relay: Relay | None) -> bool:
    """Wait a moment, and show what the workers have written meanwhile."""
    time.sleep(0.5)
    running = process.poll() is None
    if relay:
        relay.show_new()
    return running
