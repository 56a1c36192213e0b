"""Time each layout in processes of its own, so that one that fails takes no other with it."""

import json
import subprocess
from dataclasses import asdict
from pathlib import Path

from configs import Recipe, save_recipe
from pretrain.planning.plan import plan_for, require_this_machine, with_pretrain_settings
from pretrain.planning.shapes import Shape, config_of, shape_of
from pretrain.trainer.launching.launch import require_trainable
from pretrain.trainer.launching.outcome import Outcome, clear_outcome, read_outcome
from pretrain.trainer.launching.torchrun import torchrun, worker_environment
from pretrain.tuning.layouts import Layout, candidates, fixed_by_the_user, rows_to_time, safer
from pretrain.tuning.results import TUNING, Trial, conditions
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import Progress, duration, say, waiting, warn
from tcrag_core.storage.manifest import sole_writer
from tcrag_core.system import hardware
from tcrag_core.system.processes import process_group

TIMING = "timing.json"  # what a trial's workers measured
_TRIAL_SECONDS = 900  # Without a limit, the ranks could wait for each other for ever.


def tune(recipe: Recipe, given: set[str]) -> list[Trial]:
    """Time and store the layouts that fit, and that keep the `given` settings."""
    if recipe.pretrain.nodes > 1:
        raise TcragError(
            "Tuning runs on one node. Tune without pretrain.nodes, and give the run on several "
            "nodes the settings that it prints."
        )
    require_trainable(recipe, recipe.pretrain, f"Tuning {recipe.model}")
    hardware.require_idle_gpus(recipe.hardware.gpus)
    shape = shape_of(config_of(recipe.model))
    fixed = fixed_by_the_user(recipe, given)
    untimed = candidates(recipe, shape, fixed)
    if not untimed:
        # No layout fits. This raises an error that says why, and what would fit.
        require_this_machine(plan_for(recipe, shape), recipe)
    folder = recipe.tuning_dir
    inputs = conditions(recipe, shape)
    trials: list[Trial] = []
    with sole_writer(folder):
        if not TUNING.claim(folder):
            TUNING.manifest(inputs, {}, complete=False).write(folder)
        progress = Progress("layouts timed", len(untimed))
        while untimed:
            layout = untimed.pop(0)
            say(f"timing {layout} ({len(untimed)} more after it)")
            trial, out_of_memory = _time(layout, recipe, shape)
            trials.append(trial)
            substitute = safer(layout, shape, fixed) if out_of_memory else None
            known = [*untimed, *(each.layout for each in trials)]
            if substitute and substitute not in known:
                untimed.append(substitute)
                progress.total = len(trials) + len(untimed)
            progress.advance()
        if all(trial.failure for trial in trials):
            raise TcragError(f"No layout ran, so nothing is stored. The last: {trials[-1].failure}")
        results = {"trials": [asdict(trial) for trial in trials]}
        TUNING.manifest(inputs, results).write(folder)
    return trials


def _time(layout: Layout, recipe: Recipe, shape: Shape) -> tuple[Trial, bool]:
    """The trial, and whether it ran out of memory."""
    laid_out = layout.applied_to(recipe)
    plan = plan_for(laid_out, shape)
    planned_gib = plan.gib_per_gpu or plan.host_gib / recipe.hardware.processes
    folder = recipe.tuning_dir / _folder_name(layout)
    short_step = rows_to_time(recipe) * recipe.hardware.processes
    failure = _run_workers(with_pretrain_settings(laid_out, {"batch_size": short_step}), folder)
    if failure:
        warn(f"that layout failed: {failure.cause}")
        trial = Trial(layout, planned_gib, failure=failure.cause.splitlines()[0])
        return trial, failure.kind == "out_of_memory"
    measured = json.loads((folder / TIMING).read_bytes())
    say(f"{measured['tokens_per_second']:,.0f} tokens/s in {measured['memory_gib']:.1f} GiB")
    return Trial(layout, planned_gib, **measured), False


def _folder_name(layout: Layout) -> str:
    recomputed = layout.activation_checkpointing
    return f"zero{layout.zero_stage}-micro{layout.micro_batch_size}-recomputed{recomputed:g}"


def _run_workers(recipe: Recipe, folder: Path) -> Outcome | None:
    """Returns how the workers failed, or None if they ran to their end."""
    save_recipe(recipe, folder)
    clear_outcome(folder)
    log = folder / "train.log"
    command = [*torchrun(recipe, recipe.pretrain), "-m", "pretrain.tuning.worker", str(folder)]
    free_gib = hardware.gpu_memory_gib("free")
    try:
        with (
            process_group(command, worker_environment(recipe), log) as process,
            waiting("loading the model, and timing its steps"),
        ):
            process.wait(_TRIAL_SECONDS)
    except subprocess.TimeoutExpired:
        cause = f"It took over {duration(_TRIAL_SECONDS)}. Its log is {log}."
        return Outcome("crashed", cause, got_under_way=False)
    finally:
        hardware.wait_for_free_memory(free_gib)
    return read_outcome(folder, log) if process.returncode else None
