"""`tcrag pretrain`: check that every stage can run, pack the corpus, and train."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from configs import Recipe
from pretrain.trainer.launching.launch import require_trainable
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import warn


@dataclass(frozen=True)
class Pretrained:
    results: dict[str, Any]  # from the run's manifest
    model: Path  # the export


def run_pretraining(recipe: Recipe, data: Sequence[str], given: set[str]) -> Pretrained | None:
    """It returns None on every node but the first, which alone writes the export.

    `data` names files to pack first. `given` names the user's own settings, which a tuned layout
    does not replace.
    """
    # A machine that cannot train is told so at once, before the slow imports.
    require_trainable(recipe, recipe.pretrain, f"Pretraining {recipe.model}")
    from data_prep.corpus.readings import warn_if_older
    from pretrain.lineage import with_base_of_interrupted_round
    from pretrain.stage import exported_model, pretrain, require_corpus
    from pretrain.tuning.results import with_tuned_layout
    from tcrag.workflows.readiness import later_stage_problems

    recipe = with_base_of_interrupted_round(recipe)
    has_files = bool(data or recipe.data.names_files)
    if not has_files:
        require_corpus(recipe)
    recipe = with_tuned_layout(recipe, given)
    for problem in later_stage_problems(recipe):
        warn(problem)

    on_one_node = recipe.pretrain.nodes == 1
    if data and not on_one_node:
        raise TcragError("On several nodes, pack the corpus first: make data DATA=PATH.")
    if has_files and on_one_node:
        _pack(recipe, data or recipe.data.paths)
    else:
        warn_if_older(recipe.corpus_dir, require_corpus(recipe))

    manifest = pretrain(recipe)
    if manifest is None:
        return None
    return Pretrained(manifest.results, exported_model(recipe))


def _pack(recipe: Recipe, paths: Sequence[str]) -> None:
    """Packing can take hours, so first make sure that training will fit."""
    from data_prep.corpus.stage import prepare
    from pretrain.planning.plan import plan_for
    from pretrain.planning.shapes import config_of, shape_of

    shape = shape_of(config_of(recipe.model))
    plan_for(recipe, shape).require_fit()
    prepare(paths, recipe.corpus_dir, recipe)
