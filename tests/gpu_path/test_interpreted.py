import pytest

from tests.gpu_path.rehearsal import LAYER_KERNELS, RUNS, expected_kernels, rehearse

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def report():
    return rehearse("interpreted", TRITON_INTERPRET="1")


@pytest.mark.parametrize("kind", ["packed", "tree", "filler"])
@pytest.mark.parametrize("run", RUNS)
def test_ligers_kernels_give_the_plain_paths_losses_and_gradients(report, run, kind):
    found = report[f"{run} {kind}"]
    # A filler has no predictions, and so no loss to launch.
    assert set(found["kernels"]) == (LAYER_KERNELS if kind == "filler" else expected_kernels(run))
    assert found["losses"] < 1e-5
    assert found["held_out_losses"] < 1e-5
    assert found["gradients"] < 1e-4
