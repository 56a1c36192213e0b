"""`tcrag pretrain`: plan, train in worker processes, pass the export gate, and export."""

import time
from functools import partial
from pathlib import Path
from typing import Any

from configs import Recipe
from data_prep.corpus.stage import CORPUS, tokenizer_digest
from pretrain.card import model_card
from pretrain.gate import best_step, regressions
from pretrain.lineage import with_base_of_interrupted_round, with_base_out_of_the_way
from pretrain.planning.plan import plan_for, require_this_machine
from pretrain.planning.shapes import config_of, shape_of
from pretrain.trainer.launching.launch import launch, require_trainable
from pretrain.trainer.launching.torchrun import node_rank
from pretrain.trainer.runs import PRETRAINING as PRETRAINING
from pretrain.trainer.runs import held_out, open_run, read_metrics, say_skipped, training_inputs
from pretrain.trainer.saving.checkpoints import (
    Checkpoint,
    checkpoint_at,
    checkpoints,
    prune,
    stored_steps,
)
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say, warn
from tcrag_core.storage.manifest import Manifest, digest, set_aside, sole_writer

_NODE_SECONDS = 600


def exported_model(recipe: Recipe, remedy: str = "Run `make pretrain DATA=PATH` first.") -> Path:
    PRETRAINING.require(recipe.pretrain_dir, remedy)
    return recipe.pretrain_dir / "model"


def require_corpus(recipe: Recipe) -> Manifest:
    remedy = "Name your files: make pretrain DATA=PATH (tcrag: --data PATH)."
    return CORPUS.require(recipe.corpus_dir, remedy)


def pretrain(recipe: Recipe) -> Manifest | None:
    """Returns None on every node but the first, which alone writes the manifest and the export."""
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
            _train(recipe)
        return None

    with sole_writer(folder):
        recipe = with_base_out_of_the_way(recipe, _inputs(recipe, corpus))
        inputs = _inputs(recipe, corpus)
        finished = open_run(PRETRAINING, folder, inputs, recipe)
        if finished:
            # A finished run may still be asked to export its best checkpoint instead.
            if settings.export == "best" and checkpoints(folder):
                return _export(recipe, inputs)
            say_skipped(folder)
            return finished
        if not is_new_run:
            _check_plan(recipe)
        _train(recipe)
        return _export(recipe, inputs)


def _inputs(recipe: Recipe, corpus: str) -> dict[str, Any]:
    return {
        "corpus": corpus,
        "model": models.weights_fingerprint(models.model_folder(recipe.model)),
        "pretrain": training_inputs(recipe.pretrain),
    }


def _train(recipe: Recipe) -> None:
    settings = recipe.pretrain
    launch(
        module="pretrain.worker",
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

    left_out = sources_left_out(recipe.corpus_dir, limit)
    if left_out:
        warn(
            f"pretrain.max_tokens trains on the corpus's first {limit:,} tokens, which hold "
            f"nothing from {', '.join(left_out)}. Raise it, or set it to null to train on all."
        )


def _export(recipe: Recipe, inputs: dict[str, Any]) -> Manifest:
    settings = recipe.pretrain
    folder = recipe.pretrain_dir

    # 1. Choose a checkpoint by the held-out checks.
    checks = held_out(read_metrics(folder))
    before, *later = checks
    last = later[-1]
    best = best_step(checks, settings.gate, stored_steps(folder))
    chosen = _choose(recipe, last["step"], best, regressions(before, last, settings.gate))
    if not chosen.files("weights"):
        raise TcragError(f"No kept checkpoint in {folder} is whole and passes the gate.")

    # 2. Write the model, with its card.
    after = next(check for check in later if check["step"] == chosen.step)
    failed = regressions(before, after, settings.gate)
    _write_model(recipe, chosen, model_card(recipe, before, after, failed))

    # 3. Mark the run as finished.
    results = {
        "fingerprint": models.weights_fingerprint(folder / "model"),
        "step": chosen.step,
        "tokens": after["tokens"],
        "validation_tokens": after["validation_tokens"],
        "loss_before": before["validation_loss"],
        "loss_after": after["validation_loss"],
        "regressions": failed,
    }
    manifest = PRETRAINING.manifest(inputs, results)
    manifest.write(folder)

    # 4. Delete the checkpoints, except for the best one's weights if another was exported.
    unexported_best = None if best == chosen.step else best
    prune(folder, kept=[], best=unexported_best)
    if unexported_best is not None:
        say(f"step {best} was the best, and is kept. To export it instead: pretrain.export=best")
    return manifest


def _write_model(recipe: Recipe, chosen: Checkpoint, card: str) -> None:
    """An earlier export is set aside, and only once the new one is whole."""
    from pretrain.trainer.saving.export import export_adapter, export_model  # These import torch.

    settings = recipe.pretrain
    folder = recipe.pretrain_dir
    export = folder / "model"
    staged = folder / ".next"
    base = models.model_folder(recipe.model)
    export_model(base, chosen, out=staged, precision=settings.precision, card=card)
    if settings.lora_rank:
        export_adapter(recipe.model, chosen, out=folder / "adapter", rank=settings.lora_rank)
    if export.exists():
        set_aside(export, f"Step {chosen.step} is exported in its place")
    staged.rename(export)


def _choose(recipe: Recipe, last: int, best: int | None, failed: list[str]) -> Checkpoint:
    """`last` and `best` are steps, and `failed` is what the export gate holds against the last."""
    wanted = recipe.pretrain.export
    folder = recipe.pretrain_dir
    if wanted == "best" and best:
        return checkpoint_at(folder, best)
    if failed and wanted != "last":
        other = f"pretrain.export=best for step {best}, which passes, or " if best else ""
        raise TcragError(
            f"The gate blocks the export: {'; '.join(failed)}. The checkpoints are kept. Run the "
            f"command again with {other}pretrain.export=last to export the last step regardless. "
            "For a new run, lower the learning rate or add general text."
        )
    for regression in failed:
        warn(f"exporting although {regression}")
    return checkpoint_at(folder, last)
