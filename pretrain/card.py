"""The model card of an export: what it was trained on, and what was measured."""

import json

import yaml
from huggingface_hub import metadata_load

from configs import Recipe
from pretrain.trainer.runs import Record
from tcrag_core.errors import first_line
from tcrag_core.models import weights_fingerprint
from tcrag_core.output.progress import warn
from tcrag_core.text.given import user_path

_ROUNDS = "tcrag_rounds"  # in the front matter, from which a further round's card takes it
_FIGURES = {
    "medical_loss": "Medical held-out loss",
    "general_loss": "Loss on a small model-written general set",
    "replies_ended": "Share of chat replies that end",
}


def model_card(recipe: Recipe, base: Record, exported: Record, regressions: list[str]) -> str:
    """It names no path, and quotes nothing of the corpus."""
    settings = recipe.pretrain
    name, earlier_rounds = _ancestry(recipe.model)
    method = (
        f"LoRA of rank {settings.lora_rank}, merged" if settings.lora_rank else "all parameters"
    )
    sources = json.loads((recipe.corpus_dir / "report.json").read_bytes())["sources"]
    prefix = "validation_loss/"
    labels = _FIGURES | {k: f"Held-out loss, {k[len(prefix) :]}" for k in base if prefix in k}
    verdict = f"failed, and was overridden: {'; '.join(regressions)}" if regressions else "passed"
    before = f"Round {len(earlier_rounds)}" if earlier_rounds else "Base model"
    training = f"{exported['tokens']:,} tokens of {', '.join(sources)}; {method}"
    lines = [
        "---",
        f"base_model: {json.dumps(name, ensure_ascii=False)}",
        "library_name: transformers",
        "tags: [medical, continued-pretraining, tcrag]",
        f"{_ROUNDS}: {json.dumps([*earlier_rounds, {'training': training}], ensure_ascii=False)}",
        "---",
        f"# {name}, with continued medical pretraining",
        "",
        "This is no medical device, and its output is no medical advice. It may repeat its "
        "training text. The base model's licence applies, and those of the data.",
        "",
        *_lineage_section(name, earlier_rounds),
        "## Training",
        "",
        f"Next-token loss, {method}, in {settings.precision}: step {exported['step']:,} of "
        f"{exported['steps']:,}, after {exported['tokens']:,} tokens. A step is "
        f"{settings.batch_size} sequences of {recipe.data.sequence_length:,} tokens, and the peak "
        f"learning rate {settings.learning_rate:g}.",
        "",
        "| Source | Kind | Documents | Tokens |",
        "|---|---|---|---|",
        *(
            f"| {source} | {s['kind']} | {s['documents_out']:,} | {s['tokens']:,} |"
            for source, s in sources.items()
        ),
        "",
        "## Figures",
        "",
        f"On {exported['validation_tokens']:,} held-out tokens. The gate {verdict}. Accuracy on "
        "questions is not measured here: compare both models with `tcrag eval`.",
        "",
        f"| | {before} | This model |",
        "|---|---|---|",
        *(
            f"| {text} | {base[k]:.3f} | {exported[k]:.3f} |"
            for k, text in labels.items()
            if k in base
        ),
    ]
    return "\n".join(lines) + "\n"


def _ancestry(model: str) -> tuple[str, list[dict[str, str]]]:
    """The model that the first round began from, and the rounds of ours that led to `model`."""
    folder = user_path(model)
    if not folder.is_dir():
        return model, []
    card = folder / "README.md"
    try:
        stated = (metadata_load(card) if card.is_file() else None) or {}
        if "tcrag" not in stated.get("tags", ()):
            return folder.resolve().name, []
        # The cards of the first release list no rounds.
        *earlier, last = map(dict, stated.get(_ROUNDS, [{}]))
        return str(stated["base_model"]), [
            *earlier,
            last | {"weights": weights_fingerprint(folder)},
        ]
    except (yaml.YAMLError, ValueError, LookupError, TypeError) as error:
        warn(f"the new card names no lineage, since {card} is damaged ({first_line(error)})")
        return folder.resolve().name, []


def _lineage_section(name: str, earlier_rounds: list[dict[str, str]]) -> list[str]:
    if not earlier_rounds:
        return []
    lines = ["## Lineage", "", f"This is round {len(earlier_rounds) + 1} on {name}. Before it:", ""]
    for number, earlier in enumerate(earlier_rounds, 1):
        training = earlier.get("training", "see its own card")
        lines.append(f"- Round {number}, the weights `{earlier.get('weights')}`: {training}.")
    return [*lines, ""]
