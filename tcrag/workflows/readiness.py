"""Find out before pretraining whether `make distill` and `make serve` can run after it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from configs import Recipe
from data_prep.readers.files import find_files
from draft_model.plan import draft_plan_for
from inference.hosting import teacher_deployment
from inference.speculation.draft import require_same_tokens
from inference.vllm.deployment import Deployment, find_vllm, require_vllm
from inference.vllm.version import require_known_version
from knowledge.store.catalog import KNOWLEDGE_BASE, recorded_settings, require_same
from pretrain.planning.shapes import config_of, shape_of
from pretrain.trainer.launching.launch import require_even_batches
from tcrag.workflows.deployments import planned
from tcrag.workflows.distillation.question_files import read_questions
from tcrag_core.errors import TcragError, explained
from tcrag_core.models import hub_note, model_folder
from tcrag_core.system import hardware
from tcrag_core.system.network import MODEL_KEY, api_key, is_loopback
from tcrag_core.text.given import user_path

_DISTILL = "`make distill`"
_SERVE = "`make serve`"


def later_stage_problems(recipe: Recipe) -> list[str]:
    """Each names its stage, its cause and the remedy. No weights are fetched."""
    problems = []

    def check(stage: str, requirement: Callable[[Recipe], None]) -> bool:
        try:
            requirement(recipe)
        except (TcragError, OSError) as error:
            problems.append(f"For {stage}: {error}")
            return False
        return True

    if check(f"{_DISTILL} and {_SERVE}", _require_vllm_to_distil):
        check(_SERVE, _require_vllm_to_serve)
    draft_is_sound = check(_DISTILL, _require_draft)
    check(_DISTILL, _require_even_batches)
    check(_DISTILL, _require_sources)
    check(_DISTILL, _require_embedder)
    check(_DISTILL, _require_reranker)
    check(_DISTILL, _require_room_for_teacher)
    check(_SERVE, _require_key)
    # A check that needs the draft would only repeat the draft's problem.
    if draft_is_sound:
        check(_DISTILL, _require_room_for_draft)
    if draft_is_sound or recipe.serve.method != "draft":
        check(_SERVE, _require_room_to_serve)
    return problems


def _require_vllm_to_serve(recipe: Recipe) -> None:
    require_vllm(recipe.serve)


def _require_vllm_to_distil(recipe: Recipe) -> None:
    """On a CPU, distillation needs no vLLM. But if serve.vllm is set, that must exist."""
    if recipe.hardware.gpus:
        require_known_version(require_vllm(recipe.serve))
    else:
        find_vllm(recipe.serve)


def _require_draft(recipe: Recipe) -> None:
    draft = _obtainable(recipe.draft.model, "draft.model")
    config_of(recipe.draft.model)  # This refuses an architecture that cannot be trained.
    require_same_tokens(draft, model_folder(recipe.model, weights=False))


def _require_even_batches(recipe: Recipe) -> None:
    require_even_batches(recipe, recipe.draft, "Under `draft`")


def _require_sources(recipe: Recipe) -> None:
    """With traces alone the agent does not run, so it needs no knowledge base."""
    settings = recipe.draft
    if settings.traces:
        try:
            files = find_files(settings.traces)
        except TcragError as error:
            raise TcragError(f"{error} Correct draft.traces, or leave it out.") from error
        if not files:
            raise TcragError("draft.traces names no file. Correct it, or leave it out.")
    if settings.question_files:
        try:
            read_questions(recipe)
        except TcragError as error:
            raise TcragError(f"{error} Correct draft.question_files, or leave it out.") from error
    if settings.kb and _runs_the_agent(recipe):
        kb = user_path(settings.kb)
        manifest = KNOWLEDGE_BASE.require(kb, "Build it with `tcrag index`, or correct draft.kb.")
        knowledge = recipe.knowledge
        names_embedder = "embedder" in knowledge.model_fields_set and bool(knowledge.embedder)
        if names_embedder and manifest.inputs["embedder"]:
            require_same(kb, manifest, knowledge, {"embedder"})


def _runs_the_agent(recipe: Recipe) -> bool:
    return bool(recipe.draft.question_files) or not recipe.draft.traces


def _require_embedder(recipe: Recipe) -> None:
    _require_search_model(recipe, "embedder")


def _require_reranker(recipe: Recipe) -> None:
    _require_search_model(recipe, "reranker")


def _require_search_model(recipe: Recipe, setting: str) -> None:
    """With traces alone no search runs, and a model behind a URL need not be up yet."""
    knowledge = recipe.knowledge
    if not _runs_the_agent(recipe) or getattr(knowledge, f"{setting}_url"):
        return
    name = getattr(knowledge, setting)
    if recipe.draft.kb and setting not in knowledge.model_fields_set:
        # A knowledge base keeps the model that it was built with.
        name = recorded_settings(user_path(recipe.draft.kb)).get(setting, name)
    if name:
        _obtainable(name, f"knowledge.{setting}")


def _require_room_for_teacher(recipe: Recipe) -> None:
    model = recipe.pretrain_dir / "model"
    teacher = teacher_deployment(recipe, model, for_agent=_runs_the_agent(recipe))
    _require_room(replace(teacher, planned=(recipe.model,)))


def _require_room_for_draft(recipe: Recipe) -> None:
    if recipe.hardware.gpus:
        target_shape = shape_of(config_of(recipe.model))
        draft_plan_for(recipe, target_shape).require_fit()


def _require_room_to_serve(recipe: Recipe) -> None:
    _require_room(planned(recipe))


def _require_room(deployment: Deployment) -> None:
    """This also refuses a layout that the attention heads rule out."""
    memory_gib = deployment.gpu_gib if deployment.gpus else hardware.host_memory_gib()
    deployment.require_memory(memory_gib)


def _require_key(recipe: Recipe) -> None:
    key = api_key(MODEL_KEY)
    if not key and not is_loopback(recipe.serve.host):
        raise TcragError(
            f"serve.host={recipe.serve.host} needs a key. Set {MODEL_KEY} before serving."
        )


def _obtainable(name: str, setting: str) -> Path:
    """The folder of a model whose weights are here or on the hub."""
    try:
        is_local = user_path(name).is_dir()
        folder = model_folder(name, weights=is_local)
        if not any(folder.glob("*.safetensors")):
            _require_weights_on_hub(name)
    except TcragError as error:
        raise TcragError(f"{setting}: {error}") from error
    return folder


def _require_weights_on_hub(name: str) -> None:
    from huggingface_hub import snapshot_download

    remedy = f"Check the network, or give a folder that holds the model.{hub_note()}"
    with explained(f"the weights of {name} are not here, and cannot be fetched", remedy, Exception):
        files = snapshot_download(name, allow_patterns=["*.safetensors"], dry_run=True)
    if not files:
        raise TcragError(f"{name} has no *.safetensors weights. Choose a model that has.")
