"""Follow a page of the manual in a fresh copy of the project, as its reader would.

A `sh` or `python` block is a step, and the `text` block after it shows what it prints. A comment
on the line above a block says that it is something else:

    <!-- file: NAME -->     the reader saves it under that name
    <!-- server -->         it prints its URL, and runs on in a second terminal
    <!-- needs GPUs -->     it is only parsed, by tests/manual/test_pages.py

`<!-- stop the server -->` stands alone, where the reader presses Ctrl-C.

To see what each step prints and how long it takes, for example after a change to a tutorial:

    python -m tests.support.walkthrough docs/tutorials/agent.md --work /tmp/tutorial
"""

import argparse
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from tcrag_core.system.hardware import free_port
from tests.support.commands import ROOT, wait_for

_STOP = "stop the server"
_BLOCK = re.compile(
    rf"^<!-- (?P<stop>{_STOP}) -->$"
    r"|(?:^<!-- (?P<mark>[^\n]*) -->\n)?^```(?P<language>\w*)\n(?P<text>.*?)^```",
    re.MULTILINE | re.DOTALL,
)
_DEFAULT_PORTS = ("8000", "8080")
# A reader's shell has neither the variables of `make verify` nor the tests' key for vLLM.
_NOT_A_READERS = ("MAKELEVEL", "MAKEFLAGS", "MFLAGS", "VLLM_API_KEY")


@dataclass
class Step:
    language: str
    text: str
    mark: str = ""
    shown: str = ""


def steps_of(page):
    steps = []
    for block in _BLOCK.finditer(page.read_text(encoding="utf-8")):
        if block["stop"]:
            steps.append(Step("", "", _STOP))
        elif block["mark"] or block["language"] in ("sh", "python"):
            steps.append(Step(block["language"], block["text"], block["mark"] or ""))
        elif block["language"] == "text" and steps:
            steps[-1].shown += block["text"]
    return steps


def preview_of(page):
    """The output that a page shows before its first step. Some later step has to print it."""
    preview = ""
    for block in _BLOCK.finditer(page.read_text(encoding="utf-8")):
        if block["language"] != "text":
            break
        preview += block["text"]
    return preview


def copy_project(folder):
    """The files that a clone would have, with this environment as its `.venv`."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    for name in subprocess.check_output(listing, cwd=ROOT, text=True).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    environment = folder / ".venv"
    if not environment.exists():
        environment.mkdir()
        for name in ("bin", "lib", "pyvenv.cfg"):
            (environment / name).symlink_to(Path(sys.prefix, name))
    [extras] = re.findall(r"^EXTRAS := (.*)", (ROOT / "Makefile").read_text("utf-8"), re.M)
    for extra in extras.split():  # These tell make that nothing has to be installed.
        (environment / extra).touch()


class Terminal:
    """A shell that keeps its variables from one step to the next."""

    def __init__(self, folder, vllm=None):
        self._folder = folder
        self._vllm = vllm
        self._ports = {default: str(free_port()) for default in _DEFAULT_PORTS}
        self._variables = folder / ".variables"
        self._variables.touch()
        self._servers = []

    def follow(self, step):
        """It returns all that the step printed, with the page's own ports and paths."""
        text = self._for_this_machine(step.text)
        if step.mark == "needs GPUs":
            return ""
        if step.mark == _STOP:
            self.stop_servers()
            return ""
        if step.mark.startswith("file: "):
            path = self._folder / step.mark.removeprefix("file: ")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
            return ""
        if step.language == "python":
            text = f".venv/bin/python -c {shlex.quote(text)}"
        if step.mark == "server":
            return self._as_on_the_page(self._start_server(text))
        assert not step.mark, f"unknown comment: {step.mark}"
        return self._as_on_the_page(self._run(text))

    def stop_servers(self):
        while self._servers:
            server = self._servers.pop()
            if server.poll() is None:
                os.killpg(server.pid, signal.SIGTERM)
            server.wait(timeout=120)

    def _run(self, text):
        script = f"{text}\nexport -p > {shlex.quote(str(self._variables))}"
        process = self._start(script, subprocess.PIPE)
        printed = process.communicate()[0]
        assert process.returncode == 0, f"{text}\n{printed}"
        return printed

    def _start_server(self, text):
        log = self._folder / f".server-{len(self._servers)}.log"
        with log.open("w") as file:
            server = self._start(text, file)
        self._servers.append(server)

        def is_ready():
            printed = log.read_text(encoding="utf-8")
            assert server.poll() is None, f"{text}\n{printed}"
            return re.search(r"^http://127\.0\.0\.1:\d+", printed, re.MULTILINE)

        wait_for(is_ready, seconds=900)
        return log.read_text(encoding="utf-8")

    def _start(self, script, output):
        restore = f"source {shlex.quote(str(self._variables))}"
        return subprocess.Popen(
            ["bash", "-e", "-o", "pipefail", "-c", f"{restore}\n{script}"],
            cwd=self._folder,
            env={name: value for name, value in os.environ.items() if name not in _NOT_A_READERS},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            start_new_session=True,
        )

    def _for_this_machine(self, text):
        for default, free in self._ports.items():
            text = re.sub(rf"(127\.0\.0\.1:|port[=: ]+){default}\b", rf"\g<1>{free}", text)
        if self._vllm:
            text = text.replace("/path/to/vllm", str(self._vllm))
        return text

    def _as_on_the_page(self, printed):
        for default, free in self._ports.items():
            printed = printed.replace(f"127.0.0.1:{free}", f"127.0.0.1:{default}")
        return printed.replace(f"{self._folder}/", "")


def lines_not_printed(shown, printed):
    """Figures differ between machines, so all numbers count as equal. `…` stands for any text."""

    def outline(text):
        without_numbers = re.sub(r"[-+]?\d[\d,.]*(e-?\d+)?( (s|min)\b)?", "0", text)
        return re.sub(r"\s+", "", without_numbers)

    whole = outline(printed)
    missing = []
    for line in shown.splitlines():
        if not all(outline(part) in whole for part in line.split("…")):
            missing.append(line)
    return missing


def main():
    parser = argparse.ArgumentParser(description="Follow a page, and print each step's output.")
    parser.add_argument("page", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="kept, so a run can go on")
    parser.add_argument("--steps", type=int, nargs="+", help="only these, counted from 1")
    args = parser.parse_args()
    work = args.work.resolve()
    copy_project(work)
    terminal = Terminal(work, os.environ.get("TCRAG_TEST_VLLM"))
    try:
        for number, step in enumerate(steps_of(args.page), 1):
            if args.steps and number not in args.steps:
                continue
            print(f"=== Step {number} {step.mark}\n{step.text}---", flush=True)
            started = time.monotonic()
            printed = terminal.follow(step)
            print(f"{printed}--- took {time.monotonic() - started:.0f} s", flush=True)
            for line in lines_not_printed(step.shown, printed):
                print(f"--- shown, but not printed: {line}", flush=True)
    finally:
        terminal.stop_servers()


if __name__ == "__main__":
    main()
