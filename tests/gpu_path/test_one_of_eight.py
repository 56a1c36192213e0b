"""Real DeepSpeed with the GPUs' configuration. Gathers and waits are those of one micro-batch."""

import pytest

from tests.gpu_path.rehearsal import rehearse

pytestmark = pytest.mark.slow

GIB = 1 << 30
LAYOUTS = {
    "lora": ("qwen32b", ""),
    "full": ("qwen32b-full", ""),
    "lora under ZeRO-2": ("qwen32b", "pretrain.zero_stage=2 pretrain.activation_checkpointing=1"),
}


@pytest.fixture(scope="module", params=LAYOUTS)
def report(request):
    recipe, settings = LAYOUTS[request.param]
    return rehearse("one_of_eight", RECIPE=recipe, SETTINGS=settings, TRITON_INTERPRET="0")


def test_it_has_the_configuration_of_eight_gpus(report):
    assert report["ranks"] == 8 and report["overlaps"]
    assert not {"bf16", "Liger kernels"} & set(report["inactive"])


def test_weights_are_gathered_a_layer_at_a_time(report):
    # The embedding, the last norm, the output layer and their containers come on top.
    assert report["hooked"] <= report["layers"] + 8
    # A layer is gathered for the forward and the backward pass, and under LoRA it is two tensors.
    assert report["gathers"] <= 4 * report["layers"] + 8


def test_the_host_waits_for_no_result_in_a_micro_batch(report):
    assert report["waits"] == 0


def test_the_plan_has_room_for_the_peak_and_little_more(report):
    assert report["peak"] <= report["planned"] <= report["peak"] + 2.5 * GIB
