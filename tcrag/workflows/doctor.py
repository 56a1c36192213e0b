"""`tcrag doctor`. A note is something missing that only some commands need; a problem blocks."""

import asyncio
import platform
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from importlib.util import find_spec
from typing import Literal

from packaging.requirements import Requirement

from agent.checking.judges.exam import marks_of
from agent.monitors import MONITORS, monitor_obstacle
from agent.profiles import profile_of
from configs import Recipe
from configs.schema import AgentSettings
from inference.engine import Engine, Served, Unreachable, can_score
from inference.opening import open_engine
from inference.vllm.deployment import require_vllm
from inference.vllm.gpu_budget import VLLM_SHARE
from inference.vllm.version import require_known_version
from tcrag_core.errors import TcragError, first_line, how_to_install
from tcrag_core.system import hardware
from tcrag_core.system.network import local_url

_BASE = ""  # The base install is treated as an extra with no name.
_PURPOSE_OF_EXTRA = {
    _BASE: "the base install",
    "local": "running models in process",
    "train": "make data, pretrain and distill",
    "gpu": "fast training on GPUs",
    "service": "tcrag api and tcrag mcp",
}
_CUDA_PROBE = "import torch; print(torch.version.cuda, torch.cuda.device_count())"


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "note", "problem"]
    subject: str
    message: str


def examine(recipe: Recipe, url: str | None) -> list[Finding]:
    findings = [_system(), *_gpus(recipe)]
    for extra in _PURPOSE_OF_EXTRA:
        if extra != "gpu" or recipe.hardware.gpus:
            findings.append(_packages(extra))
    findings += [_compiler(recipe), _disk(recipe), _vllm(recipe), *_server(recipe, url)]
    return findings


def _system() -> Finding:
    python = f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"
    size = f"{hardware.cpu_cores()} core(s), {hardware.host_memory_gib():.0f} GiB"
    return Finding("ok", "system", f"{python}, {size}")


def _gpus(recipe: Recipe) -> Iterator[Finding]:
    needed = recipe.hardware
    sizes_gib = hardware.gpu_memory_gib()
    try:
        hardware.require_gpus(needed.gpus, needed.gpu_memory_gib, "This recipe")
    except TcragError as error:
        yield Finding("problem", "GPUs", str(error))
        return
    if not needed.gpus:
        yield Finding("ok", "GPUs", f"{len(sizes_gib)} here, and this recipe runs on the CPU")
        return
    try:
        hardware.require_idle_gpus(needed.gpus, recipe.serve.gpu_memory_share or VLLM_SHARE)
        yield Finding("ok", "GPUs", f"{len(sizes_gib)} with {min(sizes_gib):.0f} GiB, idle")
    except TcragError as error:
        yield Finding("note", "GPUs", str(error))
    cuda = _cuda(needed.gpus)
    if cuda:
        yield cuda


def _cuda(needed_gpus: int) -> Finding | None:
    """Without torch there is no finding here, and those on the extras say what to install."""
    probe = subprocess.run([sys.executable, "-c", _CUDA_PROBE], capture_output=True, text=True)
    if probe.returncode != 0:
        return None
    version, count = probe.stdout.split()[-2:]
    if int(count) >= needed_gpus:
        return Finding("ok", "CUDA", f"torch is built for {version}, and sees {count} GPUs")
    remedy = "Install PyPI's torch." if version == "None" else f"Update the driver for {version}."
    return Finding("problem", "CUDA", f"torch sees {count} GPUs. {remedy}")


def _packages(extra: str) -> Finding:
    """Check an extra by the installed metadata, so that nothing heavy is imported."""
    missing = []
    wrong = []
    for requirement in _requirements(extra):
        try:
            version = metadata.version(requirement.name)
        except metadata.PackageNotFoundError:
            missing.append(requirement.name)
            continue
        if not requirement.specifier.contains(version, prereleases=True):
            wrong.append(f"{requirement.name} {version} is not {requirement.specifier}")
    is_base = extra == _BASE
    subject = "packages" if is_base else f"extra {extra}"
    remedy = how_to_install(extra)
    purpose = _PURPOSE_OF_EXTRA[extra]
    if wrong:
        return Finding("problem", subject, f"{'; '.join(wrong)}. {remedy}")
    if missing and is_base:
        return Finding("problem", subject, f"{'; '.join(missing)}. {remedy}")
    if missing:
        return Finding("note", subject, f"not installed; it is for {purpose}. {remedy}")
    return Finding("ok", subject, f"the versions fit, for {purpose}")


def _requirements(extra: str) -> Iterator[Requirement]:
    for line in metadata.requires("tcrag") or []:
        requirement = Requirement(line)
        marker = requirement.marker
        belongs = marker.evaluate({"extra": extra}) if marker else extra == _BASE
        if belongs:
            yield requirement


def _compiler(recipe: Recipe) -> Finding:
    try:
        return Finding("ok", "compiler", f"{hardware.require_compiler()}, with Python's headers")
    except TcragError as error:
        if recipe.hardware.gpus:
            return Finding("problem", "compiler", str(error))
        return Finding("ok", "compiler", "none, and training on a CPU needs none")


def _disk(recipe: Recipe) -> Finding:
    free_gib = hardware.free_disk_gib(recipe.run_dir)
    needed_gib = 150 if recipe.hardware.gpus else 5  # for the model and its export
    free = f"{free_gib:,.0f} GiB free for {recipe.run_dir}"
    if free_gib < needed_gib:
        return Finding("problem", "disk", f"only {free}. Free some, or set run_dir=FOLDER.")
    return Finding("ok", "disk", f"{free}; `tcrag plan` says what training takes")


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


def _server(recipe: Recipe, url: str | None) -> list[Finding]:
    """A server that is down is a problem only if the user gave its URL."""
    address = url or local_url(recipe.serve.host, recipe.serve.port)
    try:
        engine = open_engine(
            url=address,
            served_model=recipe.serve.served_model,
            context_length=recipe.serve.context_length,
            thinking_tokens=recipe.serve.thinking_tokens,
            retry_seconds=0,
        )
        assert isinstance(engine, Served)
        engine.require_healthy()
    except TcragError as error:
        is_just_not_started = isinstance(error, Unreachable) and not url
        return [Finding("note" if is_just_not_started else "problem", "server", first_line(error))]
    context = f"a context of {engine.context_length:,} tokens"
    judge = asyncio.run(_judge(recipe.agent, engine))
    if can_score(engine):
        serves = f"{address} serves the weights {engine.fingerprint}, {context}"
        return [Finding("ok", "server", serves), judge]
    serves = f"a chat server with {engine.fingerprint}, {context}"
    return [Finding("ok", "server", serves), _monitors(recipe.agent, engine), judge]


def _monitors(settings: AgentSettings, engine: Engine) -> Finding:
    usable = ", ".join(name for name in sorted(MONITORS) if not monitor_obstacle(name, engine))
    obstacle = monitor_obstacle(settings.monitor_name, engine)
    if obstacle:
        return Finding("problem", "monitors", f"{obstacle} Set agent.monitor to one of: {usable}.")
    return Finding("ok", "monitors", f"these work with it: {usable}")


async def _judge(settings: AgentSettings, engine: Engine) -> Finding:
    """Have the served model sit the exam, unless its marks are remembered."""
    try:
        marks = await marks_of(engine)
        profile = settings.profile or await profile_of(engine)
    except TcragError as error:
        return Finding("note", "judge", f"the model could not sit the exam: {first_line(error)}")
    finally:
        await engine.aclose()
    outcome = f"the model {'passed' if marks.passed else 'failed'} the exam ({marks})"
    if marks.passed and settings.judge == "auto":
        return Finding("ok", "judge", f"{outcome}, and judges its answers. Profile: {profile}")
    can_run = settings.entailment_url or find_spec("torch")
    if settings.entailment_model and can_run:
        judged = f"{outcome}. Entailment models judge its answers. Profile: {profile}"
        return Finding("note", "judge", judged)
    remedy = "Install the local extra, and set agent.entailment_model; or set agent.entailment_url."
    return Finding("problem", "judge", f"{outcome}, so no answer can converge. {remedy}")
