"""Start vLLM, wait until it is healthy, and stop it with all its workers."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

import httpx

from inference.engine import EngineError
from inference.speculation.draft import require_fitting
from inference.tokenizer import TokenizerFiles
from inference.vllm.adapter import SERVED_ADAPTER
from inference.vllm.deployment import Deployment, require_vllm
from inference.vllm.diagnosis import diagnose
from inference.vllm.notices import warn_of_arguments
from inference.vllm.quantisation import served_fingerprint
from inference.vllm.server_hook import tcrag_vllm_hook as hook
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.model_files import require_whole_settings, require_whole_weights
from tcrag_core.output.progress import say, waiting, warn
from tcrag_core.storage.atomic import write_json
from tcrag_core.system import hardware
from tcrag_core.system.network import MODEL_KEY, api_key, listen
from tcrag_core.system.processes import process_group

_DYING_SECONDS = 10  # The API server outlives its engine by up to five seconds.
_RUST_FRONTEND = "VLLM_USE_RUST_FRONTEND"


@contextmanager
def serve(deployment: Deployment, log: Path) -> Iterator[subprocess.Popen[bytes]]:
    """Yield the server's process once it answers at `deployment.url`.

    If it dies before the block ends, the block ends with an error that says why.
    """
    require_vllm(deployment.settings)
    command = guarded_command(deployment)
    _check_before_loading(deployment)
    free = hardware.gpu_memory_gib("free")[: deployment.gpus] if deployment.gpus else []
    _warn_of_memory(deployment, free)
    warn_of_arguments(deployment)
    with tempfile.TemporaryDirectory(prefix="tcrag-serve-") as scratch:
        description = Path(scratch) / "model.json"
        write_json(description, _description(deployment))
        say(f"starting vLLM; its log is {log}")
        start = _size(log)
        with process_group(command, environment(deployment, description), log) as process:
            with waiting("waiting for vLLM to load the model"):
                _wait_until_healthy(process, deployment, log, start)
            with _death_explained(process, log):
                yield process
    hardware.wait_for_free_memory(free)  # training, or another server, may come next


def guarded_command(deployment: Deployment) -> list[str]:
    return [*deployment.command(), "--middleware", f"{Path(hook.__file__).stem}.Guard"]


def environment(deployment: Deployment, description: Path) -> dict[str, str]:
    """`description` is the file that the middleware hands to clients."""

    def prepend(variable: str, folder: Path) -> str:
        existing = os.environ.get(variable)
        return f"{folder}{os.pathsep}{existing}" if existing else str(folder)

    return {
        **os.environ,
        **deployment.variables(),
        "PATH": prepend("PATH", Path(require_vllm(deployment.settings)).parent),
        "PYTHONPATH": prepend("PYTHONPATH", Path(hook.__file__).parent),
        MODEL_KEY: api_key(MODEL_KEY) or "",
        hook.DESCRIPTION_VARIABLE: str(description),
    }


def _description(deployment: Deployment) -> dict[str, object]:
    tokenizer = asdict(TokenizerFiles.read(deployment.model))
    other_tokens = tokenizer.pop("other_tokens")  # An older client takes no further key in there.
    weights = models.weights_fingerprint(deployment.model)
    label = deployment.quantisation.label
    description: dict[str, object] = {
        "tokenizer": tokenizer,
        "other_tokens": other_tokens,
        "fingerprint": served_fingerprint(weights, label),
        "parameters": models.rough_parameters(deployment.model),
        "replicas": deployment.replicas,
        "sequences": deployment.sequences,
        "context_length": deployment.context_length,  # so that a change is noticed
        # On a CPU, vLLM 0.32 dies of a seeded request whose prompt it prefills in parts.
        "takes_seeds": deployment.gpus > 0,
    }
    if deployment.adapter:
        adapted = deployment.adapter.fingerprint(weights)
        description["adapters"] = {SERVED_ADAPTER: served_fingerprint(adapted, label)}
    return description


def _check_before_loading(deployment: Deployment) -> None:
    """Loading takes minutes, so check the port, the files, the GPUs and the draft first."""
    settings = deployment.settings
    gpus = deployment.gpus
    if os.environ.get(_RUST_FRONTEND, "0").strip() not in ("", "0"):
        raise TcragError(
            f"With {_RUST_FRONTEND}, vLLM runs no middleware, and that is what guards all routes "
            "with the key. Unset it."
        )
    listen(settings.host, settings.port, "serve", MODEL_KEY).close()
    for folder in filter(None, (deployment.model, deployment.draft)):
        require_whole_settings(folder)
        require_whole_weights(folder)
    deployment.speculation.require_own_model(deployment.model)
    hardware.require_gpus(gpus, gib=0, purpose=f"Serving {deployment.model}")
    memory = hardware.gpu_memory_gib()[:gpus] if gpus else [hardware.host_memory_gib()]
    deployment.require_memory(min(memory))
    share = deployment.budget.share
    remedy = f"To serve beside it, lower serve.gpu_memory_share from {share:g}."
    hardware.require_idle_gpus(gpus, share, remedy)
    if deployment.draft:
        require_fitting(deployment.draft, deployment.model)


def _warn_of_memory(deployment: Deployment, free: list[float]) -> None:
    """Warn of a server that may run out of memory later. `free` is each GPU's, in GiB."""
    budget = deployment.budget
    if not deployment.gpus:
        if budget.stated_share:
            warn("serve.gpu_memory_share has no effect on a CPU")
        return
    say(
        f"vLLM takes {budget.share:.0%} of each GPU, and runs {deployment.sequences} sequences and "
        f"{budget.step_tokens} tokens a step on each of {deployment.replicas} replica(s)",
        "dim",
    )
    left = min(free, default=budget.gib) - budget.share * budget.gib
    if budget.beside_gib and budget.share > budget.safe_share:
        warn(
            f"serve.gpu_memory_share={budget.share:g} may leave too little for the embedder and "
            f"the reranker, which take an estimated {budget.beside_gib:g} GiB on the first GPU. "
            f"Set it to {budget.safe_share:g}, or leave it out."
        )
    elif left < budget.scoring_gib:
        warn(
            f"beside vLLM and what already runs, a GPU has {left:.1f} GiB left, and scoring a long "
            f"prompt takes an estimated {budget.scoring_gib:.1f}. Stop what nvidia-smi lists, or "
            f"lower serve.gpu_memory_share from {budget.share:g}."
        )


def _wait_until_healthy(
    process: subprocess.Popen[bytes], deployment: Deployment, log: Path, start: int
) -> None:
    """The log before byte `start` is that of other runs."""
    started = time.monotonic()
    limit = deployment.settings.start_timeout_seconds
    while process.poll() is None:
        if _is_healthy(deployment.url):
            return
        if time.monotonic() - started > limit:
            raise TcragError(
                f"vLLM was not ready within serve.start_timeout_seconds ({limit:g}). If it was "
                f"still loading, raise that. {diagnose(log, start, None)}"
            )
        time.sleep(0.5)
    code = process.returncode
    raise TcragError(f"vLLM exited with code {code} while starting. {diagnose(log, start, code)}")


def _is_healthy(url: str) -> bool:
    try:
        return httpx.get(f"{url}/health", timeout=2, trust_env=False).is_success
    except httpx.TransportError:  # It is not listening yet.
        return False


@contextmanager
def _death_explained(process: subprocess.Popen[bytes], log: Path) -> Iterator[None]:
    """A client sees only that its request failed. The reason is in the server's log."""
    start = _size(log)
    try:
        yield
    except EngineError:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_DYING_SECONDS)
        _require_running(process, log, start)
        raise
    except TcragError:
        _require_running(process, log, start)
        raise
    _require_running(process, log, start)


def _require_running(process: subprocess.Popen[bytes], log: Path, start: int) -> None:
    code = process.poll()
    if code is not None:
        raise TcragError(f"vLLM stopped with code {code}. {diagnose(log, start, code)}")


def _size(log: Path) -> int:
    return log.stat().st_size if log.exists() else 0
