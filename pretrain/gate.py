"""The gate: is a checkpoint worse than the base model, by more than the recipe allows?"""

from collections.abc import Container, Sequence
from operator import itemgetter

from configs.schema import GateSettings
from pretrain.trainer.runs import Record, held_out


def regressions(base: Record, now: Record, tolerance: GateSettings) -> list[str]:
    """A figure that could not be measured, as the replies of a model with no chat, is absent."""
    found = []
    for key in ("medical_loss", "general_loss"):
        if key in base and now[key] > base[key] * (1 + getattr(tolerance, key)):
            found.append(
                f"the {key.replace('_', ' ')} rose from {base[key]:.3f} to {now[key]:.3f}, by over "
                f"{getattr(tolerance, key):.0%} (pretrain.gate.{key})"
            )
    key = "replies_ended"
    if key in base and round(base[key] - now[key], 9) > tolerance.replies_ended:
        found.append(
            f"the share of chat replies that end fell from {base[key]:.0%} to {now[key]:.0%}, by "
            f"over {100 * tolerance.replies_ended:.0f} points (pretrain.gate.{key})"
        )
    return found


def best_step(
    records: Sequence[Record], tolerance: GateSettings, among: Container[int]
) -> int | None:
    """Of the checks that pass, the one with the lowest held-out loss."""
    base, *later = held_out(records)
    passing = [
        record
        for record in later
        if record["step"] in among and not regressions(base, record, tolerance)
    ]
    loss = "medical_loss" if "medical_loss" in base else "validation_loss"
    best = min(passing, key=itemgetter(loss), default=None)
    return best["step"] if best else None
