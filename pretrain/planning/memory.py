"""The bytes that a training run takes. The model's state is exact, and the rest an estimate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from configs.schema import TrainSettings
from pretrain.planning import sizing
from pretrain.planning.shapes import Shape

GIB = 1 << 30
_RUNTIME = 2.5 * GIB  # The CUDA context, NCCL's buffers and the allocator's waste take this.
_PROCESS = 2 * GIB  # Python, torch and the data of one process take this on the host.
_FP32 = 4
_MASTER_AND_MOMENTS = 3 * _FP32  # Each trained parameter has a master copy and Adam's two moments.


@dataclass(frozen=True)
class Memory:
    """Of one rank."""

    state: int  # This is the weights, gradients and optimizer that stay on the device.
    offloaded: int
    activations: int
    working: int  # This is the buckets, and the larger of a pass and the optimizer's step.

    @property
    def tensors(self) -> int:
        return self.state + self.activations + self.working

    @property
    def device(self) -> float:
        return self.tensors + _RUNTIME

    def host(self, *, gpu: bool) -> float:
        return _PROCESS + self.offloaded + (0 if gpu else self.tensors)


def memory_of(shape: Shape, settings: TrainSettings, ranks: int, length: int) -> Memory:
    size = 2 if settings.precision == "bf16" else 4  # This is the bytes of one number.
    adapters = shape.adapters(settings.rank)
    every_tensor = [*shape.tensors, *adapters]
    own_trained = _one_share(adapters or shape.tensors, ranks)

    # 1. ZeRO-3 shards the weights, and also keeps the small ones whole.
    weights = size * sum(every_tensor)
    resident = 0
    if settings.zero_stage == 3:
        weights = size * _one_share(every_tensor, ranks)
        resident = size * sum(count for count in every_tensor if count <= settings.resident_size)

    # 2. Both stages shard the gradients and the optimizer.
    optimizer = (sizing.gradient_bytes(settings) + _optimizer_bytes(settings)) * own_trained

    # 3. Offloading moves those to the host, where each gradient gets a copy in fp32.
    offloaded = 0
    if settings.offload != "none":
        offloaded = optimizer + _FP32 * own_trained
        optimizer = 0
    if settings.offload == "all":
        offloaded += weights
        weights = 0

    # 4. A pass, or the optimizer's step, needs more for a while.
    tokens = settings.micro_batch_size * length
    activations = size * _activations(shape, settings, tokens)
    in_a_pass = size * _pass_numbers(shape, settings, tokens)
    in_a_step = _step_bytes(shape, settings, own_trained) - activations  # Those are freed by then.
    buckets = size * 2 * min(sizing.REDUCE_BUCKET, shape.parameters)
    return Memory(
        state=weights + optimizer,
        offloaded=offloaded,
        activations=activations,
        working=resident + buckets + max(in_a_pass, in_a_step),
    )


def checkpoint_bytes(shape: Shape, rank: int) -> int:
    return _MASTER_AND_MOMENTS * (sum(shape.adapters(rank)) or shape.parameters)


def _one_share(tensors: Sequence[int], ranks: int) -> int:
    return sum(math.ceil(count / ranks) for count in tensors)


def _optimizer_bytes(settings: TrainSettings) -> int:
    """For each trained parameter. In fp32, ZeRO-3's own shard serves as the master copy."""
    in_place = settings.zero_stage == 3 and settings.offload == "none"
    if settings.precision == "fp32" and in_place:
        return _MASTER_AND_MOMENTS - _FP32
    return _MASTER_AND_MOMENTS


def _activations(shape: Shape, settings: TrainSettings, tokens: int) -> int:
    """The numbers that wait for the backward pass."""
    norms = 4 * shape.hidden  # Each norm keeps its input and its output.
    attention = 2 * (shape.query_width + shape.key_width)  # These are q, k, v and the output.
    mlp = 3 * shape.intermediate  # These are the gate, the up projection and their product.
    recomputed = sizing.checkpointed_layers(settings.activation_checkpointing, shape.layers)
    # One more layer's worth is for the gradients that flow through the one at work.
    whole_layers = max(shape.layers - recomputed, 1) + 1
    return tokens * (recomputed * shape.hidden + whole_layers * (norms + attention + mlp))


def _pass_numbers(shape: Shape, settings: TrainSettings, tokens: int) -> int:
    """The numbers that a pass holds at its peak, which is at the output layer."""
    head = shape.vocabulary * shape.hidden
    numbers = 3 * min(sizing.LOGIT_ROWS, tokens) * shape.vocabulary
    if settings.zero_stage == 3:  # The head is gathered, and the next weights are on their way.
        numbers += min(head + sizing.PREFETCH, shape.parameters)
    if not settings.rank:  # The head's gradient has a copy while it is reduced.
        numbers += 2 * head
    return numbers


def _step_bytes(shape: Shape, settings: TrainSettings, own_trained: int) -> int:
    """The fp32 gradients of the parameters that the optimizer steps together."""
    if settings.offload != "none":
        return 0
    if settings.zero_stage == 2:
        return _FP32 * own_trained
    head = shape.vocabulary * shape.hidden
    return _FP32 * min(own_trained, sizing.SUB_GROUP + head)
