"""`tcrag plan`: what a run will take, and whether it fits, before anything is loaded."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

from configs import Recipe
from data_prep.corpus.stage import CORPUS
from pretrain.planning.memory import GIB, checkpoint_bytes, memory_of
from pretrain.planning.shapes import Shape
from pretrain.planning.sizing import KEPT_CHECKPOINTS, USABLE_GPU_SHARE
from pretrain.planning.timing import micro_batch_time
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import duration
from tcrag_core.storage.manifest import Manifest
from tcrag_core.system.hardware import free_disk_gib, host_memory_gib

_PAPER_TOKENS = 1_400_000_000  # 5.6 GB at four bytes a token
_Ladder = list[tuple[str, object]]  # settings that save memory, to be added one after another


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
        steps = f"Steps: {self.steps:,}, over {self.tokens:,} tokens"
        if self.tokens_assumed:
            steps += " (the paper's corpus and any replay, since none is packed yet)"
        lines = [
            f"Parameters: {self.parameters:,}, and {self.trained_parameters:,} are trained",
            steps,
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
            usable_gib = USABLE_GPU_SHARE * self.gpu_memory_gib
            raise TcragError(
                f"This run needs an estimated {self.gib_per_gpu:.1f} GiB on each of {self.gpus} "
                f"GPUs, and {usable_gib:.1f} are usable. {self.remedy}"
            )


def plan_for(recipe: Recipe, shape: Shape) -> Plan:
    plan = _plan(recipe, shape)
    return plan if plan.fits else replace(plan, remedy=_remedy(recipe, shape))


def with_pretrain_settings(recipe: Recipe, changes: Mapping[str, object]) -> Recipe:
    settings = recipe.pretrain.model_copy(update=changes)
    return recipe.model_copy(update={"pretrain": settings})


def require_this_machine(plan: Plan, recipe: Recipe) -> None:
    """Refuse a run that needs more GPU memory, host memory or disk than there is."""
    plan.require_fit()
    memory_gib = host_memory_gib()
    if plan.host_gib > memory_gib:
        change = "pretrain.offload=none" if recipe.hardware.gpus else "hardware.cpu_processes=1"
        raise TcragError(
            f"This run needs an estimated {plan.host_gib:,.1f} GiB of host memory, and this "
            f"machine has {memory_gib:,.1f}. Try {change}, pretrain.lora_rank=8 or a smaller model."
        )
    # The run's own files count as free, since a resumed run replaces them.
    own_bytes = sum(file.stat().st_size for file in recipe.pretrain_dir.rglob("*.safetensors"))
    free_gib = free_disk_gib(recipe.pretrain_dir) + own_bytes / GIB
    if plan.disk_gib > free_gib:
        raise TcragError(
            f"This run needs up to {plan.disk_gib:,.1f} GiB of disk, and {recipe.run_dir} has "
            f"{free_gib:,.1f} free. Set run_dir=FOLDER to a larger disk."
        )


def _plan(recipe: Recipe, shape: Shape) -> Plan:
    settings = recipe.pretrain
    hardware = recipe.hardware
    length = recipe.data.sequence_length
    gpus = hardware.gpus * settings.nodes
    memory = memory_of(shape, settings, recipe.ranks(settings), length)
    usable_bytes = USABLE_GPU_SHARE * hardware.gpu_memory_gib * GIB
    corpus = CORPUS.read(recipe.corpus_dir)
    tokens = _tokens_per_epoch(recipe, corpus) * settings.epochs

    # There is no estimate of the time for a CPU, or for a run that offloads.
    timed = gpus > 0 and settings.offload == "none"
    time = micro_batch_time(shape, settings, length)
    speed = settings.micro_batch_size * length / time.seconds if timed else None
    hours = tokens / (speed * gpus) / 3600 if speed else None
    return Plan(
        parameters=shape.parameters,
        trained_parameters=sum(shape.adapters(settings.lora_rank)) or shape.parameters,
        gpus=gpus,
        gpu_memory_gib=hardware.gpu_memory_gib if gpus else 0,
        gib_per_gpu=memory.device / GIB if gpus else 0,
        state_gib=memory.state / GIB,
        activations_gib=memory.activations / GIB,
        host_gib=hardware.processes * memory.host(gpu=gpus > 0) / GIB,
        disk_gib=_disk_bytes(recipe, shape) / GIB,
        tokens=tokens,
        tokens_assumed=corpus is None and not settings.max_tokens,
        steps=math.ceil(tokens / length / settings.batch_size),
        tokens_per_second_per_gpu=speed,
        hours=hours,
        fits=not gpus or memory.device <= usable_bytes,
        gpu_seconds=time.gpu_seconds if timed else None,
        host_seconds=time.host_seconds if timed else None,
    )


def _tokens_per_epoch(recipe: Recipe, corpus: Manifest | None) -> int:
    available: float = corpus.results["train_tokens"] if corpus else _PAPER_TOKENS
    # Unless the user brings chats, the base model's replay comes on top of the corpus.
    if not any(source.kind == "chat" for source in recipe.data.sources.values()):
        available /= 1 - recipe.pretrain.replay.share
    limit = recipe.pretrain.max_tokens or math.inf
    return int(min(available, limit))


def _disk_bytes(recipe: Recipe, shape: Shape) -> float:
    settings = recipe.pretrain
    # Beside the kept checkpoints lie one that is being written, and the best one's weights.
    checkpoints = (KEPT_CHECKPOINTS + 1 + 1 / 3) * checkpoint_bytes(shape, settings.lora_rank)
    bytes_per_weight = 2 if settings.precision == "bf16" else 4
    export = bytes_per_weight * shape.parameters
    return checkpoints + export


def _remedy(recipe: Recipe, shape: Shape) -> str:
    remedies = []
    for ladder in _ladders(recipe):
        remedy = _climb_until_it_fits(ladder, recipe, shape)
        if remedy is not None and remedy not in remedies:
            remedies.append(remedy)
    if not remedies:
        return "No setting makes it fit: it takes larger GPUs, or a shorter data.sequence_length."
    return f"It fits with {'; or with '.join(remedies)}."


def _climb_until_it_fits(ladder: _Ladder, recipe: Recipe, shape: Shape) -> str | None:
    """The settings that the run needs in order to fit, as the user would type them."""
    changes: dict[str, object] = {}
    for key, value in ladder:
        if getattr(recipe.pretrain, key) != value:
            changes[key] = value
        plan = _plan(with_pretrain_settings(recipe, changes), shape)
        if plan.fits:
            remedy = " ".join(f"pretrain.{name}={setting}" for name, setting in changes.items())
            if "offload" in changes:
                remedy += f" (with {plan.host_gib:,.0f} GiB of host memory)"
            return remedy
    return None


def _ladders(recipe: Recipe) -> list[_Ladder]:
    """Ways to save memory. They all begin with the settings that cost only a little speed."""
    cheap: _Ladder = [
        ("precision", "bf16"),
        ("micro_batch_size", 1),
        ("zero_stage", 3),
        ("activation_checkpointing", 1),
    ]
    ladders = [[*cheap, ("offload", "optimizer"), ("offload", "all")]]
    if not recipe.pretrain.lora_rank:
        ladders.append([*cheap, ("lora_rank", 64)])
    more_nodes = [("nodes", recipe.pretrain.nodes * factor) for factor in (2, 4, 8, 16, 32)]
    ladders.append([*cheap, *more_nodes])
    return ladders
