"""Start vLLM, wait until it is healthy, and stop it with all its workers."""

import json
import math
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import httpx

from configs.schema import ServeSettings
from inference.server_hook import tcrag_vllm_hook as hook
from inference.tokenizer import TokenizerFiles
from tcrag_core import models
from tcrag_core.atomic import write_json
from tcrag_core.errors import TcragError
from tcrag_core.hardware import cpu_cores, loopback_interface
from tcrag_core.processes import log_tail, process_group
from tcrag_core.progress import duration, say

HOST = "127.0.0.1"


@dataclass(frozen=True)
class Deployment:
    model: Path
    draft: Path | None
    gpus: int
    settings: ServeSettings
    name: str = "tcrag"

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.settings.port}"


def find_vllm(settings: ServeSettings) -> str | None:
    """The executable: at its given path, beside this Python, or on PATH."""
    search = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    expanded = str(Path.home()) + settings.vllm[1:] if settings.vllm[:2] == "~/" else settings.vllm
    found = shutil.which(expanded, path=search)
    if found is None and settings.vllm != ServeSettings().vllm:
        raise TcragError(f"serve.vllm names {settings.vllm}, which is not an executable.")
    return found and str(Path(found).absolute())


def require_vllm(settings: ServeSettings) -> str:
    if executable := find_vllm(settings):
        return executable
    raise TcragError(
        "vLLM is not installed. On Linux with a GPU, run: .venv/bin/pip install -c constraints.txt "
        "'.[serve]'. For a CPU build, see https://docs.vllm.ai/en/latest/getting_started/"
        "installation/. To use a vLLM in another environment: make serve VLLM=/path/to/vllm. "
        "Without vLLM, `tcrag ask --model` runs the model in process."
    )


def vllm_command(deployment: Deployment) -> list[str]:
    settings = deployment.settings
    configs = [models.read_config(f) for f in (deployment.model, deployment.draft) if f]
    positions = [c["max_position_embeddings"] for c in configs if "max_position_embeddings" in c]
    command = [find_vllm(settings) or settings.vllm, "serve", str(deployment.model)]
    command += ["--served-model-name", deployment.name]
    command += ["--host", HOST, "--port", str(settings.port)]
    command += ["--max-model-len", str(min([settings.max_model_len, *positions]))]
    command += ["--generation-config", "vllm", "--load-format", "safetensors"]
    command += ["--enable-prefix-caching", "--enable-prompt-tokens-details"]
    if deployment.gpus:
        # The draft is split like the target, so the size must divide the heads of both.
        heads = (config.get("num_attention_heads", 1) for config in configs)
        tensor = math.gcd(deployment.gpus, *heads)
        command += ["--tensor-parallel-size", str(tensor)]
        command += ["--data-parallel-size", str(deployment.gpus // tensor)]
    else:
        command += ["--dtype", "float32", "--enforce-eager"]
        command += ["--max-num-seqs", "8", "--max-num-batched-tokens", "512"]
    if deployment.draft:
        speculation = {
            "method": "draft_model",
            "model": str(deployment.draft),
            "num_speculative_tokens": settings.speculative_tokens,
            "draft_sample_method": "probabilistic",
        }
        command += ["--speculative-config", json.dumps(speculation)]
    return command


@contextmanager
def serve(deployment: Deployment, log: Path) -> Iterator[subprocess.Popen[bytes]]:
    """Yield the server's process once it answers at `deployment.url`."""
    executable = require_vllm(deployment.settings)
    _require_free_port(deployment.settings.port)
    command = [*vllm_command(deployment), "--middleware", "tcrag_vllm_hook.DescribeModel"]
    with tempfile.TemporaryDirectory(prefix="tcrag-serve-") as scratch:
        description = Path(scratch) / "model.json"
        write_json(
            description,
            {
                "tokenizer": asdict(TokenizerFiles.read(deployment.model)),
                "fingerprint": models.weights_fingerprint(deployment.model),
                # On a CPU, vLLM 0.32 dies of a seeded request whose prompt it prefills in parts.
                "takes_seeds": deployment.gpus > 0,
            },
        )
        environment = _environment(executable, deployment.gpus, description)
        say(f"starting vLLM; its log is {log}")
        with process_group(command, environment, log) as process:
            _wait_until_healthy(process, deployment, log)
            yield process


def _environment(executable: str, gpus: int, description: Path) -> dict[str, str]:
    def prepend(variable: str, folder: Path) -> str:
        return os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))

    defaults = {
        "VLLM_NO_USAGE_STATS": "1",
        "VLLM_HOST_IP": HOST,
        "GLOO_SOCKET_IFNAME": loopback_interface(),
    }
    if not gpus:
        defaults["VLLM_CPU_KVCACHE_SPACE"] = "2"  # GiB
        defaults["VLLM_CPU_OMP_THREADS_BIND"] = "nobind"
        # The API server needs a core: on two, one thread decodes three times faster than two.
        defaults["OMP_NUM_THREADS"] = str(max(1, cpu_cores() - 1))
    return {
        **defaults,
        **os.environ,
        "PATH": prepend("PATH", Path(executable).parent),
        "PYTHONPATH": prepend("PYTHONPATH", Path(hook.__file__).parent),
        hook.DESCRIPTION_VARIABLE: str(description),
    }


def _require_free_port(port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise TcragError(
            f"Port {port} is not free ({error.strerror}). Choose another with serve.port=NUMBER."
        ) from None


def _wait_until_healthy(
    process: subprocess.Popen[bytes], deployment: Deployment, log: Path
) -> None:
    started = reported = time.monotonic()
    while process.poll() is None:
        try:
            if httpx.get(f"{deployment.url}/health", timeout=2, trust_env=False).is_success:
                return
        except httpx.TransportError:
            pass  # not listening yet
        now = time.monotonic()
        if now - started > deployment.settings.start_timeout_seconds:
            raise TcragError(
                f"vLLM was not ready within serve.start_timeout_seconds. {log_tail(log)}"
            )
        if now - reported > 30:
            reported = now
            say(f"waiting for vLLM: {duration(now - started)}", "dim")
        time.sleep(0.5)
    raise TcragError(f"vLLM exited with code {process.returncode} while starting. {log_tail(log)}")
