"""The sizes that training uses. The plan reads them here too, so that the two cannot disagree."""

import math
from typing import Any

from configs import Recipe
from configs.schema import TrainSettings
from pretrain.planning.shapes import FAMILIES

LOGIT_ROWS = 1024  # predictions whose logits are held together
REDUCE_BUCKET = 200_000_000  # gradients sent together
PREFETCH = 500_000_000  # weights gathered ahead: a layer of the 32B model
SUB_GROUP = 250_000_000  # parameters that the optimizer steps together
KEPT_CHECKPOINTS = 2
USABLE_GPU_SHARE = 0.975  # An "80 GB" card leaves a process about 78 GiB.
DECODER_LAYERS = [f"{family.capitalize()}DecoderLayer" for family in FAMILIES]


def checkpointed_layers(share: float, layers: int) -> int:
    return math.ceil(share * layers)


def gradient_bytes(settings: TrainSettings) -> int:
    """Summing in fp32 costs LoRA next to nothing, and would cost full training 7.6 GiB a GPU."""
    sharded_lora = settings.rank > 0 and settings.zero_stage == 3
    return 4 if settings.precision == "fp32" or sharded_lora else 2


def deepspeed_config(recipe: Recipe, settings: TrainSettings) -> dict[str, Any]:
    gpu = recipe.hardware.gpus > 0
    bucket = REDUCE_BUCKET if gpu else REDUCE_BUCKET // 10
    zero: dict[str, object] = {
        "stage": settings.zero_stage,
        "overlap_comm": gpu,
        "reduce_bucket_size": bucket,
        "allgather_bucket_size": bucket,
        "sub_group_size": SUB_GROUP,
        "stage3_prefetch_bucket_size": PREFETCH,
        "stage3_max_live_parameters": 3 * PREFETCH,
        "stage3_max_reuse_distance": PREFETCH,
        "stage3_param_persistence_threshold": settings.resident_size,
        # A layer's weights are gathered together, and the modules inside it get no hooks.
        "leaf_module": {"classes": DECODER_LAYERS},
        # Under LoRA a layer is two tensors. Gathered one by one, they need no unpacking.
        "stage3_allgather_sequential": settings.rank > 0,
    }
    if settings.offload != "none":
        zero["offload_optimizer"] = {"device": "cpu", "pin_memory": gpu}
    if settings.offload == "all":
        zero["offload_param"] = {"device": "cpu", "pin_memory": gpu}
    rows_at_once = recipe.ranks(settings) * settings.micro_batch_size
    return {
        "train_micro_batch_size_per_gpu": settings.micro_batch_size,
        "gradient_accumulation_steps": settings.batch_size // rows_at_once,
        "gradient_clipping": 1.0,
        "bf16": {"enabled": settings.precision == "bf16"},
        "data_types": {"grad_accum_dtype": "fp32" if gradient_bytes(settings) == 4 else "bf16"},
        "zero_optimization": zero,
        "zero_force_ds_cpu_optimizer": False,  # torch's fused AdamW needs no compiler
    }
