"""Run the command line as a user does."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

from tcrag_core.hardware import free_port

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"


def command(*arguments):
    return [sys.executable, "-m", "tcrag", *map(str, arguments)]


def run_tcrag(*arguments, code=0, **options):
    done = subprocess.run(command(*arguments), capture_output=True, text=True, **options)
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def still_running(processes):
    _, alive = psutil.wait_procs(processes, timeout=10)
    return [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]


class Server:
    def __init__(self, *arguments):
        serve = command("serve", *arguments, f"serve.port={free_port()}")
        self.process = subprocess.Popen(serve, stdout=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().strip()
        assert self.url.startswith("http://127.0.0.1:"), "tcrag serve did not start"

    def stop(self):
        """Every use also checks that stopping is clean and leaves no worker behind."""
        workers = psutil.Process(self.process.pid).children(recursive=True)
        self.process.send_signal(signal.SIGTERM)
        self.process.communicate(timeout=120)
        assert self.process.returncode == 0
        assert workers and not still_running(workers)
