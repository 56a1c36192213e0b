"""On real DeepSpeed. However a run is cut up and laid out, it takes plain torch's steps."""

import os
import signal
import subprocess

import pytest
import torch

from pretrain.trainer.runs import held_out, read_metrics
from pretrain.trainer.saving.checkpoints import latest
from tcrag_core.system.hardware import free_port, loopback_interface
from tests.pretrain.conftest import GATE
from tests.support.commands import command
from tests.support.training import FULL, kill, plain_torch

ONE = "hardware.cpu_processes=1"
MOMENTS = "moments-0000.safetensors"


def assert_like_plain_torch(run, reference):
    curve, model = reference
    assert run.curve() == pytest.approx(curve, rel=1e-4)
    ours = {name: tensor for name, tensor in run.weights().items() if "k_proj.bias" not in name}
    # That bias barely moves attention, so Adam amplifies the rounding of its gradient.
    torch.testing.assert_close(ours, {n: model.state_dict()[n] for n in ours}, atol=1e-4, rtol=0)


def test_eight_rows_in_one_pass(full_run, reference):
    assert_like_plain_torch(full_run, reference)


def test_lora_on_two_ranks_takes_the_steps_of_pefts_own_layers(lora_run, tiny_recipe, corpus):
    curve, _ = plain_torch(tiny_recipe, corpus, overrides=[])
    assert lora_run.curve() == pytest.approx(curve, rel=1e-3)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            ["pretrain.activation_checkpointing=0.5"],
            [ONE, "pretrain.zero_stage=2"],
        ),  # 2, then 1 x 8
        *(
            pytest.param(*pair, marks=pytest.mark.slow)
            for pair in [
                ([], []),
                (["pretrain.activation_checkpointing=0.5"], [ONE]),
                (["pretrain.offload=optimizer"], ["pretrain.zero_stage=2"]),
                (["pretrain.zero_stage=2"], ["hardware.cpu_processes=4"]),
                (["pretrain.resident_size=2000000"], ["pretrain.offload=all"]),
                (["pretrain.zero_stage=2", "pretrain.offload=optimizer"],) * 2,
            ]
        ),
    ],
)
def test_ten_steps_a_sigkill_and_ten_more(training, reference, before, after):
    run = training(*FULL)
    kill(run.start_until_it_flushes("checkpoints", "step-10", *before))
    assert "step-10" in run.run(*after).stderr
    assert_like_plain_torch(run, reference)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (["pretrain.activation_checkpointing=0.5"], [ONE, "pretrain.zero_stage=2"]),
        (["pretrain.zero_stage=2"], ["pretrain.offload=all"]),
    ],
)
def test_lora_resumes_in_another_layout(training, lora_run, before, after):
    run = training()
    kill(run.start_until_it_flushes("checkpoints", "step-10", *before))
    assert "step-10" in run.run(*after).stderr
    assert run.curve() == pytest.approx(lora_run.curve(), rel=1e-3)


@pytest.mark.slow
def test_an_exam_given_on_resuming_is_put_to_the_base_model(training, lora_run):
    run = training("pretrain.resident_size=2000000")  # These stay gathered after a pass.
    kill(run.start_until_it_flushes("checkpoints", "step-10"))
    said = run.run(*GATE).stderr
    assert "the base model was asked again" in said and "step 3/" not in said
    assert run.curve() == pytest.approx(lora_run.curve(), rel=1e-3)
    ours, expected = (held_out(read_metrics(each.folder))[0] for each in (run, lora_run))
    assert (ours["outcomes"], ours["samples"]) == (expected["outcomes"], expected["samples"])


@pytest.mark.slow
def test_a_kill_in_a_save_a_sigterm_and_a_torn_checkpoint_change_no_bit(training, lora_run):
    run = training(*GATE)
    kill(run.start_until_it_flushes(MOMENTS, "step-5"))
    assert run.saved() == [".partial", "step-5"]

    refused = run.run("pretrain.learning_rate=0.5", code=2)
    assert "interrupted run with another pretrain.learning_rate" in refused.stderr

    launcher = run.start_until_it_flushes(MOMENTS, "step-5", seconds=2)
    launcher.send_signal(signal.SIGTERM)  # as step 10 is saved, so the ranks take one more
    said = launcher.communicate()[1]
    assert launcher.returncode == 130 and "goes on from step 11" in said
    assert {"step-10", "step-11"} <= set(run.saved()) and "step-5" not in run.saved()

    os.truncate(latest(run.folder).folder / MOMENTS, 100)
    said = run.run().stderr
    assert "step-11 is incomplete" in said and "resuming from" in said and "step 10/" not in said
    torch.testing.assert_close(run.weights(), lora_run.weights(), rtol=0, atol=0)
    assert (run.curve(), run.results()) == (lora_run.curve(), lora_run.results())


def test_a_changed_corpus_is_refused_by_name(training, tmp_path):
    run = training()
    (run.folder / "checkpoints" / "step-5").mkdir(parents=True)
    (run.folder / "manifest.json").write_text(
        '{"format": "pretraining run", "version": 1, "inputs": {"corpus": "0"}, "complete": false}'
    )
    assert "interrupted run with another corpus" in run.run(code=2).stderr


@pytest.mark.slow
def test_the_launcher_waits_for_a_save_that_outlasts_torchruns_thirty_seconds(training):
    run = training()
    launcher = run.start_until_it_flushes(MOMENTS, "", seconds=50)
    launcher.send_signal(signal.SIGTERM)
    assert "goes on from step 6" in launcher.communicate()[1]


@pytest.mark.slow
def test_three_ranks_resume_although_they_divide_no_tensor(training):
    # A row has at most 64 tokens, so this gives over 60 rows, and the tenth step is not the last.
    run = training(*FULL, "pretrain.batch_size=6", "pretrain.max_tokens=4000")
    kill(run.start_until_it_flushes(MOMENTS, "step-5"))
    first = run.curve()
    run.run("hardware.cpu_processes=3")
    assert len(first) == 20 and run.curve()[:20] == pytest.approx(first, rel=1e-4)


@pytest.mark.slow
def test_two_nodes(training, reference):
    run = training(*FULL, ONE, "pretrain.nodes=2")
    shared = os.environ | {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    shared["GLOO_SOCKET_IFNAME"] = loopback_interface()
    second = subprocess.Popen(command(*run.arguments()), env=shared | {"SLURM_NODEID": "1"})
    run.run(env=shared | {"SLURM_NODEID": "0"})
    assert second.wait() == 0
    assert_like_plain_torch(run, reference)


@pytest.mark.slow
@pytest.mark.parametrize("settings", [FULL, []])
def test_bf16_resumes_to_the_same_curve_and_stays_near_fp32(
    training, reference, lora_run, settings
):
    run = training(*settings, "pretrain.precision=bf16", "pretrain.activation_checkpointing=1")
    kill(run.start_until_it_flushes(MOMENTS, "step-10"))
    first = run.curve()
    run.run()
    assert len(first) == 30 and run.curve()[:30] == first
    expected = reference[0] if settings else lora_run.curve()
    assert run.curve()[::2] == pytest.approx(expected[::2], rel=0.02)
    assert {tensor.dtype for tensor in run.weights().values()} == {torch.bfloat16}
