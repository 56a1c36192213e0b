import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModelForCausalLM

from draft_model.trees import tree_rows
from pretrain.trainer.batches import collate
from pretrain.trainer.network.losses import next_token_loss
from pretrain.trainer.network.model import Network, losses

TOKENS = st.lists(st.integers(5, 7), min_size=1, max_size=6)


def continuation(prompt, ids):
    return {
        "question": "q",
        "prompt": prompt,
        "ids": ids,
        "top_ids": ids,
        "top_logprobs": [0.0] * len(ids),
    }


@given(st.lists(st.tuples(TOKENS, TOKENS), min_size=1, max_size=12), st.integers(1, 60))
def test_every_continuation_stands_once_after_its_whole_prompt(pairs, row_tokens):
    found = []
    for row in tree_rows([continuation(*pair) for pair in pairs], row_tokens):
        batch, stems, places = collate([row]), set(), iter(row["places"])
        assert batch.top_ids[:, 0].tolist() == batch.labels.tolist()
        ids, positions = (t[0].split(row["lengths"]) for t in (batch.input_ids, batch.position_ids))
        for piece in (n for n, trained in enumerate(row["trained"]) if trained):
            line = batch.pieces.lineage(piece)
            text, written = torch.cat([ids[n] for n in line]).tolist(), len(ids[piece]) - 1
            assert torch.cat([positions[n] for n in line]).tolist() == list(range(len(text)))
            found.append((text[:-written], text[-written:]))
            assert found[-1] == pairs[next(places)]
            stems.add(tuple(text[: -written - 1]))
        prefixes = {stem[: n + 1] for stem in stems for n in range(len(stem))}
        assert len(row["input_ids"]) == len(prefixes) + len(batch.labels) + len(row["places"])
        assert len(row["input_ids"]) <= row_tokens or len(stems) == 1
    assert sorted(found) == sorted(pairs)


def test_a_tree_has_the_gradient_of_its_sequences_alone(tiny_target):
    pairs = [
        ([5, 6, 7], [8, 9]),
        ([5, 6, 7], [10]),
        ([5, 6, 7, 8, 9, 11], [12]),
        ([5, 13, 14], [15]),
    ]
    plain, packed = (AutoModelForCausalLM.from_pretrained(tiny_target) for _ in "ab")
    expected = 0
    for prompt, ids in pairs:
        logits = plain(torch.tensor([prompt + ids])).logits[0, len(prompt) - 1 : -1]
        expected += torch.nn.functional.cross_entropy(logits, torch.tensor(ids), reduction="sum")
    rows = list(tree_rows([continuation(*pair) for pair in pairs], 14))
    total, _ = losses(Network(packed), collate(rows), next_token_loss)
    assert len(rows) == 2 and total.item() == pytest.approx(expected.item())
    torch.testing.assert_close(
        *(
            torch.autograd.grad(loss, [*m.parameters()])
            for loss, m in ((total, packed), (expected, plain))
        ),
        atol=1e-4,
        rtol=1e-4,
    )
