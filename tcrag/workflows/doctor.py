"""`tcrag doctor`. A note is something missing that only some commands need; a problem blocks."""

import platform
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from typing import Literal

from packaging.requirements import Requirement

from configs import Recipe
from inference.engine import Unreachable
from inference.vllm.client import VllmEngine
from inference.vllm.deployment import require_vllm
from inference.vllm.gpu_budget import VLLM_SHARE
from inference.vllm.version import require_known_version
from tcrag_core.errors import TcragError, first_line
from tcrag_core.system import hardware
from tcrag_core.system.network import local_url

_EXTRAS = {
    "": "the base install",
    "local": "running models in process",
    "train": "make data, pretrain and distill",
    "gpu": "fast training on GPUs",
    "service": "tcrag api and tcrag mcp",
}
_CUDA = "import torch; print(torch.version.cuda, torch.cuda.device_count())"


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "problem"]
    subject: str
    message: str


def examine(recipe: Recipe, url: str | None) -> list[Finding]:
    system = f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"
    cores = f"{hardware.cpu_cores()} cores, {hardware.host_memory_gib():.0f} GiB"
    return [
        Finding("ok", "system", f"{system}, {cores}"),
        *_gpus(recipe),
        *(_extra(name) for name in _EXTRAS if name != "gpu" or recipe.hardware.gpus),
        _compiler(recipe),
        _disk(recipe),
        _vllm(recipe),
        _server(recipe, url),
    ]


def _gpus(recipe: Recipe) -> Iterator[Finding]:
    needs, found = recipe.hardware, hardware.gpu_memory_gib()
    try:
        hardware.require_gpus(needs.gpus, needs.gpu_memory_gib, "This recipe")
    except TcragError as error:
        yield Finding("problem", "GPUs", str(error))
        return
    if not needs.gpus:
        yield Finding("ok", "GPUs", f"{len(found)} here, and this recipe runs on the CPU")
        return
    try:
        hardware.require_idle_gpus(needs.gpus, recipe.serve.gpu_memory_share or VLLM_SHARE)
        yield Finding("ok", "GPUs", f"{len(found)} with {min(found):.0f} GiB, idle")
    except TcragError as error:
        yield Finding("note", "GPUs", str(error))
    probe = subprocess.run([sys.executable, "-c", _CUDA], capture_output=True, text=True)
    if probe.returncode == 0:  # without torch, the extras' findings say what to install
        cuda, count = probe.stdout.split()[-2:]
        if int(count) >= needs.gpus:
            yield Finding("ok", "CUDA", f"torch is built for {cuda}, and sees {count} GPUs")
        else:
            remedy = "Install PyPI's torch." if cuda == "None" else f"Update the driver for {cuda}."
            yield Finding("problem", "CUDA", f"torch sees {count} GPUs. {remedy}")


def _extra(name: str) -> Finding:
    """By the installed metadata, so that nothing heavy is imported."""
    missing, wrong = [], []
    for requirement in _requirements(name):
        try:
            version = metadata.version(requirement.name)
        except metadata.PackageNotFoundError:
            missing.append(requirement.name)
            continue
        if not requirement.specifier.contains(version, prereleases=True):
            wrong.append(f"{requirement.name} {version} is not {requirement.specifier}")
    subject = f"extra {name}" if name else "packages"
    remedy = f"In the checkout: pip install -c constraints.txt '.{f'[{name}]' * bool(name)}'"
    if wrong or (missing and not name):
        return Finding("problem", subject, f"{'; '.join(wrong or missing)}. {remedy}")
    if missing:
        return Finding("note", subject, f"not installed; it is for {_EXTRAS[name]}. {remedy}")
    return Finding("ok", subject, f"the versions fit, for {_EXTRAS[name]}")


def _requirements(extra: str) -> list[Requirement]:
    every = map(Requirement, metadata.requires("tcrag") or [])
    return [r for r in every if (r.marker.evaluate({"extra": extra}) if r.marker else not extra)]


def _compiler(recipe: Recipe) -> Finding:
    try:
        return Finding("ok", "compiler", f"{hardware.require_compiler()}, with Python's headers")
    except TcragError as error:
        if recipe.hardware.gpus:
            return Finding("problem", "compiler", str(error))
        return Finding("ok", "compiler", "none, and training on a CPU needs none")


def _disk(recipe: Recipe) -> Finding:
    free = hardware.free_disk_gib(recipe.run_dir)
    said = f"{free:,.0f} GiB free for {recipe.run_dir}"
    if free < (150 if recipe.hardware.gpus else 5):  # the model, and its export
        return Finding("problem", "disk", f"only {said}. Free some, or set run_dir=FOLDER.")
    return Finding("ok", "disk", f"{said}; `tcrag plan` says what training takes")


def _vllm(recipe: Recipe) -> Finding:
    try:
        executable = require_vllm(recipe.serve)
    except TcragError as error:
        return Finding("note", "vLLM", str(error))
    try:
        version = require_known_version(executable)
    except TcragError as error:
        return Finding("problem", "vLLM", str(error))
    return Finding("ok", "vLLM", f"{version} at {executable}")


def _server(recipe: Recipe, url: str | None) -> Finding:
    """One that was not asked for by its URL need not be up."""
    address = url or local_url(recipe.serve.host, recipe.serve.port)
    try:
        engine = VllmEngine(address)
        engine.require_healthy()
    except TcragError as error:
        absent = isinstance(error, Unreachable) and not url
        return Finding("note" if absent else "problem", "server", first_line(error))
    context = f"a context of {engine.context_length:,} tokens"
    return Finding("ok", "server", f"{address} serves the weights {engine.fingerprint}, {context}")
