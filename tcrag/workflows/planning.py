"""`tcrag plan`: what pretraining and distillation will take."""

from dataclasses import dataclass

from configs import Recipe
from draft_model.plan import DraftPlan, draft_plan_for
from pretrain.planning.plan import Plan, plan_for
from pretrain.planning.shapes import config_of, shape_of
from pretrain.trainer.launching.launch import require_even_batches
from pretrain.tuning.results import with_tuned_layout
from tcrag_core.errors import TcragError, require_extra
from tcrag_core.output.progress import warn


@dataclass(frozen=True)
class Plans:
    recipe: Recipe  # with its tuned layout
    pretraining: Plan
    distillation: DraftPlan | None  # None if it could not be planned

    def require_pretraining_fits(self) -> None:
        self.pretraining.require_fit()
        require_even_batches(self.recipe, self.recipe.pretrain, f"Pretraining {self.recipe.model}")


def plan_training(recipe: Recipe, given: set[str]) -> Plans:
    """`given` names the user's own settings, which a tuned layout does not replace."""
    require_extra("train", "Planning", "torch", "transformers")
    recipe = with_tuned_layout(recipe, given)
    shape = shape_of(config_of(recipe.model))
    pretraining = plan_for(recipe, shape)
    distillation = None
    try:
        distillation = draft_plan_for(recipe, shape)
        distillation.require_fit()
    except TcragError as error:  # Pretraining can go ahead all the same.
        warn(f"distillation cannot run as it is set: {error}")
    return Plans(recipe, pretraining, distillation)
