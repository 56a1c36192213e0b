import pytest

from tests.gpu_path.rehearsal import rehearse

pytestmark = pytest.mark.slow

GIB = 1 << 30
LORA_LAYOUTS = ["lora", "lora, none recomputed", "lora, two rows"]
LAYOUTS = [*LORA_LAYOUTS, "full"]


@pytest.fixture(scope="module")
def report():
    return rehearse("counted", TRITON_INTERPRET="0")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_32b_step_does_the_plans_arithmetic(report, layout):
    step = report[layout]["step"]
    plan = report[layout]["plan"]
    assert step["matrix_flops"] == pytest.approx(plan["matrix_flops"], rel=1e-3)
    assert step["attention_flops"] == pytest.approx(plan["attention_flops"], rel=1e-3)


@pytest.mark.parametrize("layout", LORA_LAYOUTS)
def test_a_32b_lora_step_peaks_at_the_plans_activations(report, layout):
    planned = report[layout]["plan"]["activations"]
    assert report[layout]["step"]["peak"] == pytest.approx(planned, rel=0.03)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_plan_has_room_for_the_32b_step(report, layout):
    step = report[layout]["step"]
    plan = report[layout]["plan"]
    # Beyond what is kept, the plan has room for the layer at work and for its gradients.
    assert step["kept"] <= plan["activations"] <= step["kept"] + 2 * GIB
    # The logits and the output layer's gradient come out of the working memory.
    assert step["peak"] <= plan["activations"] + plan["working"]
