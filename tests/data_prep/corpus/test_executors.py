import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from configs.schema import ExecutorSettings
from data_prep.corpus.executors import run_step
from data_prep.corpus.workspace import Workspace
from tcrag import TcragError
from tests.support.commands import ROOT, command, run_tcrag, still_running, wait_for
from tests.support.corpora import notes, stored_bytes, write_texts

# Stands in for Slurm: runs each task of the array in turn, as `sbatch --wait` would.
SBATCH = """#!/bin/bash
script="${@: -1}"
grep -q '^#SBATCH --wait$' "$script" || exit 9
last=$(sed -n 's/^#SBATCH --array=0-\\([0-9]*\\).*/\\1/p' "$script")
for task in $(seq 0 "$last"); do
  SLURM_ARRAY_TASK_ID=$task SLURM_NODELIST=here bash "$script" >/dev/null 2>&1 || exit 1
done
echo "$script" >> "$0.log"; echo Submitted batch job 1
"""


@pytest.fixture(scope="module")
def job(tmp_path_factory, tiny_target):
    """(the arguments for six sources that share documents, what one worker makes of them)."""
    folder = tmp_path_factory.mktemp("job")
    for n in range(6):
        write_texts(folder / f"data/source{n}/notes.jsonl", notes(range(250 * n, 250 * n + 300)))
    arguments = ["prepare", folder / "data", "--recipe", "laptop", f"model={tiny_target}"]
    run_tcrag(*arguments, "--out", folder / "one", "data.executor.workers=1")
    assert json.loads((folder / "one/report.json").read_text())["dropped"] == {
        "exact_duplicate": 250
    }
    return arguments, stored_bytes(folder / "one")


def started(arguments, out):
    """A run with three workers, once one task of its second step is done."""
    process = subprocess.Popen(
        command(*arguments, "--out", out, "data.executor.workers=3"),
        stderr=subprocess.PIPE,
        text=True,
    )
    wait_for(lambda: any(out.parent.glob(".out.work/*/logs/refine/completions/*")))
    return process


def test_a_killed_run_leaves_no_worker_and_resumes_to_the_bytes_of_one_worker(job, tmp_path):
    (arguments, expected), out = job, tmp_path / "out"
    process = started(arguments, out)
    workers = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    assert not out.exists() and not still_running(workers)
    read = next(tmp_path.glob(".out.work/*/raw/*.arrow"))
    (tmp_path / "before").hardlink_to(read)
    written, resumed = (
        read.stat().st_ino,
        subprocess.Popen(command(*arguments, "--out", out, "data.executor.workers=2")),
    )
    wait_for(lambda: any(tmp_path.glob(".out.work/*/verdicts")) or resumed.poll() is not None)
    assert not read.exists() or read.stat().st_ino == written  # it was not read again
    assert resumed.wait() == 0
    assert stored_bytes(out) == expected and not (tmp_path / ".out.work").exists()


def send_itself(work, ending):
    if ending:
        os.kill(os.getpid(), ending)


def fail_or_wait(work, seconds):
    if not seconds:
        raise TcragError("The disk is gone.")
    time.sleep(seconds)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM, signal.SIGUSR1])
@pytest.mark.parametrize("others", [0, 5])
def test_a_worker_that_dies_ends_the_run_with_a_message(tmp_path, ending, others):
    jobs = [None] * others + [ending, ending]
    with pytest.raises(TcragError, match="A worker was killed"):
        run_step(send_itself, jobs, Workspace(tmp_path), ExecutorSettings(workers=2))
    assert multiprocessing.active_children() == []


def test_a_task_that_fails_stops_the_others_with_its_own_message(tmp_path):
    with pytest.raises(TcragError, match="The disk is gone"):
        run_step(fail_or_wait, [60, 0], Workspace(tmp_path), ExecutorSettings(workers=2))
    assert list(tmp_path.glob("logs/*/completions/*")) == []
    assert multiprocessing.active_children() == []


def test_the_slurm_script_gives_the_same_bytes(job, tmp_path):
    (arguments, expected), programs = job, tmp_path / "bin"
    programs.mkdir()
    for name, text in {
        "sbatch": SBATCH,
        "srun": '#!/bin/bash\nexec "${@: -2}"',
        "scontrol": "#!/bin/sh\necho here",
    }.items():
        (programs / name).write_text(text)
        (programs / name).chmod(0o755)
    slurm = ["--out", tmp_path / "out", "data.executor.kind=slurm", "data.executor.partition=cpu"]
    run_tcrag(*arguments, *slurm, env=os.environ | {"PATH": f"{programs}:{os.environ['PATH']}"})
    assert stored_bytes(tmp_path / "out") == expected
    assert len((programs / "sbatch.log").read_text().splitlines()) == 4


@pytest.mark.slow
def test_a_local_ray_cluster_gives_the_same_bytes(job, tmp_path):
    arguments, expected = job
    local = {"RAY_ADDRESS": "local", "RAY_USAGE_STATS_ENABLED": "0"}
    run_tcrag(
        *arguments, "--out", tmp_path / "out", "data.executor.kind=ray", env=os.environ | local
    )
    assert stored_bytes(tmp_path / "out") == expected


def note_the_handler(work, job):
    work.write_json("handler.json", repr(signal.getsignal(signal.SIGTERM)))


@pytest.mark.slow
def test_a_task_on_ray_has_no_handler_that_could_miss_the_signal_to_end(tmp_path):
    program = f"""
import sys
from pathlib import Path
from {__name__} import ExecutorSettings, Workspace, note_the_handler, run_step
from data_prep.corpus.executors import start_executor

folder = Path(sys.argv[1])
settings = ExecutorSettings(kind="ray")
start_executor(settings, folder)
run_step(note_the_handler, [0], Workspace(folder), settings)
"""
    environment = os.environ | {"RAY_ADDRESS": "local"}
    subprocess.run([sys.executable, "-c", program, tmp_path], env=environment, cwd=ROOT, check=True)
    assert Workspace(tmp_path).read_json("handler.json") == repr(signal.SIG_DFL)
