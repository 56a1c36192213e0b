"""One process of one trial, started by torchrun.

The weights are random and the rows made up. They take the time and memory of real ones, and need
neither a download nor a corpus.
"""

import time
from contextlib import nullcontext
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM

from configs import Recipe
from pretrain.planning.shapes import config_of
from pretrain.trainer.batches import longest_row
from pretrain.trainer.distributed import start_accelerator, whole_model_device, worker
from pretrain.trainer.learner import Learner
from pretrain.trainer.network.losses import next_token_loss
from pretrain.trainer.speed import peak_memory_gib
from pretrain.tuning.stage import TIMING
from tcrag_core.storage.atomic import write_json

_TIMED_STEPS = 2


def main(folder: Path, recipe: Recipe) -> None:
    settings = recipe.pretrain
    accelerator = start_accelerator(recipe, settings)
    config = config_of(recipe.model)
    dtype = torch.bfloat16 if settings.precision == "bf16" else torch.float32
    device = whole_model_device(accelerator, settings)
    placement = torch.device(device) if device else nullcontext()
    with placement:
        model = AutoModelForCausalLM.from_config(config, dtype=dtype, trust_remote_code=False)
    learner = Learner(accelerator, model, next_token_loss, settings)
    row = longest_row(recipe.data.sequence_length, config.vocab_size)
    learner.mock_step(row)

    own_rows = settings.batch_size // accelerator.num_processes
    batches = learner.micro_batches([row] * own_rows)
    speeds = []
    for _ in range(_TIMED_STEPS):
        started = time.monotonic()
        tally, _ = learner.learn(batches, rate=0.0)
        speeds.append(tally.tokens / (time.monotonic() - started))
    [memory_gib] = learner.most([peak_memory_gib(learner)])
    if accelerator.is_main_process:
        # A step may be slowed by warming up or by another program, and nothing speeds one up.
        write_json(folder / TIMING, {"tokens_per_second": max(speeds), "memory_gib": memory_gib})


if __name__ == "__main__":
    with worker() as (trial_folder, trial_recipe, _):
        main(trial_folder, trial_recipe)
