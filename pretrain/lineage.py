"""Further rounds of pretraining, whose base model is an export of ours."""

import os
from pathlib import Path
from typing import Any

from configs import Recipe
from pretrain.trainer.runs import PRETRAINING
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say
from tcrag_core.storage.manifest import Manifest, set_aside
from tcrag_core.text.given import user_path


def with_base_of_interrupted_round(recipe: Recipe) -> Recipe:
    """The export that `model` names moved aside when its round began. Follow it there."""
    if not _base_is_in_own_run(recipe):
        return recipe
    run = PRETRAINING.read(recipe.pretrain_dir)
    if run is None or run.complete:
        return recipe
    base = _earlier_export(recipe, run)
    return _with_model(recipe, base) if base else recipe


def with_base_out_of_the_way(recipe: Recipe, inputs: dict[str, Any]) -> Recipe:
    """Where the base model lies in the folder that this run will write, move that folder aside.

    The same command a second time finds its own export at that path. It is not a third round, so
    it gets the base of the finished run, and is skipped.
    """
    if not _base_is_in_own_run(recipe):
        return recipe
    folder = recipe.pretrain_dir
    run = PRETRAINING.require(folder, "Finish it, or set another run_dir for this round.")
    base = _earlier_export(recipe, run)
    same_but_for_the_model = run.inputs | {"model": inputs["model"]} == inputs
    if base and same_but_for_the_model:
        say(
            f"{folder} is already a further round on this corpus and these settings, from {base}. "
            "For yet another, set another run_dir or pretrain.seed."
        )
        return _with_model(recipe, base)
    if recipe.pretrain.nodes > 1:
        raise TcragError(f"On several nodes, a round from {recipe.model} needs another run_dir.")
    within = user_path(recipe.model).resolve().relative_to(folder.resolve())
    kept = set_aside(folder, "A further round starts from this run's export")
    beside_the_run = Path(os.path.relpath(kept, recipe.run_dir.resolve()))
    return _with_model(recipe, recipe.run_dir / beside_the_run / within)


def _base_is_in_own_run(recipe: Recipe) -> bool:
    return user_path(recipe.model).resolve().is_relative_to(recipe.pretrain_dir.resolve())


def _earlier_export(recipe: Recipe, run: Manifest) -> Path | None:
    """Among the runs that were set aside, the export that `run` began from."""
    folder = recipe.pretrain_dir.resolve()
    for export in sorted(folder.parent.glob(f"{folder.name}.[0-9]*/model*")):
        if models.weights_fingerprint(export) == run.inputs.get("model"):
            return recipe.run_dir / os.path.relpath(export, recipe.run_dir.resolve())
    return None


def _with_model(recipe: Recipe, model: Path) -> Recipe:
    return recipe.model_copy(update={"model": str(model)})
