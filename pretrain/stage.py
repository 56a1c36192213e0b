"""`tcrag pretrain`: plan, train in worker processes, pass the gate, export."""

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
    """None on every node but the first, which alone writes the manifest and the export."""
    settings, folder = recipe.pretrain, recipe.pretrain_dir
    require_trainable(recipe, settings, f"Pretraining {recipe.model}")
    recipe = with_base_of_interrupted_round(recipe)
    corpus = _corpus(recipe)
    planned = not folder.exists()
    if planned:  # before 65 GB are downloaded
        _check_plan(recipe)
    if node_rank(settings.nodes):
        if not _first_nodes_run(folder, _inputs(recipe, corpus)).complete:
            _train(recipe)
        return None
    with sole_writer(folder):
        recipe = with_base_out_of_the_way(recipe, _inputs(recipe, corpus))
        inputs = _inputs(recipe, corpus)
        done = open_run(PRETRAINING, folder, inputs, recipe)
        if done is None:
            if not planned:
                _check_plan(recipe)
            _train(recipe)
        elif settings.export != "best" or not checkpoints(folder):
            say_skipped(folder)
            return done
        return _export(recipe, inputs)


def _inputs(recipe: Recipe, corpus: str) -> dict[str, Any]:
    return {
        "corpus": corpus,
        "model": models.weights_fingerprint(models.model_folder(recipe.model)),
        "pretrain": training_inputs(recipe.pretrain),
    }


def _train(recipe: Recipe) -> None:
    settings = recipe.pretrain
    judge = partial(regressions, tolerance=settings.gate)
    base = models.model_folder(recipe.model)
    launch("pretrain.worker", recipe.pretrain_dir, recipe, settings, [base], judge)


def _first_nodes_run(folder: Path, inputs: dict[str, Any]) -> Manifest:
    """The other nodes may not touch the folder before the first has claimed it."""
    deadline = time.monotonic() + _NODE_SECONDS
    while not ((run := PRETRAINING.read(folder)) and run.inputs == inputs):
        if time.monotonic() > deadline:
            raise TcragError(
                f"Node 0 did not start this run in {folder}. See its messages, and check that all "
                "nodes share that folder and have the same settings."
            )
        time.sleep(1)
    return run


def _corpus(recipe: Recipe) -> str:
    """The digest of the run's corpus, once it is known to be in the model's tokens."""
    corpus = require_corpus(recipe)
    tokenizer = tokenizer_digest(models.model_folder(recipe.model, weights=False))
    if corpus.inputs["tokenizer"] != tokenizer:
        raise TcragError(
            f"{recipe.corpus_dir} was packed with another tokenizer than that of {recipe.model}. "
            "Pack it again with this recipe: make pretrain DATA=PATH."
        )
    if corpus.inputs["data"]["sequence_length"] != recipe.data.sequence_length:
        raise TcragError(
            f"{recipe.corpus_dir} was packed with data.sequence_length="
            f"{corpus.inputs['data']['sequence_length']}. Set that, or give DATA=PATH again."
        )
    return digest(corpus.inputs)


def _check_plan(recipe: Recipe) -> None:
    plan = plan_for(recipe, shape_of(config_of(recipe.model)))
    say("\n".join(plan.lines()))
    require_this_machine(plan, recipe)


def _export(recipe: Recipe, inputs: dict[str, Any]) -> Manifest:
    from pretrain.trainer.saving.export import export_adapter, export_model  # these import torch

    settings, folder = recipe.pretrain, recipe.pretrain_dir
    first, *later = checks = held_out(read_metrics(folder))
    best = best_step(checks, settings.gate, stored_steps(folder))
    chosen = _choose(recipe, checks[-1]["step"], best, regressions(first, later[-1], settings.gate))
    if not chosen.files("weights"):
        raise TcragError(f"No kept checkpoint in {folder} is whole and passes the gate.")
    figures = next(check for check in later if check["step"] == chosen.step)
    failed = regressions(first, figures, settings.gate)
    card = model_card(recipe, first, figures, failed)
    base = models.model_folder(recipe.model)
    export_model(base, chosen, folder / ".next", settings.precision, card)
    if settings.lora_rank:
        export_adapter(recipe.model, chosen, folder / "adapter", settings.lora_rank)
    if (folder / "model").exists():
        set_aside(folder / "model", f"Step {chosen.step} is exported in its place")
    (folder / ".next").rename(folder / "model")
    results = {
        "fingerprint": models.weights_fingerprint(folder / "model"),
        "step": chosen.step,
        "tokens": figures["tokens"],
        "validation_tokens": figures["validation_tokens"],
        "loss_before": first["validation_loss"],
        "loss_after": figures["validation_loss"],
        "regressions": failed,
    }
    manifest = PRETRAINING.manifest(inputs, results)
    manifest.write(folder)
    prune(folder, [], None if best == chosen.step else best)
    if best not in (None, chosen.step):
        say(f"step {best} was the best, and is kept. To export it instead: pretrain.export=best")
    return manifest


def _choose(recipe: Recipe, last: int, best: int | None, failed: list[str]) -> Checkpoint:
    wanted, folder = recipe.pretrain.export, recipe.pretrain_dir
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
