import json

import pytest

from tcrag.cli import main


@pytest.fixture
def plan(tmp_path, capsys):
    def planned(*settings):
        assert main(["plan", "--json", f"run_dir={tmp_path}", *settings]) == 0
        printed = capsys.readouterr()
        return json.loads(printed.out), printed.err

    return planned


def test_the_32b_recipes_distillation_fills_eight_h100s_and_fits(plan):
    whole, warnings = plan()
    draft = whole["distillation"]
    assert whole["parameters"] == 32_512_218_112 and not warnings
    # Qwen2.5-1.5B as published, and 128 more rows of 1,536 for the target's vocabulary.
    assert draft["parameters"] == 1_543_714_304 + 128 * 1536
    assert draft["concurrency"] == 256 and draft["fits"]
    # A question waits 0.3 s for the reranker. At 65 GFLOP a token, eight GPUs then read 2,500
    # tokens in 0.051 s and write 1,440 in 0.180 s.
    assert draft["generation_hours"] == pytest.approx(20_000 * 0.531 / 3600, rel=0.01)
    # Three checkpoints of 12 bytes a parameter are 52 GiB.
    assert 52 < draft["disk_gib"] < 100


def test_a_draft_that_cannot_be_planned_leaves_pretrainings_plan(plan, tmp_path):
    whole, warnings = plan(f"draft.model={tmp_path}")
    assert whole["fits"] and whole["distillation"] is None
    assert "distillation cannot run" in warnings


def test_a_draft_that_does_not_fit_is_warned_of(plan):
    whole, warnings = plan("draft.micro_batch_size=4", "draft.row_tokens=16384")
    assert not whole["distillation"]["fits"] and "draft.activation_checkpointing=1" in warnings
