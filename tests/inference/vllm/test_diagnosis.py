"""The messages are those of vLLM 0.32, and of the libraries under it."""

import pytest

from inference.vllm.diagnosis import diagnose

WORKER = "(Worker_TP0 pid=12) ERROR 01-02 03:04:05 [multiproc_executor.py:870] "
NOISE = (
    "(APIServer pid=9) WARNING 01-02 03:04:05 [a.py:1] Import failed: Could not find nvcc\n"
    f'{WORKER}    raise RuntimeError(f"NCCL error: {{error_str}}")\n'
)
ENDING = "(APIServer pid=9) RuntimeError: Engine core initialization failed. See root cause above."


@pytest.mark.parametrize(
    ("message", "remedy"),
    [
        ("torch.OutOfMemoryError: CUDA out of memory. Tried to", "lower serve.gpu_memory_share"),
        ("Failed to load model - not enough GPU memory. CUDA out of memory.", "use more GPUs"),
        ("ValueError: No available memory for the cache blocks.", "Lower serve.max_model_len"),
        ("needed, which is larger than the available KV cache memory", "Lower serve.max_model_len"),
        ("on startup is less than desired GPU memory utilization (0.9,", "A GPU is in use"),
        ("AssertionError: Error in memory profiling. Initial free", "A GPU is in use"),
        ("RuntimeError: Could not find nvcc and default cuda_home=", "set CUDA_HOME"),
        ("RuntimeError: Failed to find C compiler. Please specify", "apt install gcc"),
        ("fatal error: Python.h: No such file or directory", "python3-dev"),
        ("RuntimeError: The NVIDIA driver on your system is too old (found", "Update the driver"),
        ("NCCL error: unhandled system error (run with NCCL_DEBUG=INFO for details)", "topo -m"),
        ("RuntimeError: Insufficient space in /dev/shm for", "--shm-size"),
        ("TimeoutError: Timed out waiting for engine core processes to", "start_timeout_seconds"),
        ("TimeoutError: RPC call to sample_tokens timed out.", "stopped answering"),
        ("Worker proc VllmWorker-3 died unexpectedly (exit code: -9), shutting", "killed"),
        ("Worker proc VllmWorker-3 died unexpectedly (exit code: None), shutting", "killed"),
        ("RuntimeError: Failed core proc(s): {'EngineCore': -9}", "killed"),
        ("ValueError: Cannot find the config file for awq", "a checkpoint that is stored in it"),
        ("NotImplementedError: FP8 KV cache on CPU requires x86 with AVX-512", "needs a GPU"),
        ("vllm: error: unrecognized arguments: --swap-space 4", "serve.extra_args"),
        ("RuntimeError: Cannot find any model weights with `head`", "Convert the head"),
        ("KeyError: 'a cause that tcrag does not know'", "The log is"),
    ],
)
def test_a_cause_is_quoted_with_its_remedy(tmp_path, message, remedy):
    log = tmp_path / "serve.log"
    earlier = f"{WORKER}RuntimeError: The NVIDIA driver on your system is too old\n"
    log.write_text(f"{earlier}{NOISE}{WORKER}{message}\n{ENDING}\n")
    said = diagnose(log, len(earlier), 1)
    assert remedy in said and f"vLLM said: {message}\n" in said


def test_the_root_cause_is_named_before_what_follows_from_it(tmp_path):
    log = tmp_path / "serve.log"
    log.write_text(f"{WORKER}NCCL error: remote process exited\n{WORKER}CUDA out of memory.\n")
    assert diagnose(log, 0, 1).startswith("A GPU ran out of memory")


def test_a_server_that_was_killed_leaves_no_word_and_an_earlier_runs_is_not_shown(tmp_path):
    log = tmp_path / "serve.log"
    log.write_text("long ago\n")
    assert "dmesg" in diagnose(log, 9, -9)
    assert "long ago" not in diagnose(log, 9, 1)


def test_an_engine_that_was_killed_is_known_by_vllms_warning(tmp_path):
    """These lines are from a real vLLM, whose engine got SIGKILL."""
    log = tmp_path / "serve.log"
    log.write_text(
        "(APIServer pid=9) WARNING 12-26 20:52:53 [core_client.py:817] [shutdown] MPClient: "
        "engine core exited unexpectedly; starting cleanup\n"
        "(APIServer pid=9) ERROR 12-26 20:52:53 [async_llm.py:906] vllm.v1.engine.exceptions."
        "EngineDeadError: EngineCore encountered an issue.\n"
    )
    assert "dmesg" in diagnose(log, 0, 0)
