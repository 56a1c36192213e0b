"""Estimate each contestant's memory, and cut a job down until both fit the GPU."""

from bisect import bisect_left
from dataclasses import replace

from benchmarks.gpu.workload import Job
from pretrain.planning.memory import GIB, Memory, memory_of
from pretrain.planning.shapes import Shape, config_of, shape_of

_ROOM = 0.8  # the share of free memory for tensors; the rest is for CUDA and the estimates' errors


def planned(job: Job) -> Memory:
    """Ours, as `tcrag plan` estimates it."""
    [row] = job.rows(1)  # all are equally long
    return memory_of(shape_of(job.config), job.settings, 1, len(row["input_ids"]))


def stock_bytes(job: Job) -> int:
    """An estimate of the stock Trainer's tensors at their peak, under bf16 autocast."""
    shape = shape_of(job.config)
    adapters = sum(shape.adapters(job.settings.rank))
    trained = adapters or shape.parameters
    frozen = shape.parameters if adapters else 0
    # A trained weight has four fp32 numbers (itself, a gradient, two moments) and a bf16 copy.
    state = 2 * frozen + 18 * trained

    length = job.recipe.data.sequence_length
    if job.distils:
        longest = job.questions(1)[0][-1]
        length = len(longest["prompt"]) + len(longest["ids"])
    tokens = job.stock_micro_batch * length
    layer = _stock_layer_bytes(job, shape, length)
    # A recomputed layer keeps its input alone. The last norm keeps two fp32 copies of its own.
    kept = (job.layers - job.recomputed) * layer + (4 * job.recomputed + 8) * shape.hidden

    # Cross-entropy holds three fp32 copies of the logits; distillation one, and one in bf16.
    logits = (6 if job.distils else 12) * tokens * shape.vocabulary
    # Then the output layer's gradient is made in bf16 and cast to fp32, and last the embedding's.
    head_gradient = 0 if adapters else 4 * shape.vocabulary * shape.hidden
    return state + tokens * kept + max(logits, head_gradient)


def _stock_layer_bytes(job: Job, shape: Shape, length: int) -> int:
    """What a layer keeps of one token for the backward pass."""
    # Each of two norms keeps its input in fp32, and its output too if its weight is trained.
    norms = (8 if job.settings.rank else 16) * shape.hidden
    # Autocast makes a bf16 copy of that output for each of q, k, v, gate and up.
    copies = 10 * shape.hidden
    if job.settings.rank:
        copies += 2 * shape.query_width  # peft copies attention's output too
    mlp = 8 * shape.intermediate  # the gate, its activation, up and their product
    if job.distils:
        attention = 4 * shape.query_width + 4 * shape.key_width
    else:
        # Packed rows need a mask, and under a mask the key heads are repeated.
        attention = 8 * shape.query_width + 2 * length
    return norms + copies + mlp + attention


def fits(job: Job, free_gib: float) -> bool:
    return max(planned(job).tensors, stock_bytes(job)) <= _ROOM * free_gib * GIB


def largest(name: str, free_gib: float | None) -> Job:
    """The most layers that fit, and then the stock Trainer's largest micro-batch.

    Where nothing fits this is the smallest job. With no GPU it is a tiny one.
    """
    if free_gib is None:
        tiny = Job(name, 2, gpu=False)
        return replace(tiny, stock_micro_batch=_stock_micro_batches(tiny)[0])
    smallest = Job(name, 1, gpu=True)
    depths = range(1, config_of(smallest.model_name).num_hidden_layers + 1)

    def is_too_deep(layers: int) -> bool:
        return not fits(replace(smallest, layers=layers), free_gib)

    layers = bisect_left(depths, True, key=is_too_deep)  # the count of the depths that fit
    if not layers:
        return smallest
    jobs = [Job(name, layers, True, size) for size in _stock_micro_batches(smallest)]
    return next(job for job in jobs if fits(job, free_gib))


def _stock_micro_batches(job: Job) -> list[int]:
    """From the largest. One that divides a prompt's samples needs no padding."""
    if not job.distils:
        return [1]
    samples = job.recipe.draft.samples
    return [size for size in range(samples, 0, -1) if samples % size == 0]
