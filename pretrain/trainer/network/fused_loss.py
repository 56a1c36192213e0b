"""Liger's cross-entropy kernel, launched without its wrapper.

The wrapper counts and checks the labels, and so waits for the GPU three times in each call. Here
no label is ignored, and each is an input id, which the embedding has already checked.
"""

from typing import Any

import torch
import triton
from liger_kernel.ops.cross_entropy import MAX_FUSED_SIZE, liger_cross_entropy_kernel
from torch import Tensor

_WARPS = 32  # Liger's own choice for an H100


class FusedCrossEntropy(torch.autograd.Function):
    """Each row's loss. The kernel writes the gradient over the logits, which are then lost."""

    @staticmethod
    def forward(ctx: Any, logits: Tensor, labels: Tensor) -> Tensor:
        rows, vocabulary = logits.shape
        losses = logits.new_zeros(rows, dtype=torch.float32)
        liger_cross_entropy_kernel[(rows,)](
            X_ptr=logits,
            X_stride=logits.stride(0),
            Y_ptr=labels,
            Y_stride=labels.stride(0),
            loss_ptr=losses,
            loss_stride=1,
            n_cols=vocabulary,
            reduction="none",
            HAS_GRADIENTS=logits.requires_grad,
            BLOCK_SIZE=min(MAX_FUSED_SIZE, triton.next_power_of_2(vocabulary)),
            num_warps=_WARPS,
            # All that follows turns an option off.
            weight_ptr=None,
            z_loss_ptr=None,
            token_accuracy_ptr=None,
            token_accuracy_stride=0,
            predicted_tokens_ptr=None,
            predicted_tokens_stride=0,
            n_non_ignore=0,
            sum_non_ignore_weight=0,
            weight_sum=0.0,
            ignore_index=-100,
            lse_square_scale=0.0,
            label_smoothing=0.0,
            softcap=None,
            RETURN_Z_LOSS=False,
            RETURN_TOKEN_ACCURACY=False,
            RETURN_PREDICTED_TOKENS=False,
            HAS_WEIGHT=False,
            HAS_SOFTCAPPING=False,
        )
        ctx.save_for_backward(logits.detach())
        return losses

    @staticmethod
    def backward(ctx: Any, of_losses: Tensor) -> tuple[Tensor, None]:
        [of_logits] = ctx.saved_tensors
        return of_logits.mul_(of_losses[:, None].to(of_logits.dtype)), None
