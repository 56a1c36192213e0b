"""Run a program that has workers of its own, and leave none of them behind."""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

# This script stops the group if tcrag dies, even of SIGKILL, which closes the script's input.
_WATCHDOG = """
group=$0
seconds_left=$1
read _
kill -TERM "-$group"
while kill -0 "-$group"; do
    seconds_left=$((seconds_left - 1))
    if [ $seconds_left -le 0 ]; then
        kill -KILL "-$group"
    fi
    sleep 1
done
"""
_TAIL_BYTES = 1 << 16


@contextmanager
def process_group(
    command: Sequence[str], environment: Mapping[str, str], log: Path, grace_seconds: int = 45
) -> Iterator[subprocess.Popen[bytes]]:
    """Run `command` with its output appended to `log`, and stop it when the block ends."""
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("ab") as output:
        process = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    watchdog = subprocess.Popen(
        ["sh", "-c", _WATCHDOG, str(process.pid), str(grace_seconds)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        yield process
    finally:
        try:
            # 1. Ask the program to stop, and give it time to stop its own workers.
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(grace_seconds)
        finally:
            # 2. Kill whatever is left of the group, also if Ctrl-C has cut the wait short.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            watchdog.kill()
            watchdog.communicate()


def log_tail(log: Path, lines: int = 15) -> str:
    """The end of a log, to close an error message with."""
    return quoted_tail(log, read_end(log, _TAIL_BYTES).splitlines()[-lines:])


def read_end(log: Path, most_bytes: int, start: int = 0) -> str:
    """At most the last `most_bytes` of a log, and nothing before byte `start`."""
    with log.open("rb") as file:
        file.seek(max(start, log.stat().st_size - most_bytes))
        return file.read().decode(errors="replace")


def quoted_tail(log: Path, lines: Sequence[str]) -> str:
    shortened = [line[:300] for line in lines]
    return "\n".join([f"The end of {log}:", *shortened])
