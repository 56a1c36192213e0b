"""`tcrag pretrain`: check that every stage can run, pack the corpus, add replay, and train."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from configs import Recipe
from pretrain.trainer.launching.launch import require_trainable
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import warn
from tcrag_core.storage.manifest import Manifest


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
    from data_prep.corpus.omissions import warn_of_unpacked_rewrites
    from data_prep.corpus.readings import warn_if_older
    from pretrain.lineage import with_base_of_interrupted_round
    from pretrain.stage import exported_model, require_corpus
    from pretrain.tuning.results import with_tuned_layout
    from tcrag.workflows.gating import keeps_its_corpus, prepare_gate, warn_if_exam_was_packed
    from tcrag.workflows.readiness import later_stage_problems

    recipe = with_base_of_interrupted_round(recipe)
    has_files = bool(data or recipe.data.names_files)
    if not has_files:
        require_corpus(recipe)
    recipe = prepare_gate(recipe)
    _require_traces(recipe)
    recipe = with_tuned_layout(recipe, given)
    for problem in later_stage_problems(recipe):
        warn(problem)

    on_one_node = recipe.pretrain.nodes == 1
    if data and not on_one_node:
        raise TcragError("On several nodes, pack the corpus first: make data DATA=PATH.")
    if has_files and on_one_node and not keeps_its_corpus(recipe):
        _pack(recipe, data or recipe.data.paths)
    else:
        warn_if_older(recipe.corpus_dir, require_corpus(recipe))
        warn_of_unpacked_rewrites(recipe)
    warn_if_exam_was_packed(recipe)

    manifest = pretrain_with_replay(recipe)
    if manifest is None:
        return None
    return Pretrained(manifest.results, exported_model(recipe))


def pretrain_with_replay(recipe: Recipe) -> Manifest | None:
    """Train on the packed corpus. The replay and the gate both need the agent, which is given."""
    from pretrain.stage import pretrain
    from tcrag.workflows.gating import WORKER

    return pretrain(recipe, worker=WORKER, make_replay=_make_replay)


def _make_replay(recipe: Recipe) -> bool:
    """Only a new run needs these imports."""
    if recipe.hardware.gpus:
        from tcrag.workflows.replay.apart import make_replay_apart

        return make_replay_apart(recipe)
    from tcrag.workflows.replay.stage import make_replay

    return make_replay(recipe)


def _require_traces(recipe: Recipe) -> None:
    """A wrong path is refused before the corpus is packed. A run that is there may not need it."""
    settings = recipe.pretrain.replay
    if settings.traces and settings.share and not recipe.pretrain_dir.exists():
        from tcrag.workflows.replay.stage import require_traces

        require_traces(recipe)


def _pack(recipe: Recipe, paths: Sequence[str]) -> None:
    """Packing can take hours, so first make sure that training will fit."""
    from data_prep.corpus.stage import prepare
    from pretrain.planning.plan import plan_for
    from pretrain.planning.shapes import config_of, shape_of

    shape = shape_of(config_of(recipe.model))
    plan_for(recipe, shape).require_fit()
    prepare(paths, recipe.corpus_dir, recipe)
