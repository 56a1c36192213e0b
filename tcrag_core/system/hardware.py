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

from tcrag_core.errors import TcragError

# Dense bf16, from NVIDIA's data sheets. The first name that matches counts.
_PEAK_TFLOPS = {"H100 PCIe": 756, "H100 NVL": 835, "H200 NVL": 835, "A100": 312, "A800": 312}
_PEAK_TFLOPS |= dict.fromkeys(("H100", "H200", "H800"), 989)
_TRAINING_SHARE = 0.92  # about what training takes of a GPU


def gpu_memory_gib(kind: str = "total") -> list[float]:
    """The `total` or `free` memory of each NVIDIA GPU that this process may use."""
    if not (smi := shutil.which("nvidia-smi")):
        return []
    query = [smi, f"--query-gpu=index,uuid,memory.{kind}", "--format=csv,noheader,nounits"]
    done = subprocess.run(query, capture_output=True, text=True, check=False)
    rows = [line.split(", ") for line in done.stdout.splitlines()] if done.returncode == 0 else []
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        names = [name.strip() for name in visible.split(",") if name.strip()]
        rows = [r for r in rows if any(n == r[0] or r[1].startswith(n) for n in names)]
    return [int(row[2]) / 1024 for row in rows if row[2].isdigit()]


def peak_flops(card: str) -> float | None:
    return next((1e12 * peak for name, peak in _PEAK_TFLOPS.items() if name in card), None)


def require_gpus(count: int, gib: float, purpose: str) -> None:
    found = gpu_memory_gib() if count else []
    if sum(size >= 0.95 * gib for size in found) < count:  # an "80 GB" card reports 79.6 GiB
        has = f"{len(found)} ({min(found):.0f} GiB)" if found else "no GPU"
        raise TcragError(
            f"{purpose} needs {count} NVIDIA GPUs with {gib:.0f} GiB each, and this machine has "
            f"{has}. To run the same code on a CPU, use RECIPE=laptop (tcrag: --recipe laptop). "
            "For other GPUs, set hardware.gpus and hardware.gpu_memory_gib."
        )


def smallest_gpu_gib(count: int, planned: float) -> float:
    """Of the first `count` GPUs. On a machine with none, `planned` stands in."""
    found = gpu_memory_gib()[:count] if count else []
    return min(found, default=planned)


def require_idle_gpus(count: int, share: float = _TRAINING_SHARE, other_remedy: str = "") -> None:
    """`share` of the memory of each must be free."""
    memory = zip(gpu_memory_gib()[:count], gpu_memory_gib("free"), strict=False) if count else ()
    for gpu, (total, free) in enumerate(memory):
        if free < share * total:
            message = (
                f"GPU {gpu} is in use: {free:.0f} of its {total:.0f} GiB are free. Stop what "
                "nvidia-smi lists, such as `make serve`, and run this again: it goes on from here."
            )
            raise TcragError(f"{message} {other_remedy}".strip())


def wait_for_free_memory(gib: list[float], seconds: float = 30) -> None:
    """Until the GPUs have about `gib` free again. The driver is slow to clean up after a kill."""
    deadline = time.monotonic() + seconds
    while gib and time.monotonic() < deadline:
        pairs = zip(gpu_memory_gib("free"), gib, strict=False)
        if all(free > wanted - 1 for free, wanted in pairs):
            return
        time.sleep(0.5)


def require_compiler() -> str:
    """Triton, under Liger and vLLM, builds a small C module when it first runs."""
    found = (shutil.which(name) for name in (os.environ.get("CC", "gcc"), "clang"))
    headers = Path(sysconfig.get_path("include"), "Python.h")
    if not (compiler := next(filter(None, found), None)) or not headers.exists():
        raise TcragError(
            "Triton's GPU kernels need a C compiler and Python's headers. Install them, such as "
            "with: apt install gcc python3-dev"
        )
    return compiler


def host_memory_gib() -> float:
    """Of the machine, or of the container if that has less."""
    total = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    limit = Path("/sys/fs/cgroup/memory.max")
    if limit.is_file() and (stated := limit.read_text().strip()).isdecimal():
        total = min(total, int(stated))
    return total / (1 << 30)


def free_disk_gib(path: Path) -> float:
    """Where `path` is, or will be made."""
    existing = next(place for place in (path.resolve(), *path.resolve().parents) if place.exists())
    return shutil.disk_usage(existing).free / (1 << 30)


def cpu_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def allow_open_files(wanted: int) -> int:
    """Raise this process's limit, which is often 1,024, as far as it may. Returns the limit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return wanted
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return allowed


def loopback_interface() -> str:
    return next((name for _, name in socket.if_nameindex() if name.startswith("lo")), "lo")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


if __name__ == "__main__":  # the Makefile runs this with nothing installed
    try:
        require_gpus(int(sys.argv[1]), float(sys.argv[2]), sys.argv[3])
    except TcragError as refusal:
        print(f"tcrag: {refusal}", file=sys.stderr)
        sys.exit(2)
