"""LoRA, laid out so that the host has little to do.

peft makes the adapters, and the checkpoints name them as it does. But peft's decoder layer is 83
modules and 26 parameters, and ZeRO-3 would spend longer on those than the GPU spends computing.
Here a layer has two parameters: all its frozen matrices end to end, and all its adapters.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

SCALE = 2  # alpha / r


@dataclass(frozen=True)
class _Place:
    """Where one linear layer lies in its LayerWeights."""

    inputs: int
    outputs: int
    offset: int  # in `frozen`
    first_factor: int  # A's place in `factors`, and B's is the next

    def matrix(self, frozen: Tensor) -> Tensor:
        """W, of the shape [outputs, inputs]."""
        start = int(frozen.storage_offset()) + self.offset
        return frozen.as_strided((self.outputs, self.inputs), (self.inputs, 1), start)


class LayerWeights(nn.Module):
    """The two parameters of a decoder layer."""

    def __init__(self, linears: dict[str, Any]) -> None:
        """`linears` are peft's layers by their names, with their weights whole."""
        super().__init__()
        matrices = [linear.base_layer.weight.flatten() for linear in linears.values()]
        self.frozen = nn.Parameter(torch.cat(matrices), requires_grad=False)
        factors = {}
        for name, linear in linears.items():
            factors[f"{name}.lora_A.default.weight"] = linear.lora_A["default"].weight.detach()
            factors[f"{name}.lora_B.default.weight"] = linear.lora_B["default"].weight.detach()
        self.shapes = {name: factor.shape for name, factor in factors.items()}
        joined = torch.cat([factor.flatten() for factor in factors.values()])
        self.adapters = nn.Parameter(joined[None])  # It is a matrix, so that weight decay applies.
        self._sizes = [math.prod(shape) for shape in self.shapes.values()]
        self.factors: list[Tensor] = []  # each A and B as a row, while the layer runs

    def run(self, forward: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        """Call the layer's `forward`. The adapters are split once, so their gradients join once."""
        self.factors.extend(self.adapters.split_with_sizes(self._sizes, dim=1))
        try:
            return forward(*arguments, **keywords)
        finally:
            self.factors.clear()


class LoraLinear(nn.Module):
    """y = x Wᵀ + bias + SCALE · x Aᵀ Bᵀ, where only A and B learn."""

    bias: Tensor | None

    def __init__(self, weights: LayerWeights, place: _Place, bias: nn.Parameter | None) -> None:
        super().__init__()
        self.bias = bias
        self._place = place
        # Inside a tuple, torch does not register these as this module's own parameters.
        self._shared = (weights.frozen, weights.factors)

    def forward(self, x: Tensor) -> Tensor:
        frozen, factors = self._shared
        first = self._place.first_factor
        y: Tensor = _LoraProduct.apply(  # type: ignore[no-untyped-call]
            x, frozen, self.bias, factors[first], factors[first + 1], self._place
        )
        return y


class _LoraProduct(torch.autograd.Function):
    """The adapter's part is added inside a matrix product, so no tensor is passed over twice."""

    @staticmethod
    def forward(
        ctx: Any,
        x: Tensor,
        frozen: Tensor,
        bias: Tensor | None,
        a_row: Tensor,
        b_row: Tensor,
        place: _Place,
    ) -> Tensor:
        a = a_row.view(-1, place.inputs)
        b = b_row.view(place.outputs, -1)
        weight = place.matrix(frozen)
        rows = x.reshape(-1, place.inputs)
        narrow = rows.mm(a.t())  # [tokens, rank]
        y = x.new_empty((*x.shape[:-1], place.outputs))
        y_rows = y.view(-1, place.outputs)
        if bias is None:
            torch.mm(rows, weight.t(), out=y_rows)
        else:
            torch.addmm(bias, rows, weight.t(), out=y_rows)
        y_rows.addmm_(narrow, b.t(), alpha=SCALE)
        # `frozen` itself is saved, since a view of it would keep what ZeRO-3 has released.
        ctx.save_for_backward(rows, narrow, frozen, a, b)
        ctx.place = place
        return y

    @staticmethod
    def backward(ctx: Any, of_y: Tensor) -> tuple[Tensor | None, ...]:
        """Each `of_` name is the gradient of what it names."""
        rows, narrow, frozen, a, b = ctx.saved_tensors
        of_y_rows = of_y.reshape(-1, ctx.place.outputs)
        of_narrow = of_y_rows.mm(b).mul_(SCALE)
        of_a = of_narrow.t().mm(rows)
        of_b = of_y_rows.t().mm(narrow).mul_(SCALE)
        of_rows = of_y_rows.mm(ctx.place.matrix(frozen)).addmm_(of_narrow, a)
        of_x = of_rows.view(*of_y.shape[:-1], -1)
        return of_x, None, None, of_a.view(1, -1), of_b.view(1, -1), None


@torch.no_grad()
def flatten_layer(layer: Any) -> None:
    """Turn a decoder layer that peft has adapted into this form. Every rank must call this."""
    from peft.tuners.lora import LoraLayer

    # 1. A model that was loaded under ZeRO-3 is sharded already, so this layer is gathered first.
    originals = list(layer.parameters())
    sharded = [parameter for parameter in originals if hasattr(parameter, "ds_tensor")]
    for parameter in sharded:
        parameter.all_gather()

    # 2. The matrices and the adapters move into the two parameters.
    linears = {name: each for name, each in layer.named_modules() if isinstance(each, LoraLayer)}
    weights = LayerWeights(linears)
    offset = 0
    for number, (name, linear) in enumerate(linears.items()):
        outputs, inputs = linear.base_layer.weight.shape
        place = _Place(inputs=inputs, outputs=outputs, offset=offset, first_factor=2 * number)
        layer.set_submodule(name, LoraLinear(weights, place, linear.base_layer.bias))
        offset += inputs * outputs

    # 3. Only biases and the norms' weights are left. As buffers they stay whole on every rank.
    for module in layer.modules():
        for name, parameter in list(module.named_parameters(recurse=False)):
            delattr(module, name)
            module.register_buffer(name, parameter.detach().clone())
    layer.lora = weights
    layer.forward = partial(weights.run, layer.forward)

    # 4. The memory of the originals is given back before the next layer is gathered.
    if sharded:
        sharded[0].convert_to_zero_parameters([weights.frozen])
    for parameter in originals:
        parameter.data = parameter.new_empty(0)
    for parameter in sharded:
        parameter.ds_tensor = None
