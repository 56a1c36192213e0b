"""Further rounds of pretraining, whose base model is an export of ours."""

import os
from pathlib import Path
from typing import Any

from configs import Recipe
from pretrain.replay import changes_since
from pretrain.trainer.runs import PRETRAINING
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say
from tcrag_core.storage.manifest import Manifest, set_aside
from tcrag_core.text.given import user_path


def with_base_of_interrupted_round(recipe: Recipe) -> Recipe:
    """Point `model` at the base of an interrupted round, which was moved aside as that began."""
    if not _base_is_in_own_run(recipe):
        return recipe
    run = PRETRAINING.read(recipe.pretrain_dir)
    if run is None or run.complete:
        return recipe
    base = _earlier_export(recipe, run)
    return _with_model(recipe, base) if base else recipe


def with_base_of_finished_round(recipe: Recipe, inputs: dict[str, Any]) -> Recipe:
    """Someone who repeats the command finds the second round's export at the same path.

    They want no third round, so the recipe gets the base of the finished run, and the stage is
    then skipped.
    """
    if not _base_is_in_own_run(recipe):
        return recipe
    folder = recipe.pretrain_dir
    run = PRETRAINING.require(folder, "Finish it, or set another run_dir for this round.")
    base = _earlier_export(recipe, run)
    inputs_with_that_base = inputs | {"model": run.inputs.get("model")}
    if base and not changes_since(run, inputs_with_that_base, recipe):
        say(
            f"{folder} is already a further round on this corpus and these settings, from {base}. "
            "For yet another, set another run_dir or pretrain.seed."
        )
        return _with_model(recipe, base)
    if recipe.pretrain.nodes > 1:
        raise TcragError(f"On several nodes, a round from {recipe.model} needs another run_dir.")
    return recipe


def with_base_out_of_the_way(recipe: Recipe) -> Recipe:
    """If the base model lies in the folder that this run will write, move that folder aside."""
    if not _base_is_in_own_run(recipe):
        return recipe
    folder = recipe.pretrain_dir
    place_in_run = user_path(recipe.model).resolve().relative_to(folder.resolve())
    moved_run = set_aside(folder, "A further round starts from this run's export")
    return _with_model(recipe, _through_run_dir(recipe, moved_run) / place_in_run)


def _base_is_in_own_run(recipe: Recipe) -> bool:
    return user_path(recipe.model).resolve().is_relative_to(recipe.pretrain_dir.resolve())


def _earlier_export(recipe: Recipe, run: Manifest) -> Path | None:
    """Among the runs that were set aside, the export that `run` began from."""
    folder = recipe.pretrain_dir.resolve()
    for export in sorted(folder.parent.glob(f"{folder.name}.[0-9]*/model*")):
        if models.weights_fingerprint(export) == run.inputs.get("model"):
            return _through_run_dir(recipe, export)
    return None


def _through_run_dir(recipe: Recipe, resolved: Path) -> Path:
    """The same place, by a path that starts with run_dir as the user wrote it."""
    return recipe.run_dir / os.path.relpath(resolved, recipe.run_dir.resolve())


def _with_model(recipe: Recipe, model: Path) -> Recipe:
    return recipe.model_copy(update={"model": str(model)})
