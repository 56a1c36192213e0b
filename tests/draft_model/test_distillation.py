import json
import math

import pytest
import torch
from transformers import AutoModelForCausalLM

from draft_model.objective import acceptance, distillation_objective, forward_kl
from draft_model.teacher import load_distributions
from draft_model.vocabulary import match_vocabulary
from inference.draft import draft_for
from pretrain.batches import collate
from tcrag import TcragError
from tests.support import tiny

Q = torch.tensor([[0.25, 0.25, 0.4, 0.1]]).log()
TOP = torch.tensor([[0, 1]]), torch.tensor([[0.5, 0.3]]).log()


def test_forward_kl_puts_the_rest_in_one_bucket():
    by_hand = 0.5 * math.log(0.5 / 0.25) + 0.3 * math.log(0.3 / 0.25) + 0.2 * math.log(0.2 / 0.5)
    assert forward_kl(Q, *TOP).item() == pytest.approx(by_hand)


def test_acceptance_is_the_overlap_of_the_two_distributions():
    assert acceptance(Q, *TOP, temperature=1).item() == pytest.approx(0.25 + 0.25)
    assert acceptance(Q, *TOP, temperature=0).item() == 0  # their likeliest tokens differ


def test_the_target_has_no_loss_against_its_own_stored_distributions(demo_run):
    run, _ = demo_run
    target = AutoModelForCausalLM.from_pretrained(run / "pretrain" / "model")
    batch = collate(load_distributions(next((run / "teacher").iterdir()), "train"), [0, 1, 2])
    assert distillation_objective(target, batch, 0.6)["loss"].item() == pytest.approx(0, abs=1e-2)


def test_distillation_raises_acceptance_and_exports_the_targets_vocabulary(demo_run):
    run, _ = demo_run
    results = json.loads((run / "draft" / "manifest.json").read_text())["results"]
    assert results["acceptance_after"] > results["acceptance_before"]
    draft = draft_for(run / "pretrain" / "model", run / "draft")
    assert AutoModelForCausalLM.from_pretrained(draft).lm_head.weight.shape[0] == 1088


def test_a_draft_made_for_other_weights_is_refused(demo_run, tiny_target):
    with pytest.raises(TcragError, match="distilled for other weights"):
        draft_for(tiny_target, demo_run[0] / "draft")


def test_a_draft_with_another_tokenizer_is_refused(tiny_target, tmp_path):
    stranger = tiny.model(tmp_path / "stranger", seed=0, rows=512, layers=1, tied=True, tokens=500)
    with pytest.raises(TcragError, match="stranger has another tokenizer"):
        match_vocabulary(stranger, tiny_target, tmp_path / "out")
