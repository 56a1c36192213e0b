"""Make the replay in a process of its own, so that training gets the whole of every GPU.

The agent's embedder, reranker and judges run on the first GPU. Their CUDA context, and what CUDA's
libraries keep in it, is given back only when its process ends.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from configs import Recipe
from data_prep.readers.notices import printing_once
from tcrag_core.errors import TcragError
from tcrag_core.system.hardware import gpu_memory_gib, wait_for_free_memory

# Unlike YAML, a pickle keeps which settings the user has given. The folder is private.
_RECIPE = "recipe.pickle"
_REFUSAL = "refusal.txt"
_HAS_NO_REPLAY = 3  # an exit code
_INTERRUPTED = 130
_GO_ON = "Run the command again to go on from here."


def make_replay_apart(recipe: Recipe) -> bool:
    """As `stage.make_replay`. The process writes to this terminal, and ends when this one does."""
    free_gib = gpu_memory_gib("free")
    with tempfile.TemporaryDirectory(prefix="tcrag-replay-") as scratch:
        folder = Path(scratch)
        (folder / _RECIPE).write_bytes(pickle.dumps(recipe))
        # -P keeps a configs/ folder in the working directory from shadowing ours.
        code = _run([sys.executable, "-P", "-m", __name__, scratch])
        if (folder / _REFUSAL).exists():
            raise TcragError(os.fsdecode((folder / _REFUSAL).read_bytes()))
    if code == _INTERRUPTED:
        raise KeyboardInterrupt
    if code < 0:
        raise TcragError(f"Signal {-code} ended the process that makes the replay. {_GO_ON}")
    if code not in (0, _HAS_NO_REPLAY):
        raise TcragError(f"The process that makes the replay failed, as shown above. {_GO_ON}")
    wait_for_free_memory(free_gib)
    return code == 0


def _run(command: list[str]) -> int:
    """Ctrl-C reaches only this process, which passes it on by closing the other's input."""
    process = subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True)
    try:
        process.wait()
    finally:
        try:
            process.communicate()
        finally:
            process.kill()  # A second Ctrl-C does not wait. vLLM's watchdog then stops the server.
    return process.returncode


def _stop_when_input_closes() -> None:
    """It also closes if the launcher is killed."""
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)


def _main(folder: Path) -> int:
    try:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        threading.Thread(target=_stop_when_input_closes, daemon=True).start()
        recipe = pickle.loads((folder / _RECIPE).read_bytes())
        from tcrag.workflows.replay.stage import make_replay  # The launcher need not import this.

        with printing_once():
            return 0 if make_replay(recipe) else _HAS_NO_REPLAY
    except (TcragError, OSError) as error:
        (folder / _REFUSAL).write_bytes(os.fsencode(str(error)))
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED


if __name__ == "__main__":
    sys.exit(_main(Path(sys.argv[1])))
