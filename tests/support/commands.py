"""Run the command line as a user does."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

from tcrag_core.system.hardware import free_port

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
    """`tcrag serve` or `tcrag api`, once it has printed its URL."""

    def __init__(self, *arguments, name="serve", port=None, **options):
        self.port = port or free_port()
        section = "serve" if name == "serve" else "service"
        started = command(name, *arguments, f"{section}.port={self.port}")
        self.process = subprocess.Popen(started, stdout=subprocess.PIPE, text=True, **options)
        self.url = self.process.stdout.readline().strip()
        assert self.url.startswith("http://127.0.0.1:"), f"tcrag {name} did not start"
        self.workers = psutil.Process(self.process.pid).children(recursive=True)
        assert self.workers or name != "serve"

    def stop(self):
        """Every use also checks that stopping is clean and leaves no worker behind."""
        self.process.send_signal(signal.SIGTERM)
        said = self.process.communicate(timeout=120)[1]
        assert self.process.returncode == 0
        assert not still_running(self.workers)
        return said

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.stop()
