"""What every baseline is built from. Start at `attempt.py`."""

from evaluation.baselines.toolkit.attempt import ANSWER, THOUGHT, Attempt
from evaluation.baselines.toolkit.baseline import Baseline
from evaluation.baselines.toolkit.prompt_text import PromptText
from evaluation.baselines.toolkit.spans import first_sentence, token_words

__all__ = [
    "ANSWER",
    "THOUGHT",
    "Attempt",
    "Baseline",
    "PromptText",
    "first_sentence",
    "token_words",
]
