import pytest
import torch
from transformers import AutoModelForCausalLM

from configs.schema import TrainSettings
from pretrain.rows import corpus_rows
from pretrain.trainer.batches import collate, step_rows
from pretrain.trainer.loop import learning_rate
from pretrain.trainer.network import losses as chunked
from pretrain.trainer.network.losses import next_token_loss
from pretrain.trainer.network.model import Network, checkpoint_activations, losses
from tests.support.training import mean_loss

ROWS = [
    {"input_ids": [5, 6, 7, 8, 9], "lengths": [2, 3], "sources": [0, 2]},
    {"input_ids": [10, 11, 12], "lengths": [1, 2], "sources": [0, 1]},
]


def test_positions_restart_and_no_document_predicts_the_next():
    batch = collate(ROWS)
    assert batch.position_ids.tolist() == [[0, 1, 0, 1, 2, 0, 0, 1]]
    assert (batch.predicting.tolist(), batch.labels.tolist()) == ([0, 2, 3, 6], [6, 8, 9, 12])
    assert batch.sources.tolist() == [0, 2, 2, 1]


def test_a_filler_batch_has_no_labels():
    assert collate([]).labels.tolist() == []


@pytest.mark.parametrize("recomputed", [0, 0.5, 1])
@pytest.mark.parametrize("model", ["tiny_target", "tiny_draft"])  # the second is tied
def test_loss_and_gradients_are_those_of_the_documents_alone(
    model, recomputed, request, monkeypatch
):
    monkeypatch.setattr(chunked, "LOGIT_ROWS", 3)
    plain, packed = (
        AutoModelForCausalLM.from_pretrained(request.getfixturevalue(model)) for _ in "ab"
    )
    (expected := mean_loss(plain, ROWS)).backward()
    checkpoint_activations(packed, recomputed)
    total, each = losses(Network(packed).train(), collate(ROWS), next_token_loss)
    (total / 4).backward()
    assert each.mean().item() == pytest.approx(expected.item())
    torch.testing.assert_close(*([p.grad for p in m.parameters()] for m in (packed, plain)))


def test_changing_one_document_leaves_its_neighbours_logits_unchanged(tiny_target):
    network = Network(AutoModelForCausalLM.from_pretrained(tiny_target))

    def logits(middle):
        batch = collate([{"input_ids": [5, 6, 7, *middle, 8, 9], "lengths": [3, 2, 2]}])
        inputs = {"position_ids": batch.position_ids, "pieces": batch.pieces, "use_cache": False}
        return network(
            lambda hidden, weight: hidden[0] @ weight.T, input_ids=batch.input_ids, **inputs
        )

    same = (logits([20, 21]) == logits([30, 31])).all(1)
    assert same.tolist() == [True, True, True, False, False, True, True]


def test_a_cap_keeps_whole_sequences_and_holds_out_from_every_source(corpus):
    assert [len(corpus_rows(corpus, "train", limit)) for limit in (1, 128)] == [1, 2]
    assert {row["sources"][0] for row in corpus_rows(corpus, "validation", 128)} == {0, 1}


def test_each_epoch_takes_every_row():
    steps = step_rows(count=5, batch_size=4, epochs=2, seed=0)
    assert [len(rows) for rows in steps] == [4, 4, 2]
    assert sorted(row for rows in steps for row in rows) == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]


def test_the_learning_rate_warms_up_and_ends_at_a_tenth():
    settings = TrainSettings(learning_rate=1.0, warmup_fraction=0.2)
    rates = [learning_rate(settings, step, 10) for step in (1, 2, 6, 10)]
    assert rates == pytest.approx([0.5, 1, 0.55, 0.1])
