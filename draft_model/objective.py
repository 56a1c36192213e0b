"""How far the draft's q is from the target's p, of which the top k entries are known."""

from functools import partial

import torch
from torch import Tensor

from inference.local.decoding import distribution
from pretrain.trainer.batches import Batch
from pretrain.trainer.network.losses import Objective

_TINY = 1e-7
_COLDEST = 0.3  # A greedy distribution has no gradient, so training takes at least this.


def objective_of(loss: str, temperature: float) -> Objective:
    if loss == "kl":
        return forward_kl
    return partial(total_variation, temperature=max(temperature, _COLDEST))


def forward_kl(logits: Tensor, batch: Batch, rows: slice) -> Tensor:
    """KL(p || q) for each token, over the top k and one bucket for all the rest."""
    logits = logits.float()
    log_p = batch.top_logprobs[rows]
    log_q = logits.gather(-1, batch.top_ids[rows]) - logits.logsumexp(-1, keepdim=True)
    rest_p = _rest(log_p)
    rest_q = _rest(log_q)
    over_the_top = (log_p.exp() * (log_p - log_q)).sum(-1)
    over_the_rest = rest_p * (rest_p / rest_q).log()
    return over_the_top + over_the_rest


def _rest(top_logprobs: Tensor) -> Tensor:
    """The probability of all the tokens beyond the top k."""
    return (1 - top_logprobs.exp().sum(-1)).clamp(min=_TINY)


def total_variation(logits: Tensor, batch: Batch, rows: slice, temperature: float) -> Tensor:
    """The chance that a drafted token is rejected: 1 - Σ min(p, q), with p cut to its top k."""
    p = distribution(batch.top_logprobs[rows], temperature)
    q = distribution(logits.float(), temperature).gather(-1, batch.top_ids[rows])
    return 1 - torch.minimum(p, q).sum(-1)


def was_drafted(logits: Tensor, batch: Batch, rows: slice, temperature: float) -> Tensor:
    """Given the token that the target's text has here, the chance that it stood as drafted.

    It comes out with probability p, and as an accepted proposal with min(p, q): so min(1, q / p).
    """
    labels = batch.labels[rows, None]
    top_p = distribution(batch.top_logprobs[rows], temperature)
    is_label = batch.top_ids[rows] == labels
    known_p = (top_p * is_label).sum(-1)
    # A token beyond the top k is less likely than the last of those. Take it to be as likely.
    least_p = top_p[:, -1].clamp(min=_TINY)
    p = torch.maximum(known_p, least_p)
    q = distribution(logits.float(), temperature).gather(-1, labels)[:, 0]
    return (q / p).clamp(max=1)
