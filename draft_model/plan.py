"""What distillation will take. Every figure is an estimate, and none has been timed on a GPU."""

from dataclasses import dataclass, replace
from pathlib import Path

from configs import Recipe
from inference.concurrency import questions_within, stated_concurrency
from inference.hosting import teacher_deployment
from pretrain.planning.memory import GIB, checkpoint_bytes, memory_of
from pretrain.planning.shapes import Shape, config_of, shape_of
from pretrain.planning.sizing import KEPT_CHECKPOINTS, USABLE_GPU_SHARE
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import duration

# A question is assumed to have the model write three times, and to search as often. Each prompt
# extends the one before, so only the longest is computed: the instructions and nine passages.
_REPLIES = 3
_REPLY_TOKENS = 120
_PROMPT_TOKENS = 2500
# What an H100 is assumed to sustain, of its peak of 989 TFLOP/s. Reading a prompt is a large
# matrix product. Writing waits for memory, the other GPUs and the sampler: at 65 TFLOP/s, a 32B
# model writes 1,000 tokens a second for each GPU. A small model trains at a quarter of the peak.
_READING_FLOPS = 400e12
_WRITING_FLOPS = 65e12
_TRAINING_FLOPS = 250e12
# The default reranker reads 25 passages of 200 tokens with 300M parameters: 3 TFLOP, at about
# 30 TFLOP/s in fp32. In the agent's process it takes one search at a time.
_SEARCH_SECONDS = 0.1


@dataclass(frozen=True)
class DraftPlan:
    model: str
    parameters: int
    questions: int
    questions_assumed: bool  # draft.traces names them, and they have not been counted
    written_tokens: int
    trained_tokens: int
    concurrency: int | None  # this and the hours are None without GPUs
    generation_hours: float | None
    training_hours: float | None
    gpu_memory_gib: float
    gib_per_gpu: float  # in training
    disk_gib: float
    fits: bool

    def lines(self) -> list[str]:
        questions = f"{self.questions:,} questions"
        if self.questions_assumed:
            questions += " (assumed, since the traces are not counted)"
        lines = [
            f"Distillation: {self.model}, of {self.parameters:,} parameters, on {questions}",
            f"Tokens: an estimated {self.written_tokens:,} to write, and "
            f"{self.trained_tokens:,} to train on",
        ]
        if self.generation_hours is not None and self.training_hours is not None:
            lines.append(
                f"GPU memory: an estimated {self.gib_per_gpu:.1f} of {self.gpu_memory_gib:g} GiB "
                "on each, in training"
            )
            lines.append(
                f"Time: an estimated {duration(3600 * self.generation_hours)} to generate, "
                f"{self.concurrency:,} questions at a time, and "
                f"{duration(3600 * self.training_hours)} to train, on H100s"
            )
        lines.append(f"Disk: an estimated {self.disk_gib:,.1f} GiB")
        return lines

    def require_fit(self) -> None:
        if not self.fits:
            raise TcragError(
                f"Training {self.model} needs an estimated {self.gib_per_gpu:.1f} GiB on each GPU, "
                f"and {USABLE_GPU_SHARE * self.gpu_memory_gib:.1f} are usable. Try "
                "draft.activation_checkpointing=1 draft.zero_stage=3 draft.micro_batch_size=1, "
                "or a smaller draft.model."
            )


def draft_plan_for(recipe: Recipe, target: Shape) -> DraftPlan:
    settings = recipe.draft
    hardware = recipe.hardware
    draft = shape_of(config_of(settings.model, vocab_size=target.vocabulary))
    rounds = 2 if settings.on_policy else 1
    written = settings.questions * settings.samples * _reply_tokens(recipe)
    # A question's prompts and samples form one tree, in which each token stands once.
    tree_tokens = settings.questions * _PROMPT_TOKENS + written
    epoch_tokens = min(tree_tokens, settings.max_tokens or tree_tokens)
    trained = rounds * settings.epochs * epoch_tokens
    # A prompt stays in one row with its samples, even where that is longer than row_tokens.
    samples_tokens = settings.samples * recipe.agent.max_action_tokens
    row_tokens = max(settings.row_tokens, _PROMPT_TOKENS + samples_tokens)
    gib = memory_of(draft, settings, recipe.ranks(settings), row_tokens).device / GIB
    plan = DraftPlan(
        model=settings.model,
        parameters=draft.parameters,
        questions=settings.questions,
        questions_assumed=bool(settings.traces),
        written_tokens=rounds * written,
        trained_tokens=trained,
        concurrency=None,
        generation_hours=None,
        training_hours=None,
        gpu_memory_gib=0,
        gib_per_gpu=0,
        disk_gib=rounds * _disk_bytes(recipe, draft, written) / GIB,
        fits=True,
    )
    if not hardware.gpus:
        return plan
    token_flops = draft.flops(
        tokens=1, pairs=row_tokens / 2, rank=0, recomputed=settings.activation_checkpointing
    )
    return replace(
        plan,
        concurrency=_concurrency(recipe),
        generation_hours=_generation_seconds(recipe, target, draft) / 3600,
        training_hours=trained * token_flops / (hardware.gpus * _TRAINING_FLOPS) / 3600,
        gpu_memory_gib=hardware.gpu_memory_gib,
        gib_per_gpu=gib,
        fits=gib <= USABLE_GPU_SHARE * hardware.gpu_memory_gib,
    )


def _reply_tokens(recipe: Recipe) -> int:
    """The tokens of all of a question's replies, with one sample of each."""
    return _REPLIES * min(_REPLY_TOKENS, recipe.agent.max_action_tokens)


def _concurrency(recipe: Recipe) -> int:
    stated = stated_concurrency(recipe)
    if stated:
        return stated
    teacher = teacher_deployment(recipe, Path(recipe.model))
    planned = replace(teacher, planned=(recipe.model,), gpu_gib=recipe.hardware.gpu_memory_gib)
    return questions_within(planned.estimated_capacity(), recipe.draft.samples)


def _generation_seconds(recipe: Recipe, target: Shape, draft: Shape) -> float:
    """This assumes a server that is kept full, and leaves out the time that it takes to start."""
    settings = recipe.draft
    knowledge = recipe.knowledge

    def seconds(model: Shape, read: int, written: int) -> float:
        """A token costs two operations for each parameter."""
        one_gpu = 2 * model.parameters * (read / _READING_FLOPS + written / _WRITING_FLOPS)
        return one_gpu / recipe.hardware.gpus

    replies = _reply_tokens(recipe)
    samples = settings.samples * replies
    # 1. The agent answers the question. The server or the reranker sets the pace.
    answering = 0.0
    if not settings.traces:
        answering = seconds(target, read=_PROMPT_TOKENS, written=replies)
        if knowledge.reranker and not knowledge.reranker_url:
            answering = max(answering, _REPLIES * _SEARCH_SECONDS)
    # 2. The target continues its prompts.
    continuing = seconds(target, read=_PROMPT_TOKENS, written=samples)
    # 3. On policy the draft does so too, and the target scores each sample with no prefix cache.
    if settings.on_policy:
        scored = settings.samples * _REPLIES * _PROMPT_TOKENS + samples
        drafting = seconds(draft, read=_PROMPT_TOKENS, written=samples)
        scoring = seconds(target, read=scored, written=0)
        continuing += drafting + scoring
    return settings.questions * (answering + continuing)


def _disk_bytes(recipe: Recipe, draft: Shape, written: int) -> float:
    """What one round stores, if nothing is compressed."""
    settings = recipe.draft
    # A written token has top_k ids and log-probabilities of four bytes, in a shard and in a row.
    distributions = 2 * written * settings.top_k * 8
    # A prompt is stored with each of its samples, and once more as text.
    prompts = settings.questions * _REPLIES * _PROMPT_TOKENS * (4 * settings.samples + 7)
    # Beside the kept checkpoints lies one that is being written.
    checkpoints = (KEPT_CHECKPOINTS + 1) * checkpoint_bytes(draft, 0)
    # The stock draft is stored in fp32, and its download and the export in half precision.
    models = (4 + 2 + 2) * draft.parameters
    return distributions + prompts + checkpoints + models
