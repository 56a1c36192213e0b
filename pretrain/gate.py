"""The export gate: is a checkpoint worse than the base model, by more than the recipe allows?"""

from collections.abc import Container, Sequence
from operator import itemgetter

from configs.schema import GateSettings
from pretrain.trainer.runs import Record, held_out


def regressions(base: Record, now: Record, tolerance: GateSettings) -> list[str]:
    """Describe each figure of `now` that is too much worse than in `base`.

    A figure that `base` lacks is skipped. A model with no chat template has no replies, say.
    """
    found = []
    allowed_rises = {"medical_loss": tolerance.medical_loss, "general_loss": tolerance.general_loss}
    for key, allowed_rise in allowed_rises.items():
        if key in base and now[key] > base[key] * (1 + allowed_rise):
            found.append(
                f"the {key.replace('_', ' ')} rose from {base[key]:.3f} to {now[key]:.3f}, by over "
                f"{allowed_rise:.0%} (pretrain.gate.{key})"
            )
    key = "replies_ended"
    if key in base:
        fall = round(base[key] - now[key], 9)  # Unrounded, 1 - 0.85 would be over 0.15.
        if fall > tolerance.replies_ended:
            found.append(
                f"the share of chat replies that end fell from {base[key]:.0%} to {now[key]:.0%}, "
                f"by over {100 * tolerance.replies_ended:.0f} points (pretrain.gate.{key})"
            )
    return found


def best_step(
    records: Sequence[Record], tolerance: GateSettings, among: Container[int]
) -> int | None:
    """Of the steps in `among` that pass the export gate, the one with the lowest held-out loss."""
    base, *later = held_out(records)
    candidates = [check for check in later if check["step"] in among]
    passing = [check for check in candidates if not regressions(base, check, tolerance)]
    loss = "medical_loss" if "medical_loss" in base else "validation_loss"
    best = min(passing, key=itemgetter(loss), default=None)
    return best["step"] if best else None
