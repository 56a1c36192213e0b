"""Linear layers whose weights are laid out once for the CPU's matrix kernels.

PyTorch's default rearranges a weight on every call, which for the few rows of a decoding step
takes longer than the product itself. These are the kernels that torch.compile would pick.
"""

import torch
from torch import Tensor, nn

_USUAL_ROWS = 16


class _PackedLinear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._packed = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), _USUAL_ROWS)
        self.bias = linear.bias

    def forward(self, rows: Tensor) -> Tensor:
        product: Tensor = torch.ops.mkldnn._linear_pointwise(
            rows, self._packed, self.bias, "none", [], ""
        )
        return product


def pack_linear_layers(model: nn.Module) -> None:
    """In place, and for inference only: the layers' weights can no longer be read or trained."""
    if not (torch.backends.mkldnn.is_available() and torch.cpu.get_capabilities().get("avx2")):
        return
    # No list holds the old layers, so each is freed as soon as it is replaced.
    parents = [module for module in model.modules() if type(module) is not nn.Linear]
    for parent in parents:
        names = [name for name, child in parent.named_children() if type(child) is nn.Linear]
        for name in names:
            setattr(parent, name, _PackedLinear(getattr(parent, name)))
