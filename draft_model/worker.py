"""One process of `tcrag distill`, started by torchrun."""

from pathlib import Path

import pyarrow.compute
from datasets import Dataset

from configs import Recipe
from draft_model.objective import objective_of
from inference.weights import load_model
from pretrain.trainer.distributed import start_accelerator, whole_model_device, worker
from pretrain.trainer.learner import Learner
from pretrain.trainer.loop import train
from pretrain.trainer.runs import Record


def main(folder: Path, recipe: Recipe, student: Path, rows_file: Path, held_out_file: Path) -> None:
    settings = recipe.draft
    accelerator = start_accelerator(recipe, settings)
    device = whole_model_device(accelerator, settings)
    model = load_model(student, half=settings.precision == "bf16", device_map=device)
    objective = objective_of(settings.loss, recipe.agent.temperature)
    learner = Learner(accelerator, model, objective, settings)
    rows = Dataset.from_file(str(rows_file))
    held_out = Dataset.from_file(str(held_out_file))

    def check() -> Record:
        tally = learner.evaluate(held_out)
        return {"validation_loss": tally.mean(), "validation_tokens": sum(tally.predictions)}

    lengths = pyarrow.compute.list_value_length(rows.data.column("input_ids")).to_numpy()
    largest = rows[int(lengths.argmax())]
    train(learner, rows=rows, largest=largest, folder=folder, check=check)


if __name__ == "__main__":
    with worker() as (run_folder, run_recipe, paths):
        main(run_folder, run_recipe, *paths)
