import threading

import pytest
import torch

from pretrain.trainer import waiting
from pretrain.trainer.waiting import IdleMeter, read_ahead
from tests.support.commands import wait_for


def test_the_next_step_is_loaded_during_this_one_and_no_further():
    loaded = []
    steps = read_ahead(lambda step: loaded.append(step) or step, range(4, 9))
    assert next(steps)[0] == 4
    wait_for(lambda: loaded == [4, 5], seconds=10)
    assert [step for step, _ in steps] == [5, 6, 7, 8]


def test_the_idle_share_is_the_drivers_and_its_failure_stops_nothing(monkeypatch):
    readings = [90, 70]
    failed = threading.Event()

    def utilization(_):
        return readings.pop()

    monkeypatch.setattr(torch.cuda, "utilization", utilization)
    monkeypatch.setattr(waiting, "_SAMPLE_SECONDS", 0)
    monkeypatch.setattr(waiting, "warn", lambda _: failed.set())
    meter = IdleMeter(torch.device("cuda"))
    assert failed.wait(10) and meter.idle_share() == pytest.approx(0.2)
    meter.start()
    assert meter.idle_share() is None
