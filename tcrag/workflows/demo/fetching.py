"""Download the demo's models at its start, so that no stage stalls on the network."""

from configs import Recipe
from tcrag_core.downloads import missing_bytes, size_text
from tcrag_core.models import model_folder
from tcrag_core.output.progress import say
from tcrag_core.text.given import user_path


def fetch_models(recipe: Recipe) -> None:
    purposes = hub_models(recipe)
    sizes = {name: missing_bytes(name) for name in purposes}
    missing = {name: size for name, size in sizes.items() if size != 0}
    if not missing:
        say("Downloads: none, since every model is already on this machine.")
        return
    total = size_text(sum(size or 0 for size in missing.values()))
    if None in missing.values():
        say(f"Downloads: {len(missing)} model(s). The hub did not give every size.")
    else:
        say(f"Downloads: {total} from Hugging Face, the first time only.")
    for name, size in missing.items():
        say(f"  {size_text(size) if size else '?':>7}  {name} ({purposes[name]})")
    for name in missing:
        model_folder(name)


def hub_models(recipe: Recipe) -> dict[str, str]:
    """What each model is for, by its name. A folder, or a model behind a URL, needs no download."""
    knowledge = recipe.knowledge
    agent = recipe.agent
    models: list[tuple[str | None, str]] = [
        (recipe.model, "is trained, and answers"),
        (recipe.draft.model, "becomes the draft"),
    ]
    if not knowledge.embedder_url:
        models.append((knowledge.embedder, "finds passages"))
    if not knowledge.reranker_url:
        models.append((knowledge.reranker, "ranks passages"))
    if knowledge.reranker and knowledge.reranker_english_only:
        models.append((knowledge.chinese_reranker, "ranks Chinese passages"))
    if agent.entailment_model:
        english, reader = agent.english_models
        models += [(english, "checks English claims"), (reader, "checks that they answer")]
    if not agent.entailment_url:
        models.append((agent.entailment_model, "checks claims in any language"))
    return {name: purpose for name, purpose in models if name and not user_path(name).is_dir()}
