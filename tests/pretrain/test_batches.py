import pytest
import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM

from configs.schema import TrainSettings
from pretrain.batches import collate, first_tokens, step_rows
from pretrain.loop import learning_rate
from pretrain.worker import next_token_loss

ROWS = Dataset.from_dict({"input_ids": [[5, 6, 7, 8, 9], [10, 11]], "lengths": [[2, 3], [2]]})


def test_positions_restart_and_no_document_predicts_the_next():
    batch = collate(ROWS, [0, 1])
    assert batch["position_ids"].tolist() == [[0, 1, 0, 1, 2], [0, 1, 0, 0, 0]]
    assert batch["labels"].tolist() == [[-100, 6, -100, 8, 9], [-100, 11, -100, -100, -100]]


def test_a_filler_batch_has_no_labels():
    assert collate(ROWS, [])["labels"].tolist() == [[-100, -100]]


def test_the_packed_loss_is_the_sum_over_the_documents_alone(tiny_target):
    model = AutoModelForCausalLM.from_pretrained(tiny_target)
    documents = [torch.tensor([ids]) for ids in ([5, 6], [7, 8, 9], [10, 11])]
    alone = sum(model(d, labels=d).loss.item() * (d.numel() - 1) for d in documents)
    assert next_token_loss(model, collate(ROWS, [0, 1]))["loss"].item() == pytest.approx(alone)


def test_a_cap_keeps_whole_sequences_and_at_least_one():
    assert [len(first_tokens(ROWS, limit)) for limit in (1, 6, 7, None)] == [1, 1, 2, 2]


def test_each_epoch_takes_every_row():
    steps = step_rows(count=5, batch_size=4, epochs=2, seed=0)
    assert [len(rows) for rows in steps] == [4, 4, 2]
    assert sorted(row for rows in steps for row in rows) == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]


def test_the_learning_rate_warms_up_and_ends_at_a_tenth():
    settings = TrainSettings(learning_rate=1.0, warmup_fraction=0.2)
    rates = [learning_rate(settings, step, 10) for step in (1, 2, 6, 10)]
    assert rates == pytest.approx([0.5, 1, 0.55, 0.1])
