"""The real Learner under real DeepSpeed, with the GPUs' configuration, as one rank of eight.

The other ranks are pretended, and so are the kernels that only a GPU has. Every width, LoRA's rank
and the rows are `shrink` times smaller, so each tensor has 1 / shrink² of its real size, while the
host does all that it would really do. This changes the process for good: give it one of its own.
"""

import os
import warnings
from typing import Any
from unittest import mock

import torch
from torch import Tensor

from configs import Recipe
from pretrain.planning import sizing
from pretrain.planning.shapes import config_of
from pretrain.trainer.batches import TokenRow


def start_learner(recipe: Recipe, *, shrink: int, layers: int | None = None) -> Any:
    """A Learner of the recipe's model, or of its first `layers`."""
    _pretend_other_ranks(recipe.ranks(recipe.pretrain))
    _pretend_gpu_kernels()
    from transformers import AutoModelForCausalLM

    from pretrain.trainer.distributed import start_accelerator
    from pretrain.trainer.learner import Learner
    from pretrain.trainer.network.losses import next_token_loss

    recipe = _shrink_sizes(recipe, shrink)
    real = config_of(recipe.model)
    config = config_of(
        recipe.model,
        num_hidden_layers=layers or real.num_hidden_layers,
        hidden_size=real.hidden_size // shrink,
        intermediate_size=real.intermediate_size // shrink,
        vocab_size=real.vocab_size // shrink,
    )
    accelerator = start_accelerator(recipe, recipe.pretrain)
    dtype = torch.bfloat16 if recipe.pretrain.precision == "bf16" else torch.float32
    model = AutoModelForCausalLM.from_config(config, dtype=dtype)
    return Learner(accelerator, model, next_token_loss, recipe.pretrain)


def row_of(tokens: int) -> TokenRow:
    return {"input_ids": [1] * tokens, "lengths": [tokens]}


def _shrink_sizes(recipe: Recipe, shrink: int) -> Recipe:
    for name in ("REDUCE_BUCKET", "PREFETCH", "SUB_GROUP"):
        setattr(sizing, name, getattr(sizing, name) // shrink**2)
    _replace("pretrain.trainer.network.losses.LOGIT_ROWS", sizing.LOGIT_ROWS // shrink)
    smaller = {
        "lora_rank": recipe.pretrain.lora_rank // shrink,
        "resident_size": recipe.pretrain.resident_size // shrink**2,
    }
    return recipe.model_copy(update={"pretrain": recipe.pretrain.model_copy(update=smaller)})


def _pretend_other_ranks(ranks: int) -> None:
    """torch's fake process group takes every collective, and moves no data."""
    from torch.testing._internal.distributed.fake_pg import FakeStore

    os.environ.update(RANK="0", LOCAL_RANK="0", WORLD_SIZE=str(ranks), LOCAL_WORLD_SIZE=str(ranks))
    os.environ.update(DS_ACCELERATOR="cpu", ACCELERATE_USE_DEEPSPEED="true")
    os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT="1")  # nothing connects to it
    torch.distributed.init_process_group("fake", rank=0, world_size=ranks, store=FakeStore())
    import deepspeed
    from accelerate import PartialState

    deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False
    PartialState(backend="gloo")
    # With no data moved, the ranks would seem to disagree.
    coordinator = "deepspeed.runtime.zero.partitioned_param_coordinator"
    _replace(f"{coordinator}.assert_ints_same_as_other_ranks", lambda *_: None)
    warnings.filterwarnings("ignore", "`torch.distributed.* is deprecated", FutureWarning)


def _pretend_gpu_kernels() -> None:
    """Liger and flash attention run their Python and allocate their results, and compute none."""
    from torch.nn.attention import varlen

    def attend(query: Tensor, *_: object, **__: object) -> tuple[Tensor, ...]:
        return torch.zeros_like(query), torch.zeros(1), torch.zeros(2, dtype=torch.uint64)

    def attend_backward(_: Tensor, *inputs: Tensor, **__: object) -> tuple[Tensor, ...]:
        return tuple(torch.zeros_like(tensor) for tensor in inputs[:3])

    def launch(*arguments: object, **keywords: object) -> None:
        """Memory that no kernel has written may hold NaN, and DeepSpeed would skip its step."""
        for argument in (*arguments, *keywords.values()):
            if type(argument) is Tensor and argument.is_floating_point():
                argument.data.zero_()

    varlen._varlen_attn.register_kernel("cpu")(attend)
    varlen._varlen_attn_backward.register_kernel("cpu")(attend_backward)
    _replace("triton.runtime.jit.JITFunction.run", launch)
    _replace("pretrain.trainer.network.attention.has_flash_attention", lambda *_: True)
    _replace("pretrain.trainer.learner.has_fused_kernels", lambda *_: True)


def _replace(name: str, value: object) -> None:
    mock.patch(name, value).start()
