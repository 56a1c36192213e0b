"""What this machine has, found without importing torch."""

import os
import resource
import shutil
import socket
import subprocess
import sys
import sysconfig
import time
from pathlib import Path
from typing import NamedTuple

from tcrag_core.errors import TcragError

# Dense bf16, from NVIDIA's data sheets. The first name that matches counts.
_PEAK_TFLOPS = {
    "H100 PCIe": 756,
    "H100 NVL": 835,
    "H200 NVL": 835,
    "A100": 312,
    "A800": 312,
    "H100": 989,
    "H200": 989,
    "H800": 989,
}
_TRAINING_SHARE = 0.92  # about what training takes of a GPU


class _Gpu(NamedTuple):
    """One line of nvidia-smi's answer."""

    number: str
    uuid: str
    value: str  # of the field that was asked for


def gpu_memory_gib(kind: str = "total") -> list[float]:
    """The `total` or `free` memory of each NVIDIA GPU that this process may use."""
    all_mib = [gpu.value for gpu in _listed_gpus(f"memory.{kind}") if _is_visible(gpu)]
    return [int(mib) / 1024 for mib in all_mib if mib.isdigit()]  # The driver may not know it.


def gpu_names() -> list[str]:
    return [gpu.value for gpu in _listed_gpus("name") if _is_visible(gpu)]


def _listed_gpus(field: str) -> list[_Gpu]:
    smi = shutil.which("nvidia-smi")
    if not smi:
        return []
    query = [smi, f"--query-gpu=index,uuid,{field}", "--format=csv,noheader,nounits"]
    done = subprocess.run(query, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        return []
    rows = [line.split(", ") for line in done.stdout.splitlines()]
    return [_Gpu(*row) for row in rows if len(row) == len(_Gpu._fields)]


def _is_visible(gpu: _Gpu) -> bool:
    """CUDA_VISIBLE_DEVICES names a GPU by its number, or by the start of its UUID."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None:
        return True
    names = [name.strip() for name in visible.split(",") if name.strip()]
    return any(name == gpu.number or gpu.uuid.startswith(name) for name in names)


def peak_flops(card: str) -> float | None:
    for name, tflops in _PEAK_TFLOPS.items():
        if name in card:
            return 1e12 * tflops
    return None


def require_gpus(count: int, gib: float, purpose: str) -> None:
    found = gpu_memory_gib() if count else []
    large_enough = [size for size in found if size >= 0.95 * gib]  # "80 GB" is 79.6 GiB
    if len(large_enough) < count:
        has = f"{len(found)} ({min(found):.0f} GiB)" if found else "no GPU"
        raise TcragError(
            f"{purpose} needs {count} NVIDIA GPUs with {gib:.0f} GiB each, and this machine has "
            f"{has}. To run the same code on a CPU, use RECIPE=laptop (tcrag: --recipe laptop). "
            "For other GPUs, set hardware.gpus and hardware.gpu_memory_gib."
        )


def smallest_gpu_gib(count: int, planned: float) -> float:
    """The memory of the smallest of the first `count` GPUs, or `planned` if there is none."""
    found = gpu_memory_gib()[:count] if count else []
    return min(found, default=planned)


def require_idle_gpus(count: int, share: float = _TRAINING_SHARE, other_remedy: str = "") -> None:
    """Fail unless `share` of the memory of each of the first `count` GPUs is free."""
    if not count:
        return
    memory = zip(gpu_memory_gib()[:count], gpu_memory_gib("free"), strict=False)
    for gpu, (total, free) in enumerate(memory):
        if free < share * total:
            message = (
                f"GPU {gpu} is in use: {free:.0f} of its {total:.0f} GiB are free. Stop what "
                "nvidia-smi lists, such as `make serve`, and run this again: it goes on from here."
            )
            raise TcragError(f"{message} {other_remedy}".strip())


def wait_for_free_memory(gib: list[float], seconds: float = 30) -> None:
    """Wait until each GPU has about its `gib` free. The driver cleans up slowly after a kill."""
    deadline = time.monotonic() + seconds
    while gib and time.monotonic() < deadline:
        pairs = zip(gpu_memory_gib("free"), gib, strict=False)
        if all(free > wanted - 1 for free, wanted in pairs):
            return
        time.sleep(0.5)


def require_compiler() -> str:
    """Triton, under Liger and vLLM, builds a small C module when it first runs."""
    compiler = shutil.which(os.environ.get("CC", "gcc")) or shutil.which("clang")
    headers = Path(sysconfig.get_path("include"), "Python.h")
    if not compiler or not headers.exists():
        raise TcragError(
            "Triton's GPU kernels need a C compiler and Python's headers. Install them, such as "
            "with: apt install gcc python3-dev"
        )
    return compiler


def host_memory_gib() -> float:
    """The machine's memory, or the container's limit if that is less."""
    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    limit = Path("/sys/fs/cgroup/memory.max")
    if limit.is_file():
        stated = limit.read_text().strip()
        if stated.isdecimal():  # It says "max" where there is no limit.
            total = min(total, int(stated))
    return total / (1 << 30)


def free_disk_gib(path: Path) -> float:
    """The free space on the disk where `path` is, or will be made."""
    existing = path.resolve()
    while not existing.exists():
        existing = existing.parent
    return shutil.disk_usage(existing).free / (1 << 30)


def cpu_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def allow_open_files(wanted: int) -> int:
    """Raise this process's limit, which is often 1,024, as far as it may. Returns the limit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return wanted
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return allowed


def loopback_interface() -> str:
    for _, name in socket.if_nameindex():
        if name.startswith("lo"):
            return name
    return "lo"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


if __name__ == "__main__":  # the Makefile runs this with nothing installed
    try:
        require_gpus(count=int(sys.argv[1]), gib=float(sys.argv[2]), purpose=sys.argv[3])
    except TcragError as refusal:
        print(f"tcrag: {refusal}", file=sys.stderr)
        sys.exit(2)
