"""Stand-ins for torch's `varlen_attn`, which runs on a GPU only, with each release's signature."""

from itertools import pairwise

import torch


def torch_2_11(
    query,
    key,
    value,
    cu_seq_q,
    cu_seq_k,
    max_q,
    max_k,
    *,
    return_aux=None,
    scale=None,
    window_size=(-1, -1),
):
    """Flash attention's arithmetic, written out. It asserts what the kernel takes on trust."""
    assert return_aux is None
    assert window_size in [(-1, -1), (-1, 0)]
    for states, bounds, longest in [
        (query, cu_seq_q, max_q),
        (key, cu_seq_k, max_k),
        (value, cu_seq_k, max_k),
    ]:
        assert states.dim() == 3 and states.stride(-1) == 1
        assert bounds.dtype == torch.int32
        assert bounds[0] == 0 and bounds[-1] == len(states)
        assert longest == bounds.diff().max()
    if scale is None:
        scale = query.shape[-1] ** -0.5
    group = query.shape[1] // key.shape[1]
    key = key.repeat_interleave(group, dim=1)
    value = value.repeat_interleave(group, dim=1)
    outputs = []
    spans = zip(pairwise(cu_seq_q.tolist()), pairwise(cu_seq_k.tolist()), strict=True)
    for query_span, key_span in spans:
        queries = slice(*query_span)
        keys = slice(*key_span)
        scores = scale * torch.einsum("qhd,khd->hqk", query[queries], key[keys])
        if window_size == (-1, 0):
            # FlashAttention-2 lines the last query up with the last key.
            _, rows, columns = scores.shape
            seen = torch.ones(rows, columns, dtype=torch.bool).tril(columns - rows)
            scores = scores.masked_fill(~seen, -torch.inf)
        outputs.append(torch.einsum("hqk,khd->qhd", scores.softmax(-1), value[keys]))
    return torch.cat(outputs)


def torch_2_13(
    query,
    key,
    value,
    cu_seq_q,
    cu_seq_k,
    max_q,
    max_k,
    *,
    return_aux=None,
    scale=None,
    window_size=(-1, -1),
    enable_gqa=False,
    seqused_k=None,
    block_table=None,
    num_splits=None,
):
    assert (seqused_k, block_table, num_splits) == (None, None, None)
    if not enable_gqa and query.shape[1] != key.shape[1]:
        raise ValueError("Fewer key heads than query heads need enable_gqa.")
    positional = (query, key, value, cu_seq_q, cu_seq_k, max_q, max_k)
    return torch_2_11(*positional, return_aux=return_aux, scale=scale, window_size=window_size)
