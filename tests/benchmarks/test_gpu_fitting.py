import pytest

from benchmarks.gpu.fitting import fits, largest, stock_bytes
from benchmarks.gpu.workload import JOBS, Job
from draft_model.trees import tree_rows
from pretrain.planning.memory import GIB
from tests.benchmarks.stock_peak import stock_peak

H100_GIB = 79.2  # free, when it is idle


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "free_gib"), [*((name, H100_GIB) for name in JOBS), ("lora", 39), ("distill", 47)]
)
def test_the_stock_trainer_takes_what_is_estimated_and_fits(name, free_gib):
    job = largest(name, free_gib)
    peak = stock_peak(job)
    assert 0.98 * peak <= stock_bytes(job) <= 1.1 * peak
    assert 0.5 * free_gib < peak / GIB < 0.85 * free_gib


@pytest.mark.slow
def test_the_draft_keeps_its_layers_while_a_smaller_micro_batch_would_fit():
    assert largest("distill", H100_GIB) == Job("distill", 28, gpu=True, stock_micro_batch=4)
    assert largest("distill", 47) == Job("distill", 28, gpu=True, stock_micro_batch=2)


@pytest.mark.slow
def test_a_job_that_cannot_fit_is_tried_at_one_layer():
    job = largest("full", 24)
    assert job.layers == 1
    assert not fits(job, 24)


def test_a_question_is_the_tree_that_distillation_would_make():
    job = Job("distill", 2, gpu=False)
    [question] = job.questions(1)
    [expected] = tree_rows(question, row_tokens=4096)
    del expected["places"]
    assert job.rows(1) == [expected]


def test_every_packed_row_is_full():
    rows = Job("lora", 2, gpu=True).rows()
    assert [sum(row["lengths"]) for row in rows] == [4096] * 24
    assert [len(row["input_ids"]) for row in rows] == [4096] * 24
