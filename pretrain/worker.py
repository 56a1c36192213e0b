"""One process of `tcrag pretrain`, started by torchrun."""

from pathlib import Path

from configs import Recipe
from inference.weights import load_model
from pretrain.gate import best_step
from pretrain.probes import Probes
from pretrain.rows import corpus_rows, source_kinds
from pretrain.trainer.batches import longest_row
from pretrain.trainer.distributed import start_accelerator, whole_model_device, worker
from pretrain.trainer.learner import Learner
from pretrain.trainer.loop import train
from pretrain.trainer.network.losses import next_token_loss


def main(folder: Path, recipe: Recipe, base: Path) -> None:
    settings = recipe.pretrain
    corpus = recipe.corpus_dir
    accelerator = start_accelerator(recipe, settings)
    device = whole_model_device(accelerator, settings)
    model = load_model(base, half=settings.precision == "bf16", device_map=device)
    kinds = source_kinds(corpus)
    learner = Learner(accelerator, model, next_token_loss, settings, sources=list(kinds))
    medical = [index for index, kind in enumerate(kinds.values()) if kind != "general"]
    validation = corpus_rows(corpus, "validation", settings.max_validation_tokens)
    train(
        learner,
        rows=corpus_rows(corpus, "train", settings.max_tokens),
        largest=longest_row(recipe.data.sequence_length, model.config.vocab_size),
        folder=folder,
        check=Probes(learner, validation, base=base, recipe=recipe, medical=medical),
        best=lambda records, among: best_step(records, settings.gate, among),
    )


if __name__ == "__main__":
    with worker() as (run_folder, run_recipe, paths):
        main(run_folder, run_recipe, *paths)
