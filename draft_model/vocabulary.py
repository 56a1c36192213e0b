"""Give the draft the target's vocabulary, as vLLM demands."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors import SafetensorError
from torch import Tensor
from transformers import PreTrainedModel

from inference.weights import load_model
from tcrag_core import models
from tcrag_core.output.progress import warn
from tcrag_core.storage.atomic import new_folder, writing_to

# The logits of unusable rows fall by this much. In float32 e^-104 is already 0, and the rest is
# room for unusual text.
_PUSH = 300.0
_RIDGE = 1e-3


@torch.no_grad()
def match_vocabulary(draft: Path, target: Path, out: Path, texts: Sequence[list[int]] = ()) -> None:
    """Write `draft` with the target's tokenizer and embedding rows. `texts` are typical prompts.

    Rows that the target's tokenizer lacks, such as Qwen2.5's added tokens, are put out of reach.
    """
    model = load_model(draft, half=False)
    target_config = models.read_config(target)
    tokenizer_size = models.plain_tokenizer(models.tokenizer_json(target)).get_vocab_size()
    kept_rows = min(tokenizer_size, model.config.vocab_size)

    # 1. Every other row becomes the mean row. It gives the mean logit, which is never the largest.
    model.resize_token_embeddings(target_config["vocab_size"], mean_resizing=False)
    head = model.get_output_embeddings().weight
    for weight in (model.get_input_embeddings().weight, head):
        weight[kept_rows:] = weight[:kept_rows].mean(0)

    # 2. Rows that stand for no token are pushed down, so that they are never drafted.
    if tokenizer_size < len(head):
        head[tokenizer_size:] -= _PUSH * _constant_direction(model, texts, kept_rows)

    # 3. The draft is saved with the target's end token and tokenizer.
    model.config.eos_token_id = target_config.get("eos_token_id")
    with new_folder(out) as folder, writing_to(out, SafetensorError):
        model.save_pretrained(folder)
        models.copy_tokenizer(target, folder)


def _constant_direction(model: PreTrainedModel, texts: Sequence[list[int]], tokens: int) -> Tensor:
    """A d with h·d near 1 for every last hidden state h: the bias that the output layer lacks.

    A trained model's states lie in a narrow cone, so it has such a d. If there is none, this
    returns zeros.
    """
    # 1. Collect hidden states of the prompts and of random tokens, and hold a few out.
    generator = torch.Generator().manual_seed(0)
    noise = torch.randint(tokens, (16, 64), generator=generator).tolist()
    states = _hidden_states(model, [*texts, *noise[4:]])
    unseen = _hidden_states(model, noise[:4])

    # 2. Solve h·d = 1 by ridge regression.
    gram = states.T @ states
    gram += _RIDGE * gram.diagonal().mean() * torch.eye(len(gram))
    direction: Tensor = torch.linalg.solve(gram, states.sum(0))

    # 3. A negative h·d would make the pushed rows the likeliest, so test d on unseen text too.
    products = torch.cat([states, unseen]) @ direction
    if products.min() > 0.1:
        return direction.float()
    warn("ids that the target's tokenizer lacks get this draft's mean logit: rare, but possible")
    return torch.zeros(len(direction))


def _hidden_states(model: PreTrainedModel, texts: Sequence[list[int]]) -> Tensor:
    """The last hidden state of every token, in the shape [tokens, width]."""
    states = [model.base_model(torch.tensor([ids])).last_hidden_state[0] for ids in texts]
    return torch.cat(states).double()
