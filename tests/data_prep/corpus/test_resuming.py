"""A stopped run must finish here, even one that the release left: `interrupt.py` stored those."""

import json
import pickle
import shutil
import tarfile
from pathlib import Path

import pytest

from data_prep.corpus.executors import Step
from tcrag.cli import main
from tests.support.corpora import stored_bytes

pytestmark = pytest.mark.heavy

ARCHIVE = Path(__file__).with_name("interrupted-ffafd12.tar.xz")
STEPS = ["read", "refine", "tokenize", "pack"]  # Each has two tasks.


@pytest.fixture
def stopped_in(tmp_path, monkeypatch):
    """Go to the folder of a run that was stopped in a step, and return that run's arguments."""

    def unpack(step):
        with tarfile.open(ARCHIVE) as archive:
            members = [member for member in archive if member.name.startswith(step)]
            archive.extractall(tmp_path, members, filter="data")
        monkeypatch.chdir(tmp_path / step)
        return json.loads(Path("arguments.json").read_text())

    return unpack


@pytest.fixture
def tasks_run(monkeypatch):
    tasks = []
    run = Step.run

    def recorded(self, data=None, rank=0, world_size=1):
        tasks.append((self.function.__name__, rank))
        run(self, data, rank, world_size)

    monkeypatch.setattr(Step, "run", recorded)
    return tasks


@pytest.mark.parametrize("step", STEPS)
def test_a_run_that_the_release_left_keeps_no_text_of_its_older_readers(
    stopped_in, tasks_run, step, capsys
):
    arguments = stopped_in(step)
    (questions,) = Path(".out.work").glob("*/questions.pickle")
    with pytest.raises(ModuleNotFoundError):  # Reading one of its pickles would end the run.
        pickle.loads(questions.read_bytes())

    assert main(arguments) == 0
    assert "older readers" in capsys.readouterr().err
    assert tasks_run == [(each, rank) for each in STEPS for rank in (0, 1)]
    report = json.loads(Path("out/report.json").read_text())
    assert report["dropped"] == {"contaminated": 2, "exact_duplicate": 2}


@pytest.mark.parametrize("step", STEPS)
def test_a_stopped_run_resumes_to_the_bytes_of_a_fresh_run(
    stopped_in, tasks_run, step, capsys, monkeypatch
):
    arguments = stopped_in(step)
    shutil.rmtree(".out.work")
    run = Step.run

    def interrupted(self, data=None, rank=0, world_size=1):
        if (self.function.__name__, rank) == (step, 1):
            raise KeyboardInterrupt
        run(self, data, rank, world_size)

    with monkeypatch.context() as patch:
        patch.setattr(Step, "run", interrupted)
        assert main(arguments) == 130
    tasks_run.clear()

    assert main(arguments) == 0
    assert "resuming from the work files" in capsys.readouterr().err
    later_tasks = [(later, rank) for later in STEPS[STEPS.index(step) + 1 :] for rank in (0, 1)]
    assert tasks_run == [(step, 1), *later_tasks]
    report = json.loads(Path("out/report.json").read_text())
    assert report["dropped"] == {"contaminated": 2, "exact_duplicate": 2}

    resumed = stored_bytes(Path("out"))
    shutil.rmtree("out")
    assert main(arguments) == 0
    assert stored_bytes(Path("out")) == resumed
    assert "resuming" not in capsys.readouterr().err


def test_work_files_of_other_inputs_are_started_again_with_a_message(stopped_in, tasks_run, capsys):
    arguments = stopped_in("tokenize")
    assert main([*arguments, "data.sequence_length=128"]) == 0
    assert "starting the work files again" in capsys.readouterr().err
    assert tasks_run[0] == ("read", 0)
    assert not Path(".out.work").exists()
