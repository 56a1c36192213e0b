"""`tcrag pretrain`: check, train in worker processes, export."""

from pathlib import Path

from configs import Recipe
from data_prep.corpus import CORPUS, tokenizer_digest
from pretrain.launch import launch, require_trainable
from pretrain.runs import finish_run, open_run, training_inputs, validation_ends
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.manifest import Format, Manifest, digest, sole_writer

PRETRAINING = Format("pretraining run", 1)


def exported_model(recipe: Recipe, remedy: str = "Run `make pretrain DATA=PATH` first.") -> Path:
    PRETRAINING.require(recipe.pretrain_dir, remedy)
    return recipe.pretrain_dir / "model"


def corpus_for(recipe: Recipe, model: Path) -> str:
    """The digest of the run's corpus, once it is known to be in the model's tokens."""
    corpus = CORPUS.require(
        recipe.corpus_dir, "Name your files: make pretrain DATA=PATH (tcrag: --data PATH)."
    )
    if corpus.inputs["tokenizer"] != tokenizer_digest(model):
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


def pretrain(recipe: Recipe) -> Manifest:
    require_trainable(recipe, recipe.pretrain, f"Pretraining {recipe.model}")
    CORPUS.require(recipe.corpus_dir, "Name your files: make pretrain DATA=PATH.")
    corpus = corpus_for(recipe, models.model_folder(recipe.model, weights=False))
    base, folder = models.model_folder(recipe.model), recipe.pretrain_dir
    inputs = {
        "corpus": corpus,
        "model": models.weights_fingerprint(base),
        "pretrain": training_inputs(recipe.pretrain),
    }
    with sole_writer(folder):
        if done := open_run(PRETRAINING, folder, inputs, recipe):
            return done
        launch("pretrain.worker", folder, recipe, [str(base)])
        if recipe.pretrain.lora_rank:
            from pretrain.merge import merge_adapter

            merge_adapter(base, folder / "adapter", folder / "model")
        before, after = validation_ends(folder)
        results = {
            "fingerprint": models.weights_fingerprint(folder / "model"),
            "tokens": after["tokens"],
            "validation_tokens": after["validation_tokens"],
            "loss_before": before["validation_loss"],
            "loss_after": after["validation_loss"],
        }
        return finish_run(PRETRAINING, folder, inputs, results)
