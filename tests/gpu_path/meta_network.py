"""The network and the rows of a real run, in bf16 on the meta device, where nothing is stored."""

import torch
from transformers import AutoModelForCausalLM

from pretrain.trainer.batches import collate
from pretrain.trainer.network import attention
from pretrain.trainer.network.model import build_network

LENGTH = 4096


def meta_network(config, settings):
    """It takes the GPU's path: Liger's kernels and torch's flash attention."""
    attention.has_flash_attention = lambda device, dtype: True
    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
        network = build_network(model, settings, fused=True)
    return network.to(torch.bfloat16).train()  # DeepSpeed casts the adapters too


def document_batch(settings, length):
    """Each row is one document, which is the most work that a row can be."""
    row = {"input_ids": [1] * length, "lengths": [length]}
    return collate([row] * settings.micro_batch_size, "meta")


def tree_batch(settings, length):
    """A prompt with two samples, and the target's top k for each of their predictions."""
    sample = 100
    known = 2 * (sample - 1) * settings.top_k
    row = {
        "input_ids": [1] * length,
        "lengths": [length - 2 * sample, sample, sample],
        "parents": [-1, 0, 0],
        "trained": [False, True, True],
        "top_ids": [1] * known,
        "top_logprobs": [-5.0] * known,
    }
    return collate([row] * settings.micro_batch_size, "meta")
