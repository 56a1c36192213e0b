"""How far the draft's q is from the target's p, of which the top k entries are known."""

import torch
from torch import Tensor, nn

from inference.decoding import distribution
from pretrain.batches import IGNORED, Batch

_TINY = 1e-7


def distillation_objective(model: nn.Module, batch: Batch, temperature: float) -> dict[str, Tensor]:
    output = model(batch["input_ids"], position_ids=batch["position_ids"], use_cache=False)
    labelled = batch["labels"][:, 1:] != IGNORED
    logits = output.logits[:, :-1][labelled].float()  # [tokens, vocabulary]
    ids, log_p = batch["top_ids"][:, 1:][labelled].long(), batch["top_logprobs"][:, 1:][labelled]
    sums = {"loss": forward_kl(logits, ids, log_p).sum()}
    if not torch.is_grad_enabled():
        sums["acceptance"] = acceptance(logits, ids, log_p, temperature).sum()
    return sums


def forward_kl(logits: Tensor, ids: Tensor, log_p: Tensor) -> Tensor:
    """KL(p || q) for each token, over the top k and one bucket for all the rest."""
    log_q = logits.gather(-1, ids) - logits.logsumexp(-1, keepdim=True)
    rest_p, rest_q = ((1 - known.exp().sum(-1)).clamp(min=_TINY) for known in (log_p, log_q))
    return (log_p.exp() * (log_p - log_q)).sum(-1) + rest_p * (rest_p / rest_q).log()


def acceptance(logits: Tensor, ids: Tensor, log_p: Tensor, temperature: float) -> Tensor:
    """The chance that a drafted token stands: the sum of min(p, q), with p cut to its top k."""
    p, q = distribution(log_p, temperature), distribution(logits, temperature)
    return torch.minimum(p, q.gather(-1, ids)).sum(-1)
