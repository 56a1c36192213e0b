"""The bytes that a training run takes. The model's state is exact, and the rest an estimate."""

import math
from dataclasses import dataclass

from configs.schema import TrainSettings
from pretrain.planning import sizing
from pretrain.planning.shapes import Shape

GIB = 1 << 30
_RUNTIME = 2.5 * GIB  # the CUDA context, NCCL's buffers and the allocator's waste
_PROCESS = 2 * GIB  # Python, torch and the data of one process, on the host
_MASTER_AND_MOMENTS = 12  # three fp32 numbers for each trained parameter


@dataclass(frozen=True)
class Memory:
    """Of one rank."""

    state: int  # weights, gradients and the optimizer, as far as they stay on the device
    offloaded: int
    activations: int
    working: int  # buckets, and the rest of a pass or of the optimizer's step, whichever is larger

    @property
    def tensors(self) -> int:
        return self.state + self.activations + self.working

    @property
    def device(self) -> float:
        return self.tensors + _RUNTIME

    def host(self, *, gpu: bool) -> float:
        return _PROCESS + self.offloaded + (0 if gpu else self.tensors)


def memory_of(shape: Shape, settings: TrainSettings, ranks: int, length: int) -> Memory:
    size = 2 if settings.precision == "bf16" else 4
    adapters = shape.adapters(settings.rank)
    every, trained = [*shape.tensors, *adapters], adapters or shape.tensors

    def share(tensors: list[int] | tuple[int, ...]) -> int:
        return sum(math.ceil(count / ranks) for count in tensors)

    sharded = settings.zero_stage == 3
    weights = size * (share(every) if sharded else sum(every))
    resident = size * sum(n for n in every if n <= settings.resident_size) if sharded else 0
    optimizer = (sizing.gradient_bytes(settings) + _MASTER_AND_MOMENTS) * share(trained)
    offloaded = 0
    if settings.offload != "none":
        offloaded, optimizer = optimizer + 4 * share(trained), 0  # with an fp32 gradient
    if settings.offload == "all":
        offloaded, weights = offloaded + weights, 0
    activations = size * _activations(shape, settings, settings.micro_batch_size * length)
    working = resident + _working(shape, settings, size, share(trained), length, activations)
    return Memory(weights + optimizer, offloaded, activations, working)


def checkpoint_bytes(shape: Shape, rank: int) -> int:
    return _MASTER_AND_MOMENTS * (sum(shape.adapters(rank)) or shape.parameters)


def _activations(shape: Shape, settings: TrainSettings, tokens: int) -> int:
    """The numbers that wait for the backward pass."""
    # Each norm's input and output; q, k, v and attention's output; the MLP's gate, up and product.
    layer = 4 * shape.hidden + 2 * (shape.query_width + shape.key_width) + 3 * shape.intermediate
    again = sizing.checkpointed_layers(settings.activation_checkpointing, shape.layers)
    # One more layer's worth is for the gradients that flow through the one at work.
    return tokens * (again * shape.hidden + (max(shape.layers - again, 1) + 1) * layer)


def _working(
    shape: Shape, settings: TrainSettings, size: int, own: int, length: int, activations: int
) -> int:
    head = shape.vocabulary * shape.hidden
    gathered = min(head + sizing.PREFETCH, shape.parameters) * (settings.zero_stage == 3)
    bucket = min(2 * sizing.REDUCE_BUCKET, 2 * shape.parameters)
    logits = 3 * min(sizing.LOGIT_ROWS, settings.micro_batch_size * length) * shape.vocabulary
    head_gradient = 0 if settings.rank else 2 * head  # itself, and its copy being reduced
    stepped = own if settings.zero_stage == 2 else min(own, sizing.SUB_GROUP + head)
    step = 4 * stepped * (settings.offload == "none")
    # The activations are freed before the optimizer's step.
    return size * bucket + max(size * (gathered + logits + head_gradient), step - activations)
