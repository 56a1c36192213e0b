"""All that a measurement depends on. When any of it changes, the winner is no longer used."""

import platform
import subprocess
from pathlib import Path
from typing import Any

from configs.schema import ServeSettings
from inference.vllm.deployment import find_vllm
from tcrag.workflows.bench.setups import Subject
from tcrag_core import models
from tcrag_core.storage.manifest import digest
from tcrag_core.system import hardware

_SETTINGS = {
    "max_model_len",
    "quantization",
    "kv_cache_dtype",
    "gpu_memory_share",
    "model_runner",
}
_VERSION_SECONDS = 180  # vLLM imports torch first, perhaps from a network disk.


def conditions(subject: Subject) -> dict[str, Any]:
    settings = subject.recipe.serve
    drafts: dict[str, Any] = {mode: _fingerprint(f) for mode, f in subject.drafts.folders.items()}
    drafts["passed_its_gate"] = subject.drafts.helped if subject.drafts.folders else None
    serve = settings.model_dump(mode="json", include=_SETTINGS)
    serve["extra_args"] = digest(settings.extra_args)  # They may hold a token.
    return {
        "model": _fingerprint(subject.model),
        "draft": drafts,
        "machine": {
            "gpus": _gpus(subject.gpus),
            "cpu": _cpu(),
            "cpu_cores": hardware.cpu_cores(),
            "vllm": _vllm_version(settings),
        },
        "serve": serve,
        "agent": {"temperature": subject.recipe.agent.temperature},
    }


def own_fingerprint(settings: ServeSettings) -> str | None:
    """Of the user's own configuration, and of the weights that it names if they are in a folder."""
    config = settings.speculative_config
    if not config:
        return None
    head = config.get("model")
    return digest([config, models.weights_fingerprint(Path(str(head))) if head else None])


def _fingerprint(folder: Path) -> str:
    return digest([models.weights_fingerprint(folder), models.read_config(folder)])


def _gpus(count: int) -> list[str]:
    if not count:
        return []
    cards = zip(hardware.gpu_names(), hardware.gpu_memory_gib(), strict=False)
    return [f"{name}, {gib:.0f} GiB" for name, gib in cards][:count]


def _cpu() -> str:
    listing = Path("/proc/cpuinfo")
    if listing.is_file():
        for line in listing.read_text(errors="replace").splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def _vllm_version(settings: ServeSettings) -> str | None:
    """`vllm --version` takes many seconds, so look at what its environment has installed first."""
    executable = find_vllm(settings)
    if not executable:
        return None
    environment = Path(executable).resolve().parent.parent
    installed = sorted(environment.glob("lib*/python*/*-packages/vllm-*.dist-info"))
    if installed:
        return installed[-1].stem.removeprefix("vllm-")
    try:
        command = [executable, "--version"]
        done = subprocess.run(command, capture_output=True, timeout=_VERSION_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return None
    words = done.stdout.decode(errors="replace").split()
    return words[-1] if words and not done.returncode else None
