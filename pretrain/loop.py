"""The training loop. Pretraining and distillation differ only in their objective."""

import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from accelerate import Accelerator
from datasets import Dataset
from torch import Tensor, nn

from configs.schema import TrainSettings
from pretrain import checkpoints
from pretrain.batches import IGNORED, Batch, collate, step_rows
from pretrain.metrics import MetricsLog
from pretrain.runs import read_metrics
from tcrag_core.errors import TcragError

# Sums over a batch's labelled tokens. "loss" is trained on, and all are reported when held out.
Objective = Callable[[nn.Module, Batch], dict[str, Tensor]]


def learning_rate(settings: TrainSettings, step: int, steps: int) -> float:
    """Linear warm-up, then a cosine down to a tenth. Steps count from 1."""
    warmup = math.ceil(settings.warmup_fraction * steps)
    if step <= warmup:
        return settings.learning_rate * step / warmup
    progress = (step - warmup) / (steps - warmup)
    return settings.learning_rate * (0.55 + 0.45 * math.cos(math.pi * progress))


def train(
    accelerator: Accelerator,
    model: nn.Module,
    objective: Objective,
    data: tuple[Dataset, Dataset],
    settings: TrainSettings,
    folder: Path,
) -> None:
    """Train on data[0] and validate on data[1], from the last checkpoint in `folder` if any."""
    engine, optimizer = accelerator.prepare(model, _optimizer(model, settings))
    schedule = step_rows(len(data[0]), settings.batch_size, settings.epochs, settings.seed)
    steps, resumed = len(schedule), checkpoints.resume(engine, folder)
    log = None
    tokens = 0  # counted for the log, so right on the main process only
    if accelerator.is_main_process:
        log = MetricsLog(folder, settings.model_dump(), resumed)
        tokens = max((record["tokens"] for record in read_metrics(folder)), default=0)

    def report(step: int, figures: dict[str, float]) -> None:
        if not all(map(math.isfinite, figures.values())):
            raise TcragError(f"Step {step} gave {figures}. Lower the learning rate.")
        if log:
            log.write({"step": step, "steps": steps, "tokens": tokens, **figures})

    def validate(step: int) -> None:
        report(step, _validate(accelerator, engine, objective, data[1], settings))

    if not resumed:
        validate(0)
    started = time.monotonic()
    for step in range(resumed + 1, steps + 1):
        step_started, rate = time.monotonic(), learning_rate(settings, step, steps)
        for group in optimizer.param_groups:
            group["lr"] = rate
        rows = schedule[step - 1].tolist()
        batches = _own_batches(accelerator, data[0], rows, settings.batch_size, settings)
        loss, count = _step(accelerator, engine, objective, batches)
        tokens += count
        now = time.monotonic()
        figures = {
            "loss": loss,
            "learning_rate": rate,
            "gradient_norm": float(engine.get_global_grad_norm()),
            "tokens_per_second": count / (now - step_started),
            "seconds_left": (now - started) / (step - resumed) * (steps - step),
        }
        report(step, figures)
        if step == steps or step % settings.checkpoint_steps == 0:
            validate(step)
            if step < steps:
                checkpoints.save(accelerator, engine, folder, step)
    if log:
        log.close()


def _optimizer(model: nn.Module, settings: TrainSettings) -> torch.optim.Optimizer:
    decayed: list[Tensor] = []
    plain: list[Tensor] = []
    for parameter in model.parameters():
        if parameter.requires_grad:
            shape = getattr(parameter, "ds_shape", parameter.shape)  # ZeRO-3 has emptied it
            (decayed if len(shape) > 1 else plain).append(parameter)
    groups = [(decayed, settings.weight_decay), (plain, 0.0)]
    return torch.optim.AdamW(
        [{"params": params, "weight_decay": decay} for params, decay in groups if params],
        lr=settings.learning_rate,
        betas=(0.9, 0.95),
        fused=True,
    )


def _own_batches(
    accelerator: Accelerator,
    dataset: Dataset,
    rows: Sequence[int],
    slots: int,
    settings: TrainSettings,
) -> list[Batch]:
    """This rank's share of `rows`. All ranks get as many batches, since ZeRO runs in lockstep."""
    size = settings.micro_batch_size
    starts = range(accelerator.process_index * size, slots, accelerator.num_processes * size)
    batches = (collate(dataset, rows[start : start + size]) for start in starts)
    return [{k: v.to(accelerator.device) for k, v in batch.items()} for batch in batches]


def _total(accelerator: Accelerator, values: Sequence[Tensor]) -> float:
    """The sum over these values and over all ranks."""
    total = torch.stack([value.detach().double() for value in values]).sum()
    return float(accelerator.reduce(total, "sum"))


def _labelled(batch: Batch) -> Tensor:
    return (batch["labels"] != IGNORED).sum()


def _step(
    accelerator: Accelerator, engine: nn.Module, objective: Objective, batches: list[Batch]
) -> tuple[float, int]:
    """One optimizer step. Returns the mean loss, and the count of tokens that it is a mean of."""
    count = int(_total(accelerator, [_labelled(batch) for batch in batches]))
    # DeepSpeed averages over ranks and micro-batches. Undo both, so that all tokens weigh alike.
    scale = accelerator.num_processes * len(batches) / max(count, 1)
    engine.train()
    losses = []
    for batch in batches:
        accelerator.sync_gradients = batch is batches[-1]  # then backward also steps
        loss = objective(engine, batch)["loss"]
        accelerator.backward(loss * scale)
        losses.append(loss.detach())
    return _total(accelerator, losses) / max(count, 1), count


@torch.no_grad()
def _validate(
    accelerator: Accelerator,
    engine: nn.Module,
    objective: Objective,
    dataset: Dataset,
    settings: TrainSettings,
) -> dict[str, float]:
    engine.eval()
    at_once = accelerator.num_processes * settings.micro_batch_size
    sums = []
    for start in range(0, len(dataset), at_once):
        rows = range(start, min(start + at_once, len(dataset)))
        [batch] = _own_batches(accelerator, dataset, rows, at_once, settings)
        sums.append({"tokens": _labelled(batch), **objective(engine, batch)})
    totals = {name: _total(accelerator, [each[name] for each in sums]) for name in sums[0]}
    count = int(totals.pop("tokens"))
    means = {f"validation_{name}": total / max(count, 1) for name, total in totals.items()}
    return {"validation_tokens": count, **means}
