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

_PUSH = 300.0  # logits: with room for unusual text, since e^-104 is 0 in float32
_RIDGE = 1e-3


@torch.no_grad()
def match_vocabulary(draft: Path, target: Path, out: Path, texts: Sequence[list[int]] = ()) -> None:
    """Write `draft` with the target's tokenizer and embedding rows. `texts` are typical prompts.

    Rows that the target's tokenizer lacks, such as Qwen2.5's added tokens, are put out of reach.
    """
    model, config = load_model(draft, half=False), models.read_config(target)
    known = models.plain_tokenizer(models.tokenizer_json(target)).get_vocab_size()
    learned = min(known, model.config.vocab_size)
    model.resize_token_embeddings(config["vocab_size"], mean_resizing=False)
    head = model.get_output_embeddings().weight
    for weight in (model.get_input_embeddings().weight, head):
        weight[learned:] = weight[:learned].mean(0)  # the mean logit, which is never the largest
    if known < len(head):
        head[known:] -= _PUSH * _constant_direction(model, texts, learned)
    model.config.eos_token_id = config.get("eos_token_id")
    with new_folder(out) as folder, writing_to(out, SafetensorError):
        model.save_pretrained(folder)
        models.copy_tokenizer(target, folder)


def _constant_direction(model: PreTrainedModel, texts: Sequence[list[int]], tokens: int) -> Tensor:
    """A d with h·d near 1 for every last hidden state h: the bias that the output layer lacks.

    A trained model's states lie in a narrow cone, so there is one. Where there is none, zero: a
    negative h·d would make those rows the likeliest, so d must also hold on text it never saw.
    """

    def states_of(rows: Sequence[list[int]]) -> Tensor:  # [tokens, width]
        passes = (model.base_model(torch.tensor([ids])).last_hidden_state[0] for ids in rows)
        return torch.cat(list(passes)).double()

    noise = torch.randint(tokens, (16, 64), generator=torch.Generator().manual_seed(0)).tolist()
    states, unseen = states_of([*texts, *noise[4:]]), states_of(noise[:4])
    gram = states.T @ states
    gram += _RIDGE * gram.diagonal().mean() * torch.eye(len(gram))
    direction: Tensor = torch.linalg.solve(gram, states.sum(0))
    if (torch.cat([states, unseen]) @ direction).min() > 0.1:
        return direction.float()
    warn("ids that the target's tokenizer lacks get this draft's mean logit: rare, but possible")
    return torch.zeros(len(direction))
