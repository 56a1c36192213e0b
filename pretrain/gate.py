"""The export gate: is a checkpoint worse than the base model, by more than the recipe allows?"""

from collections.abc import Container, Sequence
from operator import itemgetter
from statistics import fmean
from typing import Any, get_args

from configs.schema import GateSettings
from pretrain.gating.changes import FIGURES, Change, Figure, chance_of_fall, change_of, outcomes_of
from pretrain.trainer.runs import Record, held_out
from tcrag_core.text.language import Language

# Noise alone blocks a checkpoint with at most this chance. Each figure gets an equal part of it.
LEVEL = 0.05
_FIRST_CHAT_PROMPTS = 16  # A check of version 1 asked only these, and kept only their share.


def regressions(base: Record, now: Record, tolerance: GateSettings) -> list[str]:
    """Describe each figure of `now` that is too much worse than in `base`.

    A share must fall by more than its tolerance, and by more than noise would explain. A figure
    that either record lacks is skipped, and `not_compared` names it.
    """
    found = _risen_losses(base, now, tolerance)
    compared = changes(base, now)
    for figure, change in compared.items():
        allowed = getattr(tolerance, figure.setting)
        before = fmean(change.before)
        after = fmean(change.after)
        differences = change.differences
        is_beyond_noise = chance_of_fall(differences) <= LEVEL / len(compared)
        if is_beyond_noise and _falls_by_over(before, after, allowed):
            worse = sum(difference < 0 for difference in differences)
            better = sum(difference > 0 for difference in differences)
            found.append(
                f"{figure.label} fell from {before:.1%} to {after:.1%}, by over "
                f"{100 * allowed:g} points and beyond the noise, with {worse:,} of "
                f"{len(differences):,} items worse and {better:,} better "
                f"(pretrain.gate.{figure.setting})"
            )
    return found + _unpaired_fall_of_replies(base, now, tolerance)


def changes(base: Record, now: Record) -> dict[Figure, Change]:
    """Of each figure for which the two checks share some items."""
    found = {}
    for figure in FIGURES:
        change = change_of(base, now, figure.key)
        if change:
            found[figure] = change
    return found


def not_compared(base: Record, now: Record) -> list[str]:
    """Say what one of the two checks measured, and the gate could not compare in pairs."""
    notes = []
    subjects = {
        "exam_accuracy": "the exam",
        "protocol": "the agent's protocol",
        "replies_ended": "the share of chat replies that end",
    }
    for key, subject in subjects.items():
        old = outcomes_of(base, key)
        new = outcomes_of(now, key)
        unpaired = len(new.keys() - old.keys())
        if key == "replies_ended" and _replies_cannot_be_paired(base, now):
            notes.append(
                f"{subject} was compared with no allowance for noise, since a check of version 1 "
                "kept no outcomes"
            )
        elif old and not new:
            notes.append(f"{subject} was not compared, since this checkpoint was not asked")
        elif new and unpaired == len(new):
            notes.append(f"{subject} was not compared, since the base model was not asked the same")
        elif unpaired:
            notes.append(
                f"{unpaired:,} of {len(new):,} items of {subject} were not compared, since the "
                "base model was not asked them"
            )
    return notes


def summary(base: Record, now: Record) -> dict[str, Any]:
    """The comparison as JSON, without the items. `protocol/zh` is a figure in one language."""
    figures = {figure.key: change.summary() for figure, change in changes(base, now).items()}
    for key in ("exam_accuracy", "protocol"):
        for language in get_args(Language):
            change = change_of(base, now, key, language)
            if change and len(change.after) < figures[key]["items"]:
                figures[f"{key}/{language}"] = change.summary()
    return {"figures": figures, "not_compared": not_compared(base, now)}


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


def _risen_losses(base: Record, now: Record, tolerance: GateSettings) -> list[str]:
    found = []
    allowed_rises = {"medical_loss": tolerance.medical_loss, "general_loss": tolerance.general_loss}
    for key, allowed_rise in allowed_rises.items():
        if key in base and key in now and now[key] > base[key] * (1 + allowed_rise):
            found.append(
                f"the {key.replace('_', ' ')} rose from {base[key]:.3f} to {now[key]:.3f}, by over "
                f"{allowed_rise:.0%} (pretrain.gate.{key})"
            )
    return found


def _falls_by_over(before: float, after: float, allowed: float) -> bool:
    return round(before - after, 9) > allowed  # Unrounded, 1 - 0.85 would be over 0.15.


def _replies_cannot_be_paired(base: Record, now: Record) -> bool:
    key = "replies_ended"
    has_outcomes = bool(outcomes_of(base, key) and outcomes_of(now, key))
    return key in base and key in now and not has_outcomes


def _unpaired_fall_of_replies(base: Record, now: Record, tolerance: GateSettings) -> list[str]:
    """Beside a check of version 1, the tolerance alone decides, on the prompts that it asked."""
    if not _replies_cannot_be_paired(base, now):
        return []
    before = _share_of_first_replies(base)
    after = _share_of_first_replies(now)
    if not _falls_by_over(before, after, tolerance.replies_ended):
        return []
    return [
        f"the share of chat replies that end fell from {before:.0%} to {after:.0%}, by over "
        f"{100 * tolerance.replies_ended:.0f} points (pretrain.gate.replies_ended)"
    ]


def _share_of_first_replies(check: Record) -> float:
    first = list(outcomes_of(check, "replies_ended").values())[:_FIRST_CHAT_PROMPTS]
    return sum(first) / len(first) if first else float(check["replies_ended"])
