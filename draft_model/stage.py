"""`tcrag distill`: store the target's distributions, then train the draft on them."""

import os
import shutil
from pathlib import Path

from configs import Recipe
from inference.draft import DRAFT
from pretrain.launch import launch, require_trainable
from pretrain.runs import finish_run, open_run, training_inputs, validation_ends
from pretrain.stage import corpus_for, exported_model
from tcrag_core import models
from tcrag_core.manifest import Manifest, digest, sole_writer


def distill(recipe: Recipe, url: str | None = None) -> Manifest:
    """Distil from the run's export, which is loaded in process unless `url` serves it."""
    settings, folder = recipe.draft, recipe.draft_dir
    require_trainable(recipe, settings, f"Distilling {settings.model}")
    target = exported_model(recipe)
    corpus = corpus_for(recipe, target)
    student = models.model_folder(settings.model)
    inputs = {
        "corpus": corpus,
        "target": models.weights_fingerprint(target),
        "model": models.weights_fingerprint(student),
        "draft": training_inputs(settings),
        "temperature": recipe.agent.temperature,
    }
    with sole_writer(folder):
        if done := open_run(DRAFT, folder, inputs, recipe):
            return done
        # Beside the run and not in it: another learning rate needs no new scores.
        amounts = (settings.top_k, settings.max_tokens, settings.max_validation_tokens)
        scores = recipe.run_dir / "teacher" / digest([corpus, inputs["target"], amounts])
        _prepare(recipe, student, target, scores, url)
        launch("draft_model.worker", folder, recipe, [str(scores)])
        before, after = validation_ends(folder)
        results = {
            "tokens": after["tokens"],
            "validation_tokens": after["validation_tokens"],
            "acceptance_before": before["validation_acceptance"],
            "acceptance_after": after["validation_acceptance"],
        }
        manifest = finish_run(DRAFT, folder, inputs, results)
        shutil.rmtree(folder / "initial")
        return manifest


def _prepare(recipe: Recipe, student: Path, target: Path, scores: Path, url: str | None) -> None:
    if not recipe.hardware.gpus:  # saving a model imports DeepSpeed, which would warn on stdout
        os.environ.setdefault("DS_ACCELERATOR", "cpu")
    from draft_model.teacher import store_distributions  # these import torch
    from draft_model.vocabulary import match_vocabulary

    match_vocabulary(student, target, recipe.draft_dir / "initial")
    store_distributions(recipe, target, scores, url)
