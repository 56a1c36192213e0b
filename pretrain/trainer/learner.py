"""A model under DeepSpeed: one optimizer step, or one pass over held-out rows, on all ranks."""

import gc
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
from pretrain.trainer.network.model import Network, build_network, has_fused_kernels, losses


@dataclass(frozen=True)
class Tally:
    """Sums over all ranks."""

    losses: list[float]  # for each source
    predictions: list[int]  # likewise
    tokens: int  # that went through the model
    pairs: float  # of a query and a key, in attention

    def mean(self, sources: Sequence[int] | None = None) -> float:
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
        self.accelerator, self.settings, self.sources = accelerator, settings, sources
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
        """Of this rank's rows for one step. They stay on the host, so any thread may call this."""
        slots = self.settings.batch_size // self.accelerator.num_processes
        return list(self._batches(rows, slots))

    def mock_step(self, largest: TokenRow) -> None:
        """A step at a rate of 0, so that memory fails now. Adam's moments must be reset after."""
        batches = [collate([largest] * self.settings.micro_batch_size)]
        self.learn(batches, 0.0)
        if self.accelerator.device.type == "cuda":  # again, now beside the optimizer's state
            self.learn(batches, 0.0)

    def learn(self, batches: list[Batch], rate: float) -> tuple[Tally, float]:
        """Like `step`. The host waits for no result of ours until the last pass is under way."""
        count = self.total(torch.tensor(sum(len(batch.labels) for batch in batches)))
        # DeepSpeed averages over ranks and micro-batches. Undo both, so all tokens weigh alike.
        scale = self.accelerator.num_processes * len(batches) / count.clamp(min=1)
        batches = [batch.to(self.accelerator.device) for batch in batches]
        for group in self.adam.param_groups:
            group["lr"] = rate
        self.engine.train()
        sums = []
        for batch in batches:
            self.accelerator.sync_gradients = batch is batches[-1]  # then backward also steps
            total, each = losses(self.engine, batch, self._objective)
            self.accelerator.backward(total * scale)
            sums.append(self._sums(batch, each))
        norm = float(self.engine.get_global_grad_norm())
        return self._tally(sums), norm if norm >= 0 else torch.nan  # DeepSpeed's -1 is not finite

    @torch.no_grad()
    def evaluate(self, rows: Sequence[TokenRow]) -> Tally:
        """Every rank gives the same rows."""
        self.engine.eval()
        own = [rows[index] for index in self.share(range(len(rows)))]
        batches = self._batches(own, -(-len(rows) // self.accelerator.num_processes))
        sums = []
        for on_host in batches:
            batch = on_host.to(self.accelerator.device)
            _, each = losses(self.engine, batch, self._objective)
            sums.append(self._sums(batch, each))
        return self._tally(sums)

    def share(self, indices: Sequence[int]) -> Sequence[int]:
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
        """All ranks make as many passes, since ZeRO runs in lockstep."""
        size = self.settings.micro_batch_size
        for start in range(0, slots, size):
            yield collate(rows[start : start + size])

    def _sums(self, batch: Batch, each: Tensor) -> Tensor:
        """[sources + 1, 2]: each source's loss and predictions, then the tokens and the pairs."""
        sums = each.new_zeros(len(self.sources) + 1, 2, dtype=torch.float64)
        sums.index_add_(0, batch.sources, torch.stack([each, torch.ones_like(each)], 1).double())
        if len(each):
            sums[-1, 0], sums[-1, 1] = batch.input_ids.numel(), (batch.position_ids + 1).sum()
        return sums

    def _tally(self, sums: list[Tensor]) -> Tally:
        *sources, (tokens, pairs) = self.total(torch.stack(sums).sum(0)).tolist()
        return Tally(
            [loss for loss, _ in sources], [int(n) for _, n in sources], int(tokens), pairs
        )


def _spare_the_host(network: Network) -> None:
    """Take out Python's work that each pass would repeat for nothing."""
    nvtx.enable_nvtx = False  # these are marks for a profiler, thousands in each pass
    for layer in network.model.layers:  # ZeRO-3 lists a layer's weights at each gather and release
        layer.named_parameters = _remembered(layer.named_parameters)
    gc.collect()
    gc.freeze()  # the collector need not walk the model and the libraries again


def _remembered(listing: Callable[..., Iterator[Any]]) -> Callable[..., tuple[Any, ...]]:
    return cache(lambda *arguments, **keywords: tuple(listing(*arguments, **keywords)))


def _adamw(parameters: list[nn.Parameter], settings: TrainSettings) -> torch.optim.AdamW:
    def is_matrix(parameter: nn.Parameter) -> bool:
        return len(getattr(parameter, "ds_shape", parameter.shape)) > 1  # ZeRO-3 has emptied it

    groups = [
        ([p for p in parameters if is_matrix(p)], settings.weight_decay),
        ([p for p in parameters if not is_matrix(p)], 0.0),
    ]
    return torch.optim.AdamW(
        [{"params": params, "weight_decay": decay} for params, decay in groups if params],
        lr=settings.learning_rate,
        betas=(0.9, 0.95),
        fused=True,
    )
