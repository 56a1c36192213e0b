"""Give the draft the target's vocabulary, as vLLM demands."""

from pathlib import Path

import torch

from inference.weights import load_model
from tcrag_core import models
from tcrag_core.atomic import new_folder
from tcrag_core.errors import TcragError


def match_vocabulary(draft: Path, target: Path, out: Path) -> None:
    """Write `draft` with the target's tokenizer and number of embedding rows."""
    if _base_tokens(draft) != _base_tokens(target):
        raise TcragError(
            f"The draft {draft} has another tokenizer than the target {target}, so it cannot "
            "propose the target's tokens. Set draft.model to a model of the target's family."
        )
    model = load_model(draft, gpu=False)
    target_config = models.read_config(target)
    had = model.config.vocab_size
    model.resize_token_embeddings(target_config["vocab_size"], mean_resizing=False)
    with torch.no_grad():
        # A mean row gets the mean logit, far below that of any likely token.
        for layer in (model.get_input_embeddings(), model.get_output_embeddings()):
            layer.weight[had:] = layer.weight[:had].mean(0)
    model.config.eos_token_id = target_config.get("eos_token_id")
    with new_folder(out) as folder:
        model.save_pretrained(folder)
        models.copy_tokenizer(target, folder)


def _base_tokens(folder: Path) -> dict[str, int]:
    """Added tokens may differ: Qwen2.5 has 19 more than Qwen1.5."""
    tokenizer = models.plain_tokenizer(models.tokenizer_json(folder))
    added = tokenizer.get_added_tokens_decoder()
    return {text: id_ for text, id_ in tokenizer.get_vocab().items() if id_ not in added}
