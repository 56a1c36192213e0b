"""What ends a run at night, on real DeepSpeed: a dead rank, Slurm's SIGTERM, a failing logger."""

import signal

import psutil
import pytest
import torch

from configs.schema import TrainSettings
from pretrain.trainer import metrics
from pretrain.trainer.launching import launch
from pretrain.trainer.launching.outcome import Outcome
from pretrain.trainer.runs import read_metrics, read_notices
from tcrag import TcragError

MOMENTS = "moments-0000.safetensors"


def ranks_of(launcher):
    children = psutil.Process(launcher.pid).children(recursive=True)
    return [child for child in children if child.cmdline()[1:3] == ["-u", "-m"]]


@pytest.mark.slow
def test_a_killed_rank_restarts_the_run_from_its_checkpoint_and_changes_no_bit(training, lora_run):
    run = training()
    launcher = run.start_until_it_flushes("checkpoints", "step-10", seconds=2)
    ranks_of(launcher)[1].kill()
    said = launcher.communicate()[1]
    assert launcher.returncode == 0, said
    assert "restarts from step 10" in said and "SIGKILL" in said and "restarted 1 time" in said
    assert "a rank died" in read_notices(run.folder)[0]
    torch.testing.assert_close(run.weights(), lora_run.weights(), rtol=0, atol=0)


@pytest.mark.slow
def test_a_sigterm_to_every_process_of_the_job_still_writes_a_checkpoint(training):
    run = training()
    launcher = run.start_until_it_flushes(MOMENTS, "step-5", seconds=4)
    job = psutil.Process(launcher.pid).children(recursive=True)
    assert any("wandb" in process.name() for process in job)
    for process in [*job, launcher]:
        process.send_signal(signal.SIGTERM)
    said = launcher.communicate()[1]
    assert "goes on from step 11" in said and "step-11" in run.saved()
    assert "restarts" not in said


def crashes(*steps_and_saves):
    return [launch._Crash("NCCL error", *each) for each in steps_and_saves]


@pytest.mark.parametrize(
    ("kind", "under_way", "history", "refusal"),
    [
        ("crashed", True, [(7, 5)], None),
        ("crashed", False, [(7, 5), (5, 5)], None),  # the other nodes may not be back yet
        ("crashed", True, [(1, 0), (2, 0), (3, 0), (9, 5)], None),  # a checkpoint renews the count
        ("crashed", True, [(6, 5), (7, 5), (8, 5), (9, 5)], "after 3 restart"),
        ("crashed", True, [(7, 5), (7, 5)], "twice in the same way after step 7"),
        ("crashed", False, [(0, 0)], "Training failed. NCCL"),
        ("out_of_memory", True, [(7, 5)], "Training failed. NCCL"),
        ("refused", True, [(7, 5)], "Training failed. NCCL"),
        ("stopped", True, [(7, 7)], "A signal stopped"),
    ],
)
def test_only_what_may_not_repeat_is_restarted(kind, under_way, history, refusal, tmp_path):
    outcome = Outcome(kind, "NCCL error", under_way)
    arguments = (outcome, crashes(*history), TrainSettings(), tmp_path)
    if refusal:
        with pytest.raises(TcragError, match=refusal):
            launch._require_worth_restarting(*arguments)
    else:
        assert launch._require_worth_restarting(*arguments) is None


def test_a_failing_wandb_and_a_failing_write_lose_no_figure(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise BrokenPipeError("gone")

    monkeypatch.setattr(metrics.wandb, "init", fail)
    log = metrics.MetricsLog(tmp_path, TrainSettings(), resumed=0, steps=3)
    log.write(1, {"loss": 3.0, "trained": 10})
    with monkeypatch.context() as broken:
        broken.setattr(metrics.MetricsLog, "_append", fail)
        log.write(2, {"loss": 2.0, "trained": 10})
    log.write(3, {"loss": 1.0, "trained": 10})
    log.close()
    assert [(r["loss"], r["tokens"]) for r in read_metrics(tmp_path)] == [(3, 10), (2, 20), (1, 30)]
    notices = " ".join(read_notices(tmp_path))
    assert "wandb stopped (gone)" in notices and "could not be written (gone)" in notices
