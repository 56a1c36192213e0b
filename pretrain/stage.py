"""`tcrag pretrain`: plan, train in worker processes, pass the export gate, and export."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from configs import Recipe
from data_prep.corpus.stage import CORPUS, tokenizer_digest
from pretrain.export import finish_run
from pretrain.gate import regressions
from pretrain.lineage import (
    with_base_of_finished_round,
    with_base_of_interrupted_round,
    with_base_out_of_the_way,
)
from pretrain.nodes import wait_for_first_node
from pretrain.planning.plan import plan_for, require_this_machine
from pretrain.planning.shapes import config_of, shape_of
from pretrain.replay import changes_since, has_own_chats, replay_digest, replay_of_run
from pretrain.trainer.launching.launch import launch, require_trainable
from pretrain.trainer.launching.torchrun import node_rank
from pretrain.trainer.runs import PRETRAINING as PRETRAINING
from pretrain.trainer.runs import open_run, require_replaceable, say_skipped, training_inputs
from pretrain.trainer.saving.checkpoints import checkpoints
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import detail, say, waiting, warn
from tcrag_core.storage.manifest import Manifest, digest, sole_writer

# It brings the recipe's replay up to date, and returns whether there is one.
ReplayMaker = Callable[[Recipe], bool]


def exported_model(recipe: Recipe, remedy: str = "Run `make pretrain DATA=PATH` first.") -> Path:
    PRETRAINING.require(recipe.pretrain_dir, remedy)
    return recipe.pretrain_dir / "model"


def require_corpus(recipe: Recipe) -> Manifest:
    remedy = "Name your files: make pretrain DATA=PATH (tcrag: --data PATH)."
    return CORPUS.require(recipe.corpus_dir, remedy)


def pretrain(
    recipe: Recipe, worker: str = "pretrain.worker", make_replay: ReplayMaker | None = None
) -> Manifest | None:
    """Returns None on every node but the first, which alone writes the manifest and the export.

    `worker` is the module that each training process runs. Without `make_replay`, a new run has no
    replay.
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
        with waiting("waiting for node 0 to make the replay and begin the run"):
            run = wait_for_first_node(recipe, _inputs(recipe, corpus))
        if not run.complete:
            _train(recipe, worker)
        return None

    with sole_writer(folder):
        recipe = with_base_of_finished_round(recipe, _inputs(recipe, corpus))
        inputs = _with_replay(recipe, _inputs(recipe, corpus), make_replay)
        recipe = with_base_out_of_the_way(recipe)
        finished = open_run(PRETRAINING, folder, inputs, recipe)
        if finished:
            # A finished run may still be asked to export its best checkpoint instead.
            if settings.export == "best" and checkpoints(folder):
                return finish_run(recipe, inputs)
            say_skipped(folder)
            return finished
        if not is_new_run:
            _check_plan(recipe)
        _say_mix(recipe)
        _train(recipe, worker)
        return finish_run(recipe, inputs)


def _inputs(recipe: Recipe, corpus: str) -> dict[str, Any]:
    return {
        "corpus": corpus,
        "model": models.weights_fingerprint(models.model_folder(recipe.model)),
        "pretrain": training_inputs(recipe.pretrain),
    }


def _with_replay(
    recipe: Recipe, inputs: dict[str, Any], make_replay: ReplayMaker | None
) -> dict[str, Any]:
    """The inputs with the replay named in them, if the run has one."""
    folder = recipe.pretrain_dir
    settings = recipe.pretrain.replay

    # 1. The run that is there keeps what it began with, unless the user has changed something.
    run = PRETRAINING.claim(folder)
    if run:
        changed = ", ".join(changes_since(run, inputs, recipe))
        if changed:
            require_replaceable(folder, run, changed)
        elif run.complete or checkpoints(folder):
            _say_kept(recipe, run)
            return run.inputs

    # 2. A new run gets a replay for the present settings.
    if not settings.share:
        if settings.traces:
            warn("pretrain.replay.traces is not used, since pretrain.replay.share is 0.")
        return inputs
    if make_replay is None:
        warn("this run has no replay. `tcrag pretrain` would make one.")
        return inputs
    if not make_replay(recipe):
        return inputs
    return inputs | {"replay": {"corpus": replay_digest(recipe), "share": settings.share}}


def _say_kept(recipe: Recipe, run: Manifest) -> None:
    folder = recipe.pretrain_dir
    if "replay" in run.inputs:
        if not run.complete:
            replay_of_run(recipe)  # This refuses a replay that is gone.
        say(f"{folder} keeps the replay that it began with. For a new one, set another run_dir.")
    elif recipe.pretrain.replay.share and not has_own_chats(recipe):
        say(f"{folder} began without replay, and stays so. For replay, set another run_dir.")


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
    detail("\n".join(plan.lines()))
    require_this_machine(plan, recipe)


def _say_mix(recipe: Recipe) -> None:
    from pretrain.mix_report import say_mix  # This imports `datasets`, which takes seconds.

    with waiting("counting the tokens of each source"):
        say_mix(recipe)
