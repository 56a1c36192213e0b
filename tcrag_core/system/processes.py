"""Run a program that has workers of its own, and leave none of them behind."""

import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

# Waits for its input to close, which happens when tcrag dies, even of SIGKILL.
_WATCHDOG = """
read _; kill -TERM "-$0"; left=$1
while kill -0 "-$0"; do [ $((left -= 1)) -gt 0 ] || kill -KILL "-$0"; sleep 1; done
"""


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
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(grace_seconds)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            watchdog.kill()
            watchdog.communicate()


def log_tail(log: Path, lines: int = 15) -> str:
    """The end of a log, to close an error message with."""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - (1 << 16)))
        last = file.read().decode(errors="replace").splitlines()[-lines:]
    return "\n".join([f"The end of {log}:", *(line[:300] for line in last)])
