"""Say why vLLM died, from its log, and what to do about it."""

import re
import signal
from dataclasses import dataclass
from pathlib import Path

from tcrag_core.system.processes import quoted_tail, read_end

_READ_BYTES = 4 << 20  # of the log's end: the tracebacks of eight workers are far shorter
_TAIL_LINES = 15


@dataclass(frozen=True)
class Cause:
    pattern: str  # the words of vLLM 0.32, or of torch, Triton or FlashInfer under it
    remedy: str


_KILLED = (
    "It was probably killed, as the kernel does when host memory runs out: see `dmesg -T`. Free "
    "some memory, or raise the limit of the container or job."
)
_SHARED_MEMORY = (
    "Its workers have too little shared memory. Enlarge /dev/shm, such as with Docker's "
    "--ipc=host or --shm-size=16g."
)
# One failure sets off others, so a root cause stands before those that can follow from it.
_CAUSES = (
    Cause(
        r"NVIDIA driver on your system is too old|CUDA driver version is insufficient"
        r"|compiled with an unsupported toolchain",
        "The NVIDIA driver is too old for the CUDA that vLLM was built with. Update the driver, "
        "or name a vLLM built for the CUDA version that nvidia-smi shows: serve.vllm=PATH.",
    ),
    Cause(
        r"Failed to find C(\+\+)? compiler|No working C\+\+ compiler|Python\.h: No such file",
        "Its kernels need a C compiler and Python's headers. Install them, such as with: "
        "apt install gcc g++ python3-dev",
    ),
    Cause(
        r"Could not find nvcc|nvcc: (command )?not found|No such file or directory: '\S*nvcc'",
        "A kernel needs nvcc, which tcrag's own settings avoid. Unset VLLM_USE_FLASHINFER_SAMPLER "
        "and VLLM_ALLREDUCE_USE_FLASHINFER, or install the CUDA toolkit and set CUDA_HOME.",
    ),
    Cause(
        r"Cannot find the config file for|does not match the quantization method"
        r"|Unknown quantization method|quantization (method )?\S* ?is (currently )?not supported"
        r"|FP8 KV cache (on CPU )?requires|--kv-cache-dtype: invalid choice",
        "This model or machine cannot take that serve.quantization or serve.kv_cache_dtype. fp8 "
        "needs a GPU, and a format such as awq needs a checkpoint that is stored in it, which "
        "vLLM then recognises with no setting.",
    ),
    Cause(
        r"error: (unrecognized arguments|ambiguous option|argument -)",
        "vLLM does not take one of its arguments. Compare serve.extra_args and "
        "serve.speculative_config with `vllm serve --help=all`.",
    ),
    Cause(
        r"Cannot find any model weights",
        "A model has no *.safetensors weights, the only kind that tcrag loads. Convert the head "
        "that serve.speculative_config names.",
    ),
    Cause(
        r"is less than desired GPU memory utilization|Error in memory profiling"
        r"|busy or unavailable",
        "A GPU is in use. Stop what nvidia-smi lists, or leave room for it with a smaller "
        "serve.gpu_memory_share.",
    ),
    Cause(
        r"No available memory for the cache blocks|larger than the available KV cache memory",
        "Too little memory is left for the KV cache. Lower serve.max_model_len, raise "
        "serve.gpu_memory_share (on a CPU, VLLM_CPU_KVCACHE_SPACE), or use more GPUs.",
    ),
    Cause(
        r"Failed to load model - not enough GPU memory",
        "The weights do not fit in GPU memory. Stop what nvidia-smi lists, raise "
        "serve.tensor_parallel, or use more GPUs.",
    ),
    Cause(
        r"CUDA out of memory|CUDA error: out of memory|CUBLAS_STATUS_ALLOC_FAILED",
        "A GPU ran out of memory. Stop what else nvidia-smi lists, or lower "
        "serve.gpu_memory_share by 0.05, which leaves more room beside the KV cache.",
    ),
    Cause(
        r"Insufficient space in /dev/shm|Error while creating shared memory segment|Bus error",
        _SHARED_MEMORY,
    ),
    Cause(r"(\(exit code:|died with exit code|Failed core proc\(s\): .*':) -9\b", _KILLED),
    Cause(
        r"NCCL error",
        "The GPUs could not talk to each other. Run again with NCCL_DEBUG=INFO to have the reason "
        "in the log. In a container, enlarge /dev/shm (Docker: --ipc=host); otherwise check "
        "`nvidia-smi topo -m`, and try NCCL_P2P_DISABLE=1.",
    ),
    Cause(
        r"Timed out waiting for engine core processes",
        "Its engines took too long to load. Raise serve.start_timeout_seconds, or put the model "
        "on a faster disk.",
    ),
    Cause(
        r"RPC call to \w+ timed out",
        "A worker stopped answering. Look for a GPU fault (Xid) in `dmesg -T`. If it was only "
        "slow, raise VLLM_EXECUTE_MODEL_TIMEOUT_SECONDS.",
    ),
)
_SIGNALS = {-signal.SIGKILL: _KILLED, -signal.SIGBUS: _SHARED_MEMORY}
# These are vLLM's lesser messages, and the source code that a traceback quotes.
_HARMLESS = re.compile(r"\b(DEBUG|INFO|WARNING) \d\d-\d\d |  raise \w")
_ERROR = re.compile(r"\b[\w.]*(Error|Exception): .*|\berror: .*")
_ENGINE = re.compile(r"\((EngineCore|Worker)")
_PREFIX = re.compile(r".*?(ERROR|WARNING) .*?\[\S+:\d+\] ")
# Triton ends the log with dozens of these, which would fill its tail.
_LEAK_REPORT = re.compile(r"nanobind|^ - leaked |^ - \.\.\. skipped")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


def diagnose(log: Path, start: int, code: int | None) -> str:
    """The log before byte `start` is that of earlier runs. `code` is None while vLLM still runs."""
    lines = _lines(log, start)
    complaints = [line for line in lines if not _HARMLESS.search(line)]
    see_log = f"The log is {log}."

    # 1. Look for a cause that has a known remedy.
    for cause in _CAUSES:
        for line in complaints:
            if re.search(cause.pattern, line):
                return "\n".join([cause.remedy, _quoted(line), see_log])

    # 2. A signal leaves no word in the log, but shows in the exit code.
    if code in _SIGNALS:
        return "\n".join([_SIGNALS[code], see_log])

    # 3. Quote the engine's own error. It stands far above the API server's, which ends the log.
    errors = [line for line in complaints if _ERROR.search(line)]
    for line in errors:
        if _ENGINE.search(line):
            return "\n".join([_quoted(line), see_log])

    # 4. If only the engine was killed, vLLM logs a warning and no error.
    for line in lines:
        if re.search("(died|exited) unexpectedly", line):
            remedy = f"One of its processes ended with no error of its own. {_KILLED}"
            return "\n".join([remedy, _quoted(line), see_log])

    # 5. Otherwise show the first error, if there is one, and the end of the log.
    tail = quoted_tail(log, lines[-_TAIL_LINES:])
    if errors:
        return "\n".join([_quoted(errors[0]), tail])
    return tail


def _lines(log: Path, start: int) -> list[str]:
    if not log.exists():
        return []
    text = read_end(log, _READ_BYTES, start)
    lines = _COLOUR.sub("", text).splitlines()
    return [line for line in lines if not _LEAK_REPORT.search(line)]


def _quoted(line: str) -> str:
    """Quote a line without the process, the time and the source line that vLLM puts in front."""
    words = _PREFIX.sub("", line, count=1).strip()
    return f"vLLM said: {words[:600]}"
