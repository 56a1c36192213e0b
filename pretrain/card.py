"""The model card of an export: what it was trained on, and what was measured."""

import json
from typing import Any

import yaml
from huggingface_hub import metadata_load

from configs import Recipe
from pretrain.trainer.runs import Record
from tcrag_core.errors import first_line
from tcrag_core.models import weights_fingerprint
from tcrag_core.output.progress import warn
from tcrag_core.text.given import user_path

_ROUNDS = "tcrag_rounds"  # This key of the front matter hands the lineage to the next round's card.
_SOURCE_LOSS = "validation_loss/"
_FIGURES = {
    "medical_loss": "Medical held-out loss",
    "general_loss": "Loss on a small model-written general set",
    "replies_ended": "Share of chat replies that end",
}
Round = dict[str, str]  # It describes the `training` of one round, and names its `weights`.


def model_card(recipe: Recipe, base: Record, exported: Record, regressions: list[str]) -> str:
    """The card names no path, and quotes nothing of the corpus."""
    name, earlier_rounds = _ancestry(recipe.model)
    sources = json.loads((recipe.corpus_dir / "report.json").read_bytes())["sources"]
    training = f"{exported['tokens']:,} tokens of {', '.join(sources)}; {_method(recipe)}"
    rounds = [*earlier_rounds, {"training": training}]
    lines = [
        "---",
        f"base_model: {json.dumps(name, ensure_ascii=False)}",
        "library_name: transformers",
        "tags: [medical, continued-pretraining, tcrag]",
        f"{_ROUNDS}: {json.dumps(rounds, ensure_ascii=False)}",
        "---",
        f"# {name}, with continued medical pretraining",
        "",
        "This is no medical device, and its output is no medical advice. It may repeat its "
        "training text. The base model's licence applies, and those of the data.",
        "",
        *_lineage_section(name, earlier_rounds),
        *_training_section(recipe, exported, sources),
        *_figures_section(base, exported, regressions, earlier_rounds),
    ]
    return "\n".join(lines) + "\n"


def _method(recipe: Recipe) -> str:
    rank = recipe.pretrain.lora_rank
    return f"LoRA of rank {rank}, merged" if rank else "all parameters"


def _ancestry(model: str) -> tuple[str, list[Round]]:
    """The model that the first round began from, and the rounds of ours that led to `model`."""
    folder = user_path(model)
    if not folder.is_dir():
        return model, []
    card = folder / "README.md"
    try:
        stated = metadata_load(card) if card.is_file() else None
        if not stated or "tcrag" not in stated.get("tags", ()):
            return folder.resolve().name, []
        # A card of ours that lists no rounds stands for one round, of which nothing is known.
        *earlier, last = map(dict, stated.get(_ROUNDS, [{}]))
        first_model = str(stated["base_model"])
        last["weights"] = weights_fingerprint(folder)
        return first_model, [*earlier, last]
    except (yaml.YAMLError, ValueError, LookupError, TypeError) as error:
        warn(f"the new card names no lineage, since {card} is damaged ({first_line(error)})")
        return folder.resolve().name, []


def _lineage_section(name: str, earlier_rounds: list[Round]) -> list[str]:
    if not earlier_rounds:
        return []
    lines = ["## Lineage", "", f"This is round {len(earlier_rounds) + 1} on {name}. Before it:", ""]
    for number, earlier in enumerate(earlier_rounds, 1):
        training = earlier.get("training", "see its own card")
        lines.append(f"- Round {number}, the weights `{earlier.get('weights')}`: {training}.")
    return [*lines, ""]


def _training_section(recipe: Recipe, exported: Record, sources: dict[str, Any]) -> list[str]:
    settings = recipe.pretrain
    lines = [
        "## Training",
        "",
        f"Next-token loss, {_method(recipe)}, in {settings.precision}: step {exported['step']:,} "
        f"of {exported['steps']:,}, after {exported['tokens']:,} tokens. A step is "
        f"{settings.batch_size} sequences of {recipe.data.sequence_length:,} tokens, and the peak "
        f"learning rate {settings.learning_rate:g}.",
        "",
        "| Source | Kind | Documents | Tokens |",
        "|---|---|---|---|",
    ]
    for name, source in sources.items():
        lines.append(
            f"| {name} | {source['kind']} | {source['documents_out']:,} | {source['tokens']:,} |"
        )
    return [*lines, ""]


def _figures_section(
    base: Record, exported: Record, regressions: list[str], earlier_rounds: list[Round]
) -> list[str]:
    verdict = f"failed, and was overridden: {'; '.join(regressions)}" if regressions else "passed"
    base_label = f"Round {len(earlier_rounds)}" if earlier_rounds else "Base model"
    lines = [
        "## Figures",
        "",
        f"On {exported['validation_tokens']:,} held-out tokens. The gate {verdict}. Accuracy on "
        "questions is not measured here: compare both models with `tcrag eval`.",
        "",
        f"| | {base_label} | This model |",
        "|---|---|---|",
    ]
    labels = {key: label for key, label in _FIGURES.items() if key in base}
    for key in base:
        if key.startswith(_SOURCE_LOSS):
            labels[key] = f"Held-out loss, {key.removeprefix(_SOURCE_LOSS)}"
    for key, label in labels.items():
        lines.append(f"| {label} | {base[key]:.3f} | {exported[key]:.3f} |")
    return lines
