"""Gather the agent's requests, and hand them to distillation as a file."""

from pathlib import Path

from configs import Recipe, load_recipe
from draft_model.stage import distill
from inference.hosting import Host
from inference.speculation.draft import DRAFT, require_same_tokens
from inference.speculation.requests import write_requests
from pretrain.planning.shapes import config_of
from pretrain.stage import exported_model
from pretrain.trainer.launching.launch import require_trainable
from tcrag.workflows.distillation.question_files import read_questions
from tcrag.workflows.distillation.rehearsing import rehearse_corpus, rehearse_questions
from tcrag.workflows.distillation.traced import requests_behind
from tcrag.workflows.trace_files import StoredTrace, read_traces
from tcrag_core.models import model_folder
from tcrag_core.output.progress import say, waiting, warn
from tcrag_core.storage.manifest import Manifest, file_digest, sole_writer

_SOURCES = {"traces", "question_files", "questions", "kb"}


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
    runs_the_agent = bool(settings.question_files)
    with (
        sole_writer(requests_file),
        Host(folder, recipe, url, for_agent=runs_the_agent) as target,
    ):
        if _was_interrupted_on(requests_file, recipe, target):
            say(
                f"going on with the requests in {requests_file}, on which the interrupted run "
                f"began. To read the questions anew, delete {recipe.draft_dir}."
            )
        else:
            with waiting("gathering the agent's requests"):
                traces = _traces(recipe, target)
                write_requests(requests_file, requests_behind(traces, folder, recipe))
        return distill(recipe, target, requests_file)


def _traces(recipe: Recipe, target: Host) -> list[StoredTrace]:
    """Every file is read before the agent begins, so that a fault in one costs no hours."""
    settings = recipe.draft
    if not settings.traces and not settings.question_files:
        return list(read_traces(rehearse_corpus(recipe, target)))
    traces = list(read_traces(settings.traces))
    if settings.traces:
        say(f"{', '.join(settings.traces)}: {len(traces):,} trace(s)")
    if settings.question_files:
        traces += read_traces(rehearse_questions(read_questions(recipe), recipe, target))
    elif settings.kb:
        warn(f"{settings.kb} is not searched, since traces hold what their searches found")
    return traces


def _was_interrupted_on(requests_file: Path, recipe: Recipe, target: Host) -> bool:
    """Whether the draft's run broke off, and these are its requests, from the same sources.

    Rebuilding them could give others, and then its checkpoints would be of no use: an audit log
    grows, and another release of tcrag has other prompts.
    """
    earlier = DRAFT.read(recipe.draft_dir)
    saved_recipe = recipe.draft_dir / "recipe.yaml"
    if not earlier or earlier.complete or not requests_file.exists() or not saved_recipe.exists():
        return False
    return (
        _sources(load_recipe(saved_recipe)) == _sources(recipe)
        and earlier.inputs["target"] == target.weights
        and earlier.inputs["requests"] == file_digest(requests_file)
    )


def _sources(recipe: Recipe) -> object:
    return recipe.draft.model_dump(include=_SOURCES), recipe.agent.model_dump()
