"""Under torchrun: print the bytes of all tensors that are alive after a step, as gc finds them."""

import gc
import sys
from pathlib import Path

import torch

from configs import load_recipe
from inference.weights import load_model
from pretrain.planning import sizing
from pretrain.trainer.distributed import start_accelerator
from pretrain.trainer.learner import Learner
from pretrain.trainer.network.losses import next_token_loss

sizing.REDUCE_BUCKET = 10  # a buffer, which is no part of the model's state
recipe = load_recipe(sys.argv[1], sys.argv[2:])
accelerator = start_accelerator(recipe, recipe.pretrain)
model = load_model(Path(recipe.model), half=recipe.pretrain.precision == "bf16")
learner = Learner(accelerator, model, next_token_loss, recipe.pretrain)
learner.mock_step({"input_ids": [5, 6, 7], "lengths": [3]})
gc.unfreeze()  # frozen objects are not listed
gc.collect()
storages = [
    each.untyped_storage() for each in gc.get_objects() if issubclass(type(each), torch.Tensor)
]
if accelerator.is_main_process:
    print("bytes", sum({storage.data_ptr(): storage.nbytes() for storage in storages}.values()))
