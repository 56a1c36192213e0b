"""Estimates of the time that a micro-batch takes on an H100, and on the host that feeds it."""

from dataclasses import dataclass

from configs.schema import TrainSettings
from pretrain.planning.shapes import Shape
from pretrain.planning.sizing import checkpointed_layers

# What an H100 sustains, recomputation included: the public 2,250 tokens a second of a 30B LoRA run.
FLOPS_A_SECOND = 440e12
# The host's seconds for one layer, by ZeRO stage, from `python -m benchmarks.host_time`.
_LORA_LAYER_SECONDS = {2: 0.0033, 3: 0.0063}
_FULL_LAYER_SECONDS = {2: 0.003, 3: 0.015}
_RECOMPUTING_SECONDS = 0.003


@dataclass(frozen=True)
class MicroBatchTime:
    gpu_seconds: float
    host_seconds: float

    @property
    def seconds(self) -> float:
        """The host launches the next kernels while the GPU works, so the slower sets the pace."""
        return max(self.gpu_seconds, self.host_seconds)


def micro_batch_time(shape: Shape, settings: TrainSettings, length: int) -> MicroBatchTime:
    """As if each sequence were one document, which is the most that attention can cost."""
    tokens = settings.micro_batch_size * length
    pairs = tokens * length / 2
    flops = shape.flops(tokens, pairs, settings.rank, settings.activation_checkpointing)
    layer_seconds = _LORA_LAYER_SECONDS if settings.rank else _FULL_LAYER_SECONDS
    recomputed = checkpointed_layers(settings.activation_checkpointing, shape.layers)
    host_seconds = shape.layers * layer_seconds[settings.zero_stage]
    host_seconds += recomputed * _RECOMPUTING_SECONDS
    return MicroBatchTime(gpu_seconds=flops / FLOPS_A_SECOND, host_seconds=host_seconds)
