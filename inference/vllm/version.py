"""Check that a vLLM runs, and is the release whose flags and messages tcrag knows."""

import subprocess

from tcrag_core.errors import TcragError, first_line

_RELEASE = "0.32"
_SECONDS = 180  # it imports torch first, perhaps from a network disk
_REMEDY = (
    f"Install vLLM {_RELEASE} (.venv/bin/pip install -c constraints.txt '.[serve]'), or name "
    "another with serve.vllm=PATH."
)


def require_known_version(executable: str) -> str:
    """Returns the version."""
    command = [executable, "--version"]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise TcragError(f"{executable} does not run ({first_line(error)}). {_REMEDY}") from error
    if done.returncode:
        last_line = done.stderr.strip().split("\n")[-1]
        complaint = last_line[:300] or f"code {done.returncode}"
        raise TcragError(f"{executable} does not run ({complaint}). {_REMEDY}")
    words = done.stdout.split()
    version = words[-1] if words else "nothing"
    if not version.startswith(f"{_RELEASE}."):
        raise TcragError(f"{executable} --version gives {version}. {_REMEDY}")
    return version
