import subprocess
import sys

import psutil

from tests.support.commands import still_running

PARENT = """
import os, pathlib, sys, time
from tcrag_core.system.processes import process_group
log = pathlib.Path(sys.argv[1])
with process_group(["sh", "-c", "sleep 300 & echo up; sleep 300"], os.environ, log) as process:
    while not log.read_text():
        time.sleep(0.01)
    print(process.pid, flush=True)
    time.sleep(300)
"""


def test_workers_do_not_outlive_a_parent_that_is_killed(tmp_path):
    command = [sys.executable, "-c", PARENT, tmp_path / "log"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as parent:
        leader = psutil.Process(int(parent.stdout.readline()))
        workers = [leader, *leader.children()]
        parent.kill()
    assert len(workers) > 1 and not still_running(workers)
