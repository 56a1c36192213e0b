"""`tcrag plan`: what a run will take, and whether it fits, before anything is loaded."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from configs import Recipe
from data_prep.corpus.stage import CORPUS
from pretrain.planning.memory import GIB, Memory, checkpoint_bytes, memory_of
from pretrain.planning.shapes import Shape
from pretrain.planning.sizing import KEPT_CHECKPOINTS
from pretrain.planning.timing import micro_batch_time
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import duration
from tcrag_core.system.hardware import free_disk_gib, host_memory_gib

_USABLE = 0.975  # an "80 GB" card leaves a process about 78 GiB
_PAPER_TOKENS = 1_400_000_000  # 5.6 GB at four bytes a token


@dataclass(frozen=True)
class Plan:
    parameters: int
    trained_parameters: int
    gpus: int  # over all nodes
    gpu_memory_gib: float
    gib_per_gpu: float
    state_gib: float  # of one rank; this and the next are parts of gib_per_gpu
    activations_gib: float
    host_gib: float  # of one node
    disk_gib: float
    tokens: int
    tokens_assumed: bool  # there is no corpus yet
    steps: int
    tokens_per_second_per_gpu: float | None
    hours: float | None
    fits: bool
    remedy: str | None = None
    gpu_seconds: float | None = None  # for one micro-batch, like the next
    host_seconds: float | None = None

    def lines(self) -> list[str]:
        assumed = " (the paper's corpus, since none is packed yet)" * self.tokens_assumed
        lines = [
            f"Parameters: {self.parameters:,}, and {self.trained_parameters:,} are trained",
            f"Steps: {self.steps:,}, over {self.tokens:,} tokens{assumed}",
        ]
        if self.gpus:
            lines.append(
                f"GPU memory: an estimated {self.gib_per_gpu:.1f} of {self.gpu_memory_gib:g} GiB "
                f"on each of {self.gpus} ({self.state_gib:.1f} of model state, "
                f"{self.activations_gib:.1f} of activations)"
            )
        lines.append(f"Host memory: an estimated {self.host_gib:,.1f} GiB")
        lines.append(f"Disk: up to {self.disk_gib:,.1f} GiB, beside the base model and the corpus")
        if self.hours is not None:
            lines.append(
                f"Time: an estimated {duration(3600 * self.hours)} on H100s, at "
                f"{self.tokens_per_second_per_gpu:,.0f} tokens a second each"
            )
        if self.gpu_seconds and self.host_seconds:
            slower = "GPU" if self.gpu_seconds >= self.host_seconds else "host"
            lines.append(
                f"A micro-batch: an estimated {self.gpu_seconds:.2f} s on the GPU and "
                f"{self.host_seconds:.2f} s on the host, so the {slower} sets the pace"
            )
        return lines

    def require_fit(self) -> None:
        if not self.fits:
            raise TcragError(
                f"This run needs an estimated {self.gib_per_gpu:.1f} GiB on each of {self.gpus} "
                f"GPUs, and {_USABLE * self.gpu_memory_gib:.1f} are usable. {self.remedy}"
            )


def plan_for(recipe: Recipe, shape: Shape) -> Plan:
    plan = _plan(recipe, shape)
    return plan if plan.fits else replace(plan, remedy=_remedy(recipe, shape))


def require_this_machine(plan: Plan, recipe: Recipe) -> None:
    """The run's own files count as free, since a resumed run replaces them."""
    plan.require_fit()
    if plan.host_gib > (memory := host_memory_gib()):
        change = "pretrain.offload=none" if recipe.hardware.gpus else "hardware.cpu_processes=1"
        raise TcragError(
            f"This run needs an estimated {plan.host_gib:,.1f} GiB of host memory, and this "
            f"machine has {memory:,.1f}. Try {change}, pretrain.lora_rank=8 or a smaller model."
        )
    own = sum(file.stat().st_size for file in recipe.pretrain_dir.rglob("*.safetensors")) / GIB
    if plan.disk_gib > (free := free_disk_gib(recipe.pretrain_dir) + own):
        raise TcragError(
            f"This run needs up to {plan.disk_gib:,.1f} GiB of disk, and {recipe.run_dir} has "
            f"{free:,.1f} free. Set run_dir=FOLDER to a larger disk."
        )


def _memory(recipe: Recipe, shape: Shape) -> Memory:
    settings = recipe.pretrain
    return memory_of(shape, settings, recipe.ranks(settings), recipe.data.sequence_length)


def _plan(recipe: Recipe, shape: Shape) -> Plan:
    settings, hardware, length = recipe.pretrain, recipe.hardware, recipe.data.sequence_length
    memory, gpus = _memory(recipe, shape), hardware.gpus * settings.nodes
    corpus = CORPUS.read(recipe.corpus_dir)
    held = corpus.results["tokens"] * (1 - recipe.data.validation_fraction) if corpus else None
    tokens = int(min(held or _PAPER_TOKENS, settings.max_tokens or math.inf)) * settings.epochs
    time = micro_batch_time(shape, settings, length)
    timed = gpus > 0 and settings.offload == "none"
    speed = settings.micro_batch_size * length / time.seconds if timed else None
    # The kept ones, the one being written, and the best one's weights.
    checkpoints = (KEPT_CHECKPOINTS + 1 + 1 / 3) * checkpoint_bytes(shape, settings.lora_rank)
    export = (2 if settings.precision == "bf16" else 4) * shape.parameters
    return Plan(
        parameters=shape.parameters,
        trained_parameters=sum(shape.adapters(settings.lora_rank)) or shape.parameters,
        gpus=gpus,
        gpu_memory_gib=hardware.gpu_memory_gib if gpus else 0,
        gib_per_gpu=memory.device / GIB if gpus else 0,
        state_gib=memory.state / GIB,
        activations_gib=memory.activations / GIB,
        host_gib=hardware.processes * memory.host(gpu=gpus > 0) / GIB,
        disk_gib=(checkpoints + export) / GIB,
        tokens=tokens,
        tokens_assumed=corpus is None and not settings.max_tokens,
        steps=math.ceil(tokens / length / settings.batch_size),
        tokens_per_second_per_gpu=speed,
        hours=speed and tokens / (speed * gpus) / 3600,
        fits=not gpus or memory.device <= _USABLE * hardware.gpu_memory_gib * GIB,
        gpu_seconds=time.gpu_seconds if timed else None,
        host_seconds=time.host_seconds if timed else None,
    )


def _remedy(recipe: Recipe, shape: Shape) -> str:
    remedies = []
    for ladder in _ladders(recipe):
        changes: dict[str, object] = {}
        for key, value in ladder:  # each rung adds to those before
            if getattr(recipe.pretrain, key) != value:
                changes[key] = value
            changed = recipe.model_copy(
                update={"pretrain": recipe.pretrain.model_copy(update=changes)}
            )
            if (plan := _plan(changed, shape)).fits:
                words = (f"pretrain.{k}={v}" for k, v in changes.items())
                host = f" (with {plan.host_gib:,.0f} GiB of host memory)" * ("offload" in changes)
                remedies.append(" ".join(words) + host)
                break
    if not remedies:
        return "No setting makes it fit: it takes larger GPUs, or a shorter data.sequence_length."
    return f"It fits with {'; or with '.join(dict.fromkeys(remedies))}."


def _ladders(recipe: Recipe) -> Iterator[list[tuple[str, object]]]:
    """Ways to save memory. They all begin with those that cost only a little speed."""
    cheap: list[tuple[str, object]] = [
        ("precision", "bf16"),
        ("micro_batch_size", 1),
        ("zero_stage", 3),
        ("activation_checkpointing", 1),
    ]
    yield [*cheap, ("offload", "optimizer"), ("offload", "all")]
    if not recipe.pretrain.lora_rank:
        yield [*cheap, ("lora_rank", 64)]
    yield [*cheap, *(("nodes", recipe.pretrain.nodes << n) for n in range(1, 6))]
