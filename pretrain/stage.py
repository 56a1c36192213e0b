"""`tcrag pretrain`: plan, train in worker processes, pass the export gate, and export."""

import time
from functools import partial
from pathlib import Path
from typing import Any

from configs import Recipe
from data_prep.corpus.stage import CORPUS, tokenizer_digest
from pretrain.export import finish_run
from pretrain.gate import regressions
from pretrain.lineage import with_base_of_interrupted_round, with_base_out_of_the_way
from pretrain.planning.plan import plan_for, require_this_machine
from pretrain.planning.shapes import config_of, shape_of
from pretrain.trainer.launching.launch import launch, require_trainable
from pretrain.trainer.launching.torchrun import node_rank
from pretrain.trainer.runs import PRETRAINING as PRETRAINING
from pretrain.trainer.runs import open_run, say_skipped, training_inputs
from pretrain.trainer.saving.checkpoints import (
    checkpoints,
)
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say, warn
from tcrag_core.storage.manifest import Manifest, digest, sole_writer

_NODE_SECONDS = 600


def exported_model(recipe: Recipe, remedy: str = "Run `make pretrain DATA=PATH` first.") -> Path:
    PRETRAINING.require(recipe.pretrain_dir, remedy)
    return recipe.pretrain_dir / "model"


def require_corpus(recipe: Recipe) -> Manifest:
    remedy = "Name your files: make pretrain DATA=PATH (tcrag: --data PATH)."
    return CORPUS.require(recipe.corpus_dir, remedy)


def pretrain(recipe: Recipe, worker: str = "pretrain.worker") -> Manifest | None:
    """Returns None on every node but the first, which alone writes the manifest and the export.

    `worker` is the module that each training process runs.
    """
    settings = recipe.pretrain
    folder = recipe.pretrain_dir
    require_trainable(recipe, settings, f"Pretraining {recipe.model}")
    recipe = with_base_of_interrupted_round(recipe)
    corpus = _corpus_digest(recipe)
    is_new_run = not folder.exists()
    if is_new_run:
        _check_plan(recipe)  # This comes first, since `_inputs` may download 65 GB of weights.

    if node_rank(settings.nodes) > 0:
        run = _wait_for_first_node(folder, _inputs(recipe, corpus))
        if not run.complete:
            _train(recipe, worker)
        return None

    with sole_writer(folder):
        recipe = with_base_out_of_the_way(recipe, _inputs(recipe, corpus))
        inputs = _inputs(recipe, corpus)
        finished = open_run(PRETRAINING, folder, inputs, recipe)
        if finished:
            # A finished run may still be asked to export its best checkpoint instead.
            if settings.export == "best" and checkpoints(folder):
                return finish_run(recipe, inputs)
            say_skipped(folder)
            return finished
        if not is_new_run:
            _check_plan(recipe)
        _train(recipe, worker)
        return finish_run(recipe, inputs)


def _inputs(recipe: Recipe, corpus: str) -> dict[str, Any]:
    return {
        "corpus": corpus,
        "model": models.weights_fingerprint(models.model_folder(recipe.model)),
        "pretrain": training_inputs(recipe.pretrain),
    }


def _train(recipe: Recipe, worker: str) -> None:
    settings = recipe.pretrain
    launch(
        module=worker,
        folder=recipe.pretrain_dir,
        recipe=recipe,
        settings=settings,
        arguments=[models.model_folder(recipe.model)],
        judge=partial(regressions, tolerance=settings.gate),
    )


def _wait_for_first_node(folder: Path, inputs: dict[str, Any]) -> Manifest:
    """The other nodes may not touch the folder before the first has claimed it."""
    deadline = time.monotonic() + _NODE_SECONDS
    while True:
        run = PRETRAINING.read(folder)
        if run and run.inputs == inputs:
            return run
        if time.monotonic() > deadline:
            raise TcragError(
                f"Node 0 did not start this run in {folder}. See its messages, and check that all "
                "nodes share that folder and have the same settings."
            )
        time.sleep(1)


def _corpus_digest(recipe: Recipe) -> str:
    """Refuses a corpus that was packed with another tokenizer or sequence length."""
    corpus = require_corpus(recipe)
    tokenizer = tokenizer_digest(models.model_folder(recipe.model, weights=False))
    if corpus.inputs["tokenizer"] != tokenizer:
        raise TcragError(
            f"{recipe.corpus_dir} was packed with another tokenizer than that of {recipe.model}. "
            "Pack it again with this recipe: make pretrain DATA=PATH."
        )
    packed_length = corpus.inputs["data"]["sequence_length"]
    if packed_length != recipe.data.sequence_length:
        raise TcragError(
            f"{recipe.corpus_dir} was packed with data.sequence_length={packed_length}. "
            "Set that, or give DATA=PATH again."
        )
    return digest(corpus.inputs)


def _check_plan(recipe: Recipe) -> None:
    plan = plan_for(recipe, shape_of(config_of(recipe.model)))
    say("\n".join(plan.lines()))
    require_this_machine(plan, recipe)
    _warn_of_sources_left_out(recipe)


def _warn_of_sources_left_out(recipe: Recipe) -> None:
    limit = recipe.pretrain.max_tokens
    if limit is None:
        return
    from pretrain.rows import sources_left_out  # This imports `datasets`, which takes seconds.

    left_out = sources_left_out(recipe)
    if left_out:
        warn(
            f"pretrain.max_tokens trains on the corpus's first {limit:,} tokens, which hold "
            f"nothing from {', '.join(left_out)}. Raise it, or set it to null to train on all."
        )
