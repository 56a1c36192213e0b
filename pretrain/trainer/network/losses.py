"""A loss over the output layer that never holds the logits of a whole sequence."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from pretrain.planning.sizing import LOGIT_ROWS
from pretrain.trainer.batches import Batch

# (logits [n, vocabulary], the batch, which n of its predictions these are) -> a value for each
Objective = Callable[[Tensor, Batch, slice], Tensor]


def next_token_loss(logits: Tensor, batch: Batch, rows: slice) -> Tensor:
    """Eq. 18 describes masked tokens, but the model is causal: predict each from those before."""
    return torch.nn.functional.cross_entropy(logits.float(), batch.labels[rows], reduction="none")


def fused_next_token_loss(logits: Tensor, batch: Batch, rows: slice) -> Tensor:
    """The same in Liger's kernel, which writes the gradient over the logits."""
    from pretrain.trainer.network.fused_loss import FusedCrossEntropy  # This imports Triton.

    labels = batch.labels[rows]
    losses: Tensor = FusedCrossEntropy.apply(logits, labels)  # type: ignore[no-untyped-call]
    return losses


def token_losses(
    hidden: Tensor, weight: Tensor, batch: Batch, objective: Objective
) -> tuple[Tensor, Tensor]:
    """The sum, which has a gradient, and each prediction's own loss, which has none."""
    predicting = hidden.squeeze(0).index_select(0, batch.predicting)
    total, each = _Chunked.apply(  # type: ignore[no-untyped-call]
        predicting, weight, batch, objective, torch.is_grad_enabled()
    )
    return total, each


class _Chunked(torch.autograd.Function):
    """Takes each chunk's gradient in the forward pass, so that its logits can be dropped.

    Each `of_` name is the gradient of what it names.
    """

    @staticmethod
    def forward(
        ctx: Any, hidden: Tensor, weight: Tensor, batch: Batch, objective: Objective, learns: bool
    ) -> tuple[Tensor, Tensor]:
        each = hidden.new_zeros(len(hidden), dtype=torch.float32)
        ctx.of_hidden = torch.zeros_like(hidden)
        ctx.of_weight = torch.zeros_like(weight) if learns and weight.requires_grad else None
        for start in range(0, len(hidden), LOGIT_ROWS):
            # 1. Work out the logits and the losses of one chunk.
            rows = slice(start, start + LOGIT_ROWS)
            logits = (hidden[rows] @ weight.T).requires_grad_(learns)
            with torch.set_grad_enabled(learns):
                losses = objective(logits, batch, rows)
            each[rows] = losses

            # 2. Carry their gradient back through the output layer.
            if learns:
                [of_logits] = torch.autograd.grad(losses, logits, torch.ones_like(losses))
                ctx.of_hidden[rows] = of_logits @ weight
                if ctx.of_weight is not None:
                    ctx.of_weight.addmm_(of_logits.T, hidden[rows])
        ctx.mark_non_differentiable(each)
        return each.sum(), each

    @staticmethod
    def backward(ctx: Any, scale: Tensor, _: Tensor) -> tuple[Tensor | None, ...]:
        """The gradients are known already, and only need the scale."""
        of_weight = ctx.of_weight
        ctx.of_weight = None  # It is as large as the output layer, so the graph must not keep it.
        if of_weight is not None:
            of_weight.mul_(scale)
        return ctx.of_hidden * scale, of_weight, None, None, None
