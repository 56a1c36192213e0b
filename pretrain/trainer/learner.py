"""A model under DeepSpeed: one optimizer step, or one pass over held-out rows, on all ranks."""

import gc
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from accelerate import Accelerator
from deepspeed.utils import nvtx
from torch import Tensor, nn
from transformers import PreTrainedModel

from configs.schema import TrainSettings
from pretrain.planning.shapes import measure
from pretrain.planning.sizing import checkpointed_layers
from pretrain.trainer.batches import Batch, TokenRow, collate
from pretrain.trainer.network.attention import has_flash_attention
from pretrain.trainer.network.losses import Objective
from pretrain.trainer.network.model import (
    Network,
    build_network,
    has_fused_kernels,
    losses,
    whole_shape,
)


@dataclass(frozen=True)
class Tally:
    """Sums over all ranks."""

    losses: list[float]  # for each source
    predictions: list[int]  # for each source
    tokens: int  # all that went through the model
    pairs: float  # of a query and a key, in attention

    def mean(self, sources: Sequence[int] | None = None) -> float:
        """The loss of an average prediction, in these sources or in all."""
        chosen = range(len(self.losses)) if sources is None else sources
        count = sum(self.predictions[source] for source in chosen)
        return sum(self.losses[source] for source in chosen) / max(count, 1)


class Learner:
    def __init__(
        self,
        accelerator: Accelerator,
        model: PreTrainedModel,
        objective: Objective,
        settings: TrainSettings,
        sources: Sequence[str] = ("all",),
    ) -> None:
        self.accelerator = accelerator
        self.settings = settings
        self.sources = sources
        self.shape = measure(model)
        device = accelerator.device
        self.network = build_network(model, settings, fused=has_fused_kernels(device))
        self._objective = self.network.fastest(objective)
        self.trained = self.network.trained()
        self.adam = _adamw(list(self.trained.values()), settings)
        self.engine, _ = accelerator.prepare(self.network, self.adam)
        _spare_the_host(self.network)
        layers = self.shape.layers
        recomputed = checkpointed_layers(settings.activation_checkpointing, layers)
        # Each optimisation, and whether it is active. The launcher shows this to the user.
        self.tuning = {
            "bf16": settings.precision == "bf16",
            f"ZeRO-{settings.zero_stage}": True,
            "overlapped communication": device.type == "cuda",
            "flash attention": has_flash_attention(device, model.dtype),
            "Liger kernels": self.network.fused,
            "chunked loss": True,
            "fused AdamW": True,
            f"activation checkpointing ({recomputed} of {layers} layers)": True,
            f"offload ({settings.offload})": True,
        }

    def step(self, rows: Sequence[TokenRow], rate: float) -> tuple[Tally, float]:
        """One optimizer step on this rank's rows. Returns all ranks' sums and the gradient norm."""
        return self.learn(self.micro_batches(rows), rate)

    def micro_batches(self, rows: Sequence[TokenRow]) -> list[Batch]:
        """Collate this rank's rows for one step. They stay on the host, so any thread may do it."""
        slots = self.settings.batch_size // self.accelerator.num_processes
        return list(self._batches(rows, slots))

    def mock_step(self, largest: TokenRow) -> None:
        """A step at a rate of 0, so that memory fails now. Adam's moments must be reset after."""
        batches = [collate([largest] * self.settings.micro_batch_size)]
        self.learn(batches, rate=0.0)
        if self.accelerator.device.type == "cuda":
            # The first step has allocated the optimizer's state. A pass must fit beside that too.
            self.learn(batches, rate=0.0)

    def learn(self, batches: list[Batch], rate: float) -> tuple[Tally, float]:
        """Like `step`. The host waits for no result of ours until the last pass is under way."""
        own_predictions = sum(len(batch.labels) for batch in batches)
        predictions = self.total(torch.tensor(own_predictions))
        # DeepSpeed averages over ranks and micro-batches. Undo both, so all tokens weigh alike.
        scale = self.accelerator.num_processes * len(batches) / predictions.clamp(min=1)
        batches = [batch.to(self.accelerator.device) for batch in batches]
        for group in self.adam.param_groups:
            group["lr"] = rate
        self.engine.train()
        sums = []
        for batch in batches:
            # With this set, `backward` also takes the optimizer's step.
            self.accelerator.sync_gradients = batch is batches[-1]
            total, each = losses(self.engine, batch, self._objective)
            self.accelerator.backward(total * scale)
            sums.append(self._sums(batch, each))
        norm = float(self.engine.get_global_grad_norm())
        if norm < 0:  # DeepSpeed gives -1 for a norm that is not finite.
            norm = math.nan
        return self._tally(sums), norm

    @torch.no_grad()
    def evaluate(self, rows: Sequence[TokenRow]) -> Tally:
        """Every rank must call this with the same rows, and takes its share of them."""
        self.engine.eval()
        own_rows = [rows[index] for index in self.share(range(len(rows)))]
        slots = math.ceil(len(rows) / self.accelerator.num_processes)
        sums = []
        for on_host in self._batches(own_rows, slots):
            batch = on_host.to(self.accelerator.device)
            _, each = losses(self.engine, batch, self._objective)
            sums.append(self._sums(batch, each))
        return self._tally(sums)

    def share(self, indices: Sequence[int]) -> Sequence[int]:
        """This rank's part of `indices`."""
        return indices[self.accelerator.process_index :: self.accelerator.num_processes]

    def total(self, own: Tensor) -> Tensor:
        """The sum over all ranks."""
        total: Tensor = self.accelerator.reduce(own.to(self.accelerator.device), "sum")
        return total

    def most(self, own: Sequence[float]) -> list[float]:
        """Of each figure, the largest on any rank."""
        figures = torch.tensor([own], dtype=torch.float32, device=self.accelerator.device)
        return list(self.accelerator.gather(figures).amax(0).tolist())

    def _batches(self, rows: Sequence[TokenRow], slots: int) -> Iterator[Batch]:
        """As many batches as `slots` rows would fill, even if this rank has fewer rows.

        ZeRO runs in lockstep, so all ranks must make the same number of passes.
        """
        size = self.settings.micro_batch_size
        for start in range(0, slots, size):
            yield collate(rows[start : start + size])

    def _sums(self, batch: Batch, each: Tensor) -> Tensor:
        """[sources + 1, 2]: each source's loss and predictions, then the tokens and the pairs."""
        sums = each.new_zeros(len(self.sources) + 1, 2, dtype=torch.float64)
        loss_and_count = torch.stack([each, torch.ones_like(each)], dim=1).double()
        sums.index_add_(0, batch.sources, loss_and_count)
        if len(each):  # A filler batch predicts nothing, and its tokens do not count.
            sums[-1, 0] = batch.input_ids.numel()
            sums[-1, 1] = (batch.position_ids + 1).sum()
        return sums

    def _tally(self, sums: list[Tensor]) -> Tally:
        totals = self.total(torch.stack(sums).sum(0)).tolist()
        of_sources = totals[:-1]
        tokens, pairs = totals[-1]
        return Tally(
            losses=[loss for loss, _ in of_sources],
            predictions=[int(count) for _, count in of_sources],
            tokens=int(tokens),
            pairs=pairs,
        )


def _spare_the_host(network: Network) -> None:
    """Take out Python's work that each pass would repeat for nothing."""
    nvtx.enable_nvtx = False  # These are marks for a profiler, and a pass sets thousands.
    # ZeRO-3 lists a layer's weights whenever it gathers or releases them.
    for layer in network.model.layers:
        layer.named_parameters = _remembered(layer.named_parameters)
    gc.collect()
    gc.freeze()  # The collector need not walk the model and the libraries again.


def _remembered(listing: Callable[..., Iterator[Any]]) -> Callable[..., tuple[Any, ...]]:
    @cache
    def listed(*arguments: Any, **keywords: Any) -> tuple[Any, ...]:
        return tuple(listing(*arguments, **keywords))

    return listed


def _adamw(parameters: list[nn.Parameter], settings: TrainSettings) -> torch.optim.AdamW:
    """Weight decay applies to matrices, and not to biases or the norms' weights."""
    matrices = [parameter for parameter in parameters if len(whole_shape(parameter)) > 1]
    vectors = [parameter for parameter in parameters if len(whole_shape(parameter)) <= 1]
    groups: list[dict[str, Any]] = [
        {"params": matrices, "weight_decay": settings.weight_decay},
        {"params": vectors, "weight_decay": 0.0},
    ]
    return torch.optim.AdamW(
        [group for group in groups if group["params"]],
        lr=settings.learning_rate,
        betas=(0.9, 0.95),
        fused=True,
    )
