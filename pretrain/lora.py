"""LoRA's layer as one module and one autograd function.

peft makes the adapters, and the checkpoints name them as it does. But its layer is eleven modules
and five autograd nodes, and the host would take longer to walk them than the GPU takes to compute.
"""

from typing import Any

import torch
from torch import Tensor, nn

SCALE = 2  # alpha / r
_PEFT_NAMES = {"lora_a": "lora_A.default.weight", "lora_b": "lora_B.default.weight"}


class LoraLinear(nn.Module):
    """y = x Wᵀ + bias + SCALE · x Aᵀ Bᵀ, where only A and B learn."""

    def __init__(self, peft_layer: Any) -> None:
        super().__init__()
        self.weight = peft_layer.base_layer.weight
        self.bias = peft_layer.base_layer.bias
        self.lora_a = peft_layer.lora_A["default"].weight
        self.lora_b = peft_layer.lora_B["default"].weight

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = _LoraProduct.apply(  # type: ignore[no-untyped-call]
            x, self.weight, self.bias, self.lora_a, self.lora_b
        )
        return y


class _LoraProduct(torch.autograd.Function):
    """The adapter's part is added inside a matrix product, so no tensor is passed over twice."""

    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, a: Tensor, b: Tensor
    ) -> Tensor:
        rows = x.reshape(-1, x.shape[-1])
        narrow = rows.mm(a.t())  # [tokens, rank]
        y = x.new_empty(*x.shape[:-1], len(weight))
        y_rows = y.view(-1, len(weight))
        if bias is None:
            torch.mm(rows, weight.t(), out=y_rows)
        else:
            torch.addmm(bias, rows, weight.t(), out=y_rows)
        y_rows.addmm_(narrow, b.t(), alpha=SCALE)
        # The parameters themselves are saved. A view would keep what ZeRO-3 has released.
        ctx.save_for_backward(rows, narrow, weight, a, b)
        return y

    @staticmethod
    def backward(ctx: Any, of_y: Tensor) -> tuple[Tensor | None, ...]:
        rows, narrow, weight, a, b = ctx.saved_tensors
        of_y_rows = of_y.reshape(-1, of_y.shape[-1])
        of_narrow = of_y_rows.mm(b).mul_(SCALE)
        of_a = of_narrow.t().mm(rows)
        of_b = of_y_rows.t().mm(narrow).mul_(SCALE)
        of_rows = of_y_rows.mm(weight).addmm_(of_narrow, a)
        of_x = of_rows.view(*of_y.shape[:-1], -1)
        return of_x, None, None, of_a, of_b


def flatten_adapters(model: nn.Module) -> None:
    """Put a LoraLinear, with the same parameters, in the place of each of peft's layers."""
    from peft.tuners.lora import LoraLayer

    for name, module in list(model.named_modules()):
        if isinstance(module, LoraLayer):
            model.set_submodule(name, LoraLinear(module))


def stored_name(name: str) -> str:
    """A parameter's name in a checkpoint."""
    module, dot, own = name.rpartition(".")
    return module + dot + _PEFT_NAMES.get(own, own)
