"""What is left of training's change to the weights, once they are rounded for the export.

bf16 has 8 significant bits. So a change of under 0.2% to 0.4% of a weight rounds back to the base
model's weight, and a small adapter or a small share of one can vanish in the merge.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

_EVERY_NTH_ROW = 16  # A sample is enough, and costs next to nothing beside the merge.
_TOLERATED_ERROR = 0.25


@dataclass
class Rounding:
    """Sums over the weights, where `wanted` is the exact change and `stored` the rounded one."""

    wanted_squared: float = 0
    stored_times_wanted: float = 0
    error_squared: float = 0

    def add(self, base: Tensor, exact: Tensor, rounded: Tensor) -> None:
        rows = slice(None, None, _EVERY_NTH_ROW)
        wanted = exact[rows].float() - base[rows].float()
        stored = rounded[rows].float() - base[rows].to(rounded.dtype).float()
        self.wanted_squared += float(torch.sum(wanted * wanted))
        self.stored_times_wanted += float(torch.sum(stored * wanted))
        self.error_squared += float(torch.sum((stored - wanted) ** 2))

    @property
    def kept(self) -> float:
        """The length of the stored change along the wanted one, with the wanted one's as 1."""
        return self.stored_times_wanted / self.wanted_squared if self.wanted_squared else 1

    @property
    def error(self) -> float:
        """The length of the difference between the two changes, with the wanted one's as 1."""
        return math.sqrt(self.error_squared / self.wanted_squared) if self.wanted_squared else 0

    @property
    def is_coarse(self) -> bool:
        return self.error > _TOLERATED_ERROR

    def describe(self) -> str:
        return (
            f"Rounding to bf16 keeps {self.kept:.1%} of the change to the weights, and its error "
            f"is {self.error:.1%} of that change's size."
        )
