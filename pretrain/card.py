"""The model card of an export: what it was trained on, and what was measured."""

import json
from typing import TYPE_CHECKING, Any

import yaml
from huggingface_hub import metadata_load

from configs import Recipe
from pretrain.gating.card_sections import as_text, figures_section, replies_section
from pretrain.replay import REAL_USE, has_its_data
from pretrain.trainer.runs import Record, is_check
from tcrag_core.errors import first_line
from tcrag_core.models import weights_fingerprint
from tcrag_core.output.progress import warn
from tcrag_core.text.given import user_path

if TYPE_CHECKING:
    from pretrain.rows import SourceMix

_ROUNDS = "tcrag_rounds"  # This key of the front matter hands the lineage to the next round's card.
Round = dict[str, str]  # It describes the `training` of one round, and names its `weights`.


def model_card(
    recipe: Recipe,
    base: Record,
    exported: Record,
    regressions: list[str],
    adapter_share: float = 1.0,
    *,
    with_sources: bool = True,
    merged: bool = True,
) -> str:
    """The card names no path, and quotes nothing of the corpus or the exam.

    `exported` is the step's check, or its training record if it has none. Without `with_sources`
    the corpus is not read. The card of an adapter with no model beside it is not `merged`.
    """
    from pretrain.rows import training_mix  # This imports `datasets`, which takes seconds.

    name, earlier_rounds = _ancestry(recipe.model)
    base_label = f"Round {len(earlier_rounds)}" if earlier_rounds else "Base model"
    mix = training_mix(recipe) if with_sources else {}
    method = _method(recipe, merged)
    training = f"{exported['tokens']:,} tokens with a loss"
    if mix:
        trained = [name for name, source in mix.items() if source["tokens"]]
        training += f", of {', '.join(trained)}"
    training += f"; {method}"
    if adapter_share != 1:
        training += f", at a share of {adapter_share:g}"
    rounds = [*earlier_rounds, {"training": training}]
    lines = [
        "---",
        f"base_model: {json.dumps(name, ensure_ascii=False)}",
        f"library_name: {'transformers' if merged else 'peft'}",
        "tags: [medical, continued-pretraining, tcrag]",
        f"{_ROUNDS}: {json.dumps(rounds, ensure_ascii=False)}",
        "---",
        f"# {name}, with continued medical pretraining",
        "",
        "This is no medical device, and its output is no medical advice. It may repeat its "
        "training text. The base model's licence applies, and those of the data.",
        "",
        *_lineage_section(name, earlier_rounds),
        *_training_section(recipe, exported, method),
        *_mix_section(recipe, mix),
        "## Figures",
        "",
        *_share_notice(recipe, exported, adapter_share),
        *figures_section(base, exported, regressions, base_label),
        *replies_section(base, exported, base_label),
    ]
    return "\n".join(lines).rstrip() + "\n"


def can_list_sources(recipe: Recipe, inputs: dict[str, Any]) -> bool:
    """The corpus may have been packed again since the run of these `inputs` began."""
    has_data = has_its_data(recipe, inputs)
    if not has_data:
        warn("the run's corpus or replay is gone or was packed again, so the card lists no sources")
    return has_data


def _method(recipe: Recipe, merged: bool) -> str:
    rank = recipe.pretrain.lora_rank
    if not rank:
        return "all parameters"
    return f"LoRA of rank {rank}, {'merged' if merged else 'not merged'}"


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
        training = as_text(str(earlier.get("training", "see its own card")))
        lines.append(f"- Round {number}, the weights `{earlier.get('weights')}`: {training}.")
    return [*lines, ""]


def _training_section(recipe: Recipe, exported: Record, method: str) -> list[str]:
    settings = recipe.pretrain
    return [
        "## Training",
        "",
        f"Next-token loss, {method}, in {settings.precision}: step {exported['step']:,} of "
        f"{exported['steps']:,}, after {exported['tokens']:,} tokens with a loss. The whole run is "
        f"{_counted(settings.epochs, 'epoch')}. A step is "
        f"{_counted(settings.batch_size, 'sequence')} of up to {recipe.data.sequence_length:,} "
        f"tokens, and the peak learning rate is {settings.learning_rate:g}.",
        "",
    ]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _mix_section(recipe: Recipe, mix: dict[str, "SourceMix"]) -> list[str]:
    from pretrain.rows import source_kinds

    if not mix:
        return [
            "The corpus is no longer the one that was trained on, so its sources are not listed.",
            "",
        ]
    lines = [
        "One whole epoch holds these sources. In a chat, and in a rewrite that is a question with "
        "its answer, only the assistant's turns have a loss.",
        "",
        "| Source | Kind | Documents | Tokens | Tokens with a loss | Share of tokens |",
        "|---|---|---|---|---|---|",
    ]
    of_the_corpus = source_kinds(recipe.corpus_dir)
    for name, source in mix.items():
        kind = source["kind"]
        is_replay = name not in of_the_corpus
        if is_replay and name.startswith(REAL_USE):
            kind += ", real users' questions with a model's answers"
        elif is_replay or kind == "rewrite":
            kind += ", model-written"
        lines.append(
            f"| {as_text(name)} | {kind} | {source['documents']:,} | {source['tokens']:,} "
            f"| {source['predicted_tokens']:,} | {source['share']:.1%} |"
        )
    documents = sum(source["documents"] for source in mix.values())
    tokens = sum(source["tokens"] for source in mix.values())
    predicted = sum(source["predicted_tokens"] for source in mix.values())
    return [*lines, f"| **All** | | {documents:,} | {tokens:,} | {predicted:,} | 100.0% |", ""]


def _share_notice(recipe: Recipe, exported: Record, share: float) -> list[str]:
    if share == 1:
        return []
    what = "adapter" if recipe.pretrain.lora_rank else "change to the weights"
    notice = f"**This model holds a share of {share:g} of the {what}.**"
    if is_check(exported):
        notice += (
            f" The figures and replies below are those of the whole {what}, and were not "
            "measured at this share."
        )
    return [notice, ""]
