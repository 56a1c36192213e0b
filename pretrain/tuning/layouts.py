"""The ways to lay one run out on a machine. They differ in speed and memory, not in the result."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace

from configs import Recipe
from pretrain.planning.plan import plan_for, with_pretrain_settings
from pretrain.planning.shapes import Shape
from pretrain.planning.sizing import checkpointed_layers
from tcrag_core.system.hardware import host_memory_gib

_MICRO_BATCH_SIZES = (1, 2, 4)  # A larger one keeps a GPU no busier, and has it recompute more.
_SHARES = [sixteenths / 16 for sixteenths in range(17)]
_SAFER_BY = 0.25  # After running out of memory, this share of the layers is recomputed as well.


@dataclass(frozen=True)
class Layout:
    """Its fields are settings of `pretrain`."""

    zero_stage: int
    micro_batch_size: int
    activation_checkpointing: float

    @classmethod
    def of(cls, recipe: Recipe) -> "Layout":
        return cls(**{field.name: getattr(recipe.pretrain, field.name) for field in fields(cls)})

    def applied_to(self, recipe: Recipe) -> Recipe:
        return with_pretrain_settings(recipe, asdict(self))

    def keeps(self, fixed: Mapping[str, float]) -> bool:
        return all(getattr(self, name) == value for name, value in fixed.items())

    def __str__(self) -> str:
        return " ".join(f"pretrain.{name}={value:g}" for name, value in asdict(self).items())


def fixed_by_the_user(recipe: Recipe, given: set[str]) -> dict[str, float]:
    """The parts of the layout that are among the `given` settings, with their values."""
    layout = asdict(Layout.of(recipe))
    return {name: value for name, value in layout.items() if f"pretrain.{name}" in given}


def can_run(layout: Layout, recipe: Recipe) -> bool:
    """Whether the recipe's other settings allow it."""
    settings = recipe.pretrain
    if settings.offload == "all" and layout.zero_stage != 3:
        return False
    rows_at_once = recipe.ranks(settings) * layout.micro_batch_size
    return settings.batch_size % rows_at_once == 0


def candidates(recipe: Recipe, shape: Shape, fixed: Mapping[str, float]) -> list[Layout]:
    """The layouts to time. The recipe's own comes first, if it fits.

    Recomputing never makes a pass faster. So each ZeRO stage and micro-batch size is tried once,
    with the least recomputation that the plan says will fit.
    """
    own = Layout.of(recipe)
    stages = [own.zero_stage] if "zero_stage" in fixed else [3, 2]
    sizes = [own.micro_batch_size] if "micro_batch_size" in fixed else _MICRO_BATCH_SIZES
    shares = [own.activation_checkpointing] if "activation_checkpointing" in fixed else _SHARES
    found = [own] if _fits(own, recipe, shape) else []
    for stage in stages:
        for size in sizes:
            layouts = [Layout(stage, size, share) for share in shares]
            first_to_fit = next((each for each in layouts if _fits(each, recipe, shape)), None)
            if first_to_fit and first_to_fit not in found:
                found.append(first_to_fit)
    return found


def safer(layout: Layout, shape: Shape, fixed: Mapping[str, float]) -> Layout | None:
    """The layout to try in the place of one that ran out of memory, if there is any."""
    share = layout.activation_checkpointing
    recomputes_all = checkpointed_layers(share, shape.layers) == shape.layers
    if recomputes_all or "activation_checkpointing" in fixed:
        return None
    return replace(layout, activation_checkpointing=min(1.0, share + _SAFER_BY))


def rows_to_time(recipe: Recipe) -> int:
    """How many rows a rank takes in a timed step.

    Every layout gets the same number, and that is never more than in a real step.
    """
    own_rows = recipe.pretrain.batch_size // recipe.ranks(recipe.pretrain)
    enough = math.lcm(2 * max(_MICRO_BATCH_SIZES), recipe.pretrain.micro_batch_size)
    return min(own_rows, enough)


def _fits(layout: Layout, recipe: Recipe, shape: Shape) -> bool:
    if not can_run(layout, recipe):
        return False
    plan = plan_for(layout.applied_to(recipe), shape)
    return plan.fits and plan.host_gib <= host_memory_gib()
