"""Find the draft that was distilled for a model, and check that a draft fits its target."""

from pathlib import Path
from typing import Any

from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import warn, warn_of_small_run
from tcrag_core.storage.manifest import Format

DRAFT = Format("draft run", 1)
STOCK = "stock"  # in a draft run: the draft before distillation, with the target's vocabulary
HELD_OUT = "held_out.jsonl"  # likewise: the requests that it was not trained on
NOTE = "tcrag"  # the key of a draft's config.json that holds `target` and `speculative_tokens`
_DEFAULT_LOOKAHEAD = 4
_LEAST_SAVING = 0.001  # A draft that has learnt nothing may gain less than this by rounding.


def draft_for(target: Path, run: Path) -> Path:
    """The draft to serve by default: the distilled one, if it is better than the stock one."""
    distilled = distilled_draft(target, run)
    if draft_helped(DRAFT.require(run, "").results):
        return distilled
    stock = run / STOCK
    if not stock.is_dir():
        raise TcragError(
            f"{distilled} was no better than the stock draft on held-out questions, and {stock} "
            f"is gone. Serve it all the same with --draft {distilled}, or do without a draft: "
            "serve.speculation=none."
        )
    warn_of_small_run(
        f"the distilled draft was no better than the stock one on held-out questions, so {stock} "
        f"is used. To use the distilled one all the same: --draft {distilled}"
    )
    return stock


def draft_helped(results: dict[str, Any]) -> bool:
    """The gate: the whole 95% interval of the saving in rejected tokens must lie above zero."""
    if "fewer_rejected" not in results:  # The first release stored no paired interval.
        return bool(results["acceptance_after"] > results["acceptance_before"])
    if results.get("documents") == 1:  # One document gives no interval.
        return False
    low, high = results["fewer_rejected"]["interval"]
    return bool(low > 0 and high >= _LEAST_SAVING)


def distilled_draft(target: Path, run: Path) -> Path:
    """The draft that `run` trained, whatever the gate says of it."""
    manifest = DRAFT.require(
        run, "Run `make distill` first, or do without a draft: serve.speculation=none."
    )
    if manifest.inputs["target"] != models.weights_fingerprint(target):
        raise TcragError(
            f"{run} was distilled for other weights than {target}. Run `make distill`."
        )
    return run / "model"


def lookahead(draft: Path | None, stated: int | None) -> int:
    """How many tokens to draft at a time: the stated number, or else the draft's own."""
    note = models.read_config(draft).get(NOTE, {}) if draft else {}
    if stated is not None:
        return stated
    return int(note.get("speculative_tokens") or _DEFAULT_LOOKAHEAD)


def has_same_tokens(draft: Path, target: Path) -> bool:
    """Added tokens may differ: Qwen2.5 has 19 more than Qwen1.5."""

    def base_tokens(folder: Path) -> dict[str, int]:
        tokenizer = models.plain_tokenizer(models.tokenizer_json(folder))
        added = tokenizer.get_added_tokens_decoder()
        return {text: id_ for text, id_ in tokenizer.get_vocab().items() if id_ not in added}

    return base_tokens(draft) == base_tokens(target)


def require_same_tokens(draft: Path, target: Path) -> None:
    if not has_same_tokens(draft, target):
        raise TcragError(
            f"The draft {draft} has another tokenizer than the target {target}, so it cannot "
            "propose the target's tokens. Take a draft of the target's family (draft.model)."
        )


def require_fitting(draft: Path, target: Path) -> None:
    require_same_tokens(draft, target)
    draft_config = models.read_config(draft)
    draft_rows = draft_config.get("vocab_size")
    target_rows = models.read_config(target).get("vocab_size")
    if draft_rows != target_rows:
        raise TcragError(
            f"{draft} has {draft_rows} embedding rows and {target} has {target_rows}. "
            "`tcrag distill` makes them equal."
        )
    was_distilled = NOTE in draft_config
    if was_distilled and draft_config[NOTE]["target"] != models.weights_fingerprint(target):
        warn(f"{draft} was distilled for other weights, so fewer of its tokens will be accepted")
