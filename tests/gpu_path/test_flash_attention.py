import inspect

import pytest
import torch
from torch.nn.attention.varlen import varlen_attn

from pretrain.trainer.batches import collate
from pretrain.trainer.network import attention
from tests.gpu_path import varlen

PACKED = {"input_ids": [1] * 12, "lengths": [4, 1, 7]}
TREE = {"input_ids": [1] * 16, "lengths": [5, 2, 3, 4, 2], "parents": [-1, 0, 0, 2, 2]}
BATCHES = {"packed": [PACKED], "tree": [TREE], "mixed": [PACKED, TREE, TREE], "filler": []}


def output_and_gradients(rows):
    """Six query heads share two key heads, and the scale is not the default."""
    pieces = collate(rows).pieces
    tokens = sum(pieces.lengths)
    torch.manual_seed(0)
    states = [torch.randn(1, heads, tokens, 8, requires_grad=True) for heads in (6, 2, 2)]
    output, _ = attention.packed_attention(None, *states, None, pieces=pieces, scaling=0.7)
    return output, torch.autograd.grad(output, states, torch.randn(output.shape))


@pytest.mark.parametrize("stand_in", [varlen.torch_2_11, varlen.torch_2_13])
@pytest.mark.parametrize("batch", BATCHES)
def test_flash_attention_is_asked_for_what_the_plain_path_computes(batch, stand_in, monkeypatch):
    expected = output_and_gradients(BATCHES[batch])
    monkeypatch.setattr(attention, "has_flash_attention", lambda device, dtype: True)
    monkeypatch.setattr(attention, "varlen_attn", stand_in)
    monkeypatch.delattr(attention, "scaled_dot_product_attention")
    torch.testing.assert_close(output_and_gradients(BATCHES[batch]), expected)


def test_the_installed_torch_has_the_signature_of_a_stand_in():
    def parameters(function):
        found = inspect.signature(function).parameters.values()
        return [(each.name, each.kind, each.default) for each in found]

    assert parameters(varlen_attn) in [parameters(varlen.torch_2_11), parameters(varlen.torch_2_13)]
