"""Have the agent render its prompts, and hand them to distillation as a file."""

from configs import Recipe
from draft_model.stage import distill
from inference.hosting import Host
from inference.speculation.draft import require_same_tokens
from inference.speculation.requests import write_requests
from pretrain.planning.shapes import config_of
from pretrain.stage import exported_model
from pretrain.trainer.launching.launch import require_trainable
from tcrag.workflows.distillation.traced import traced_requests
from tcrag.workflows.rehearsal import rehearse
from tcrag_core.models import model_folder
from tcrag_core.storage.manifest import Manifest, sole_writer


def run_distillation(recipe: Recipe, model: str | None = None, url: str | None = None) -> Manifest:
    """Distil a draft for `model`, or else for the run's export."""
    settings = recipe.draft
    require_trainable(recipe, settings, f"Distilling {settings.model}")
    remedy = "Run `make pretrain DATA=PATH`, or distil for any model: make distill MODEL=NAME."
    folder = model_folder(model) if model else exported_model(recipe, remedy)
    # These two refuse an unfit draft before hours go into its data.
    config_of(settings.model)
    require_same_tokens(model_folder(settings.model, weights=False), folder)
    requests_file = recipe.run_dir / "requests.jsonl"
    with sole_writer(requests_file), Host(folder, recipe, url) as target:
        traces = settings.traces or rehearse(recipe, target.fingerprint, target.engine)
        write_requests(requests_file, traced_requests(traces, folder, recipe))
        return distill(recipe, target, requests_file)
