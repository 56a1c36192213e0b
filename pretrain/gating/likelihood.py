"""Answer exam questions by the likelihood of their options, with each stem computed once."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from pretrain.gating.questions import ExamQuestion
from pretrain.trainer.batches import collate
from pretrain.trainer.learner import Learner
from pretrain.trainer.network.attention import NO_PARENT
from pretrain.trainer.network.losses import next_token_loss
from pretrain.trainer.network.model import losses

_PASS_TOKENS = 4096  # A pass keeps no activations, so it takes far less memory than training's.


@torch.no_grad()
def answered_rightly(learner: Learner, questions: Sequence[ExamQuestion]) -> list[bool]:
    """Every rank must call this with the same questions, and gets all the outcomes."""
    learner.engine.eval()
    rows = [tree_row(question) for question in questions]
    passes = _passes(rows)
    own_passes = list(learner.share(range(len(passes))))
    right = torch.zeros(len(questions), dtype=torch.long)
    for turn in range(math.ceil(len(passes) / learner.accelerator.num_processes)):
        # A rank with no question left makes an empty pass, since ZeRO runs in lockstep.
        indices = passes[own_passes[turn]] if turn < len(own_passes) else []
        batch = collate([rows[index] for index in indices]).to(learner.accelerator.device)
        _, each = losses(learner.engine, batch, next_token_loss)
        sizes = [sum(map(len, questions[index].options)) for index in indices]
        for index, token_losses in zip(indices, each.cpu().split(sizes), strict=True):
            right[index] = is_right(questions[index], token_losses)
    return [bool(outcome) for outcome in learner.total(right).tolist()]


def tree_row(question: ExamQuestion) -> dict[str, Any]:
    """The stem, and each option as a piece that continues it.

    No loss crosses from one piece to the next, so each option opens with the prompt's last token.
    """
    *stem, last = question.prompt
    pieces = [stem, *([last, *option] for option in question.options)]
    count = len(question.options)
    return {
        "input_ids": [token for piece in pieces for token in piece],
        "lengths": [len(piece) for piece in pieces],
        "parents": [NO_PARENT] + [0] * count,
        "trained": [False] + [True] * count,
    }


def is_right(question: ExamQuestion, token_losses: Tensor) -> bool:
    """Whether the right option has the highest mean log-probability. A tie counts as wrong.

    An option that the prompt lists is only copied after its first words. Its mean would favour the
    longest, so there the sum decides.
    """
    options = token_losses.split([len(option) for option in question.options])
    scores = [-float(each.sum() if question.lists_options else each.mean()) for each in options]
    right_score = scores.pop(question.right)
    return all(right_score > score for score in scores)


def _passes(rows: Sequence[dict[str, Any]]) -> list[list[int]]:
    """The indices of the rows that go through the model together."""
    passes: list[list[int]] = []
    room = 0
    for index, row in enumerate(rows):
        tokens = len(row["input_ids"])
        if tokens > room:
            passes.append([])
            room = _PASS_TOKENS
        passes[-1].append(index)
        room -= tokens
    return passes
