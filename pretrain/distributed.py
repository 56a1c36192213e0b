"""What a worker process needs from accelerate and DeepSpeed."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import deepspeed
import torch
from accelerate import Accelerator, DeepSpeedPlugin, PartialState
from torch import Tensor, nn

from configs import Recipe, load_recipe
from configs.schema import TrainSettings
from pretrain.launch import FAILURE
from tcrag_core.atomic import write_text
from tcrag_core.errors import TcragError


@contextmanager
def worker() -> Iterator[tuple[Path, Recipe, list[Path]]]:
    """The run folder, its recipe and the launcher's arguments. Errors go back to the launcher."""
    folder, *arguments = map(Path, sys.argv[1:])
    # DeepSpeed calls deprecated collectives, and torch would say so at every step.
    warnings.filterwarnings("ignore", "`torch.distributed.* is deprecated", FutureWarning)
    try:
        yield folder, load_recipe(folder / "recipe.yaml"), arguments
    except (TcragError, torch.OutOfMemoryError, OSError) as error:
        write_text(folder / FAILURE, str(error))
        raise
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()


def start_accelerator(recipe: Recipe, settings: TrainSettings) -> Accelerator:
    """Call this before loading the model: under ZeRO-3 it is then sharded as it loads."""
    gpu = recipe.hardware.gpus > 0
    if not gpu:
        # Gloo can do without DeepSpeed's shared-memory op, which would need a C++ compiler.
        deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False
        PartialState(backend="gloo")
    at_once = recipe.hardware.processes * settings.micro_batch_size
    zero: dict[str, int] = {"stage": settings.zero_stage, "overlap_comm": gpu}
    if not gpu:  # the default buckets take 2 GB a process
        zero |= {"reduce_bucket_size": 20_000_000, "allgather_bucket_size": 20_000_000}
    config = {
        "train_micro_batch_size_per_gpu": settings.micro_batch_size,
        "gradient_accumulation_steps": settings.batch_size // at_once,
        "gradient_clipping": 1.0,
        "bf16": {"enabled": gpu},
        "zero_optimization": zero,
    }
    plugin = DeepSpeedPlugin(hf_ds_config=config, zero3_init_flag=settings.zero_stage == 3)
    torch.manual_seed(settings.seed)
    return Accelerator(deepspeed_plugin=plugin, mixed_precision="bf16" if gpu else "no")


def trained_weights(accelerator: Accelerator, model: nn.Module) -> dict[str, Tensor]:
    """The trainable parameters, whole, on the main process. Every rank must call this."""
    weights = {}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            with deepspeed.zero.GatheredParameters(parameter):
                if accelerator.is_main_process:
                    weights[name] = parameter.detach().to("cpu", copy=True)
    return weights
