import pytest

from tests.gpu_path.rehearsal import RUNS, expected_kernels, rehearse

pytestmark = pytest.mark.slow

# The most that one block may take at compute capability 9.0.
SHARED_BYTES = 227 * 1024
THREADS = 1024


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    empty_cache = tmp_path_factory.mktemp("triton")
    return rehearse("compiled", TRITON_INTERPRET="0", TRITON_CACHE_DIR=str(empty_cache))


@pytest.mark.parametrize("run", RUNS)
def test_every_kernel_of_a_real_width_step_compiles_and_fits_an_h100(report, run):
    kernels = report[run]["kernels"]
    assert {kernel["name"] for kernel in kernels} == expected_kernels(run)
    for kernel in kernels:
        assert kernel["target"] == "sm_90a"
        assert kernel["reads_bf16"]
        assert kernel["binary_bytes"] > 0
        assert kernel["shared_bytes"] <= SHARED_BYTES
        assert kernel["threads"] <= THREADS


@pytest.mark.parametrize("run", RUNS)
def test_a_row_of_a_new_length_compiles_nothing(report, run):
    assert report[run]["compiled_for_a_new_length"] == []
