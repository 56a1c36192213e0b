"""One process of `tcrag distill`, started by torchrun."""

from functools import partial
from pathlib import Path

from configs import Recipe
from draft_model.objective import distillation_objective
from draft_model.teacher import load_distributions
from inference.weights import load_model
from pretrain.distributed import start_accelerator, trained_weights, worker
from pretrain.loop import train
from tcrag_core.atomic import new_folder
from tcrag_core.models import copy_tokenizer


def main(folder: Path, recipe: Recipe, scores: Path) -> None:
    accelerator = start_accelerator(recipe, recipe.draft)
    model = load_model(folder / "initial", gpu=recipe.hardware.gpus > 0)
    if recipe.draft.activation_checkpointing:
        model.gradient_checkpointing_enable()
    objective = partial(distillation_objective, temperature=recipe.agent.temperature)
    data = (load_distributions(scores, "train"), load_distributions(scores, "validation"))
    train(accelerator, model, objective, data, recipe.draft, folder)
    weights = trained_weights(accelerator, model)
    if accelerator.is_main_process:
        with new_folder(folder / "model") as out:
            model.save_pretrained(out, state_dict=weights, max_shard_size="5GB")
            copy_tokenizer(folder / "initial", out)


if __name__ == "__main__":
    with worker() as (run_folder, run_recipe, paths):
        main(run_folder, run_recipe, *paths)
