"""How far the draft's q is from the target's p, of which the top k entries are known."""

from functools import partial

import torch
from torch import Tensor

from inference.local.decoding import distribution
from pretrain.trainer.batches import Batch
from pretrain.trainer.network.losses import Objective

_TINY = 1e-7
_COLDEST = 0.3  # a greedy distribution has no gradient


def objective_of(loss: str, temperature: float) -> Objective:
    if loss == "kl":
        return forward_kl
    return partial(total_variation, temperature=max(temperature, _COLDEST))


def forward_kl(logits: Tensor, batch: Batch, rows: slice) -> Tensor:
    """KL(p || q) for each token, over the top k and one bucket for all the rest."""
    log_p, logits = batch.top_logprobs[rows], logits.float()
    log_q = logits.gather(-1, batch.top_ids[rows]) - logits.logsumexp(-1, keepdim=True)
    rest_p, rest_q = ((1 - known.exp().sum(-1)).clamp(min=_TINY) for known in (log_p, log_q))
    return (log_p.exp() * (log_p - log_q)).sum(-1) + rest_p * (rest_p / rest_q).log()


def total_variation(logits: Tensor, batch: Batch, rows: slice, temperature: float) -> Tensor:
    """The chance that a drafted token falls: 1 - the sum of min(p, q), with p cut to its top k."""
    p = distribution(batch.top_logprobs[rows], temperature)
    q = distribution(logits.float(), temperature).gather(-1, batch.top_ids[rows])
    return 1 - torch.minimum(p, q).sum(-1)


def was_drafted(logits: Tensor, batch: Batch, rows: slice, temperature: float) -> Tensor:
    """Given the token that the target's text has here, the chance that it stood as drafted.

    It comes out with probability p, and as an accepted proposal with min(p, q): so min(1, q / p).
    """
    labels = batch.labels[rows, None]
    p = distribution(batch.top_logprobs[rows], temperature) * (batch.top_ids[rows] == labels)
    q = distribution(logits.float(), temperature).gather(-1, labels)[:, 0]
    # A token beyond the top k is less likely than the last of those. Take it to be as likely.
    floor = distribution(batch.top_logprobs[rows], temperature)[:, -1].clamp(min=_TINY)
    return (q / torch.maximum(p.sum(-1), floor)).clamp(max=1)
