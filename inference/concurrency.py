"""How many questions are kept going at a time, while a model writes training data.

On eight H100s, distillation runs an estimated 430 questions while the agent answers. It runs 256,
with four samples each, while the target continues the prompts.
"""

from operator import attrgetter

from configs import Recipe
from inference.engine import Capacity, Engine
from inference.vllm.client import VllmEngine
from tcrag_core.output.progress import detail

# An estimate of one question's KV cache: the instructions and two searches take 2,000 tokens, and
# four samples of a reply up to 500 each.
_QUESTION_TOKENS = 4096
_QUESTIONS_IN_PROCESS = 8  # In this process, each question holds a KV cache of its own.


def questions_within(capacity: Capacity, requests_each: int) -> int:
    """As many as fill the server's batches without pushing each other out of its KV cache."""
    questions = capacity.sequences // requests_each
    if capacity.cache_tokens:
        questions = min(questions, capacity.cache_tokens // _QUESTION_TOKENS)
    return max(questions, 1)


def stated_concurrency(recipe: Recipe) -> int | None:
    """eval.concurrency counts only where a recipe or the command line sets it."""
    if "concurrency" in recipe.eval.model_fields_set:
        return recipe.draft.concurrency or recipe.eval.concurrency
    return recipe.draft.concurrency


def choose_concurrency(
    recipe: Recipe, engine: Engine, requests_each: int = 1, setting: str = "draft.concurrency"
) -> int:
    """Choose a number and say why. Each question makes `requests_each` requests at once.

    `setting` names the recipe's setting that overrules the choice.
    """
    questions, reason = _choice(recipe, engine, requests_each, setting)
    detail(f"{questions:,} at a time, {reason}")
    return questions


def _choice(recipe: Recipe, engine: Engine, requests_each: int, setting: str) -> tuple[int, str]:
    stated = attrgetter(setting)(recipe)
    if stated:
        return stated, f"as {setting} says"
    override = f"({setting} sets another number)"
    if "concurrency" in recipe.eval.model_fields_set:
        return recipe.eval.concurrency, f"as eval.concurrency says {override}"
    if not isinstance(engine, VllmEngine):
        return _QUESTIONS_IN_PROCESS, f"since the model is not behind vLLM {override}"
    capacity = engine.capacity()
    if capacity is None:
        return recipe.eval.concurrency, f"since the server does not say what it holds {override}"
    held = f"{capacity.sequences:,} sequences"
    if capacity.cache_tokens:
        held += f" and {capacity.cache_tokens:,} tokens of KV cache"
    return questions_within(capacity, requests_each), f"for a server of {held} {override}"
