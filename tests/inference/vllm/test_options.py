"""The user's own flags and speculation, and backing off under load."""

import asyncio
import json
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from configs import load_recipe
from inference.engine import Sampling
from inference.hosting import private_deployment, teacher_deployment
from inference.vllm.adapter import Adapter
from inference.vllm.back_off import schedule_of
from inference.vllm.client import VllmEngine
from inference.vllm.notices import announce, warn_of_arguments
from inference.vllm.server import serve
from tcrag import TcragError
from tcrag.cli import main
from tests.inference.vllm.test_deployment import PAIR, deployment

SCHEDULE = "num_speculative_tokens_per_batch_size"
RUNNER = "VLLM_USE_V2_MODEL_RUNNER"
NGRAM = "serve.speculation=ngram"


def alone(*settings, gpus=8):
    return deployment(*settings, gpus=gpus, planned=PAIR[:1])


def own(**config):
    return f"serve.speculative_config={json.dumps(config)}"


def value(command, flag):
    assert command.count(flag) == 1
    return command[command.index(flag) + 1]


def speculation_of(planned):
    return json.loads(value(planned.command(), "--speculative-config"))


def said(capsys):
    return " ".join(capsys.readouterr().err.split())


@pytest.fixture
def head(tmp_path):
    """An EAGLE head has one layer, and often states a short context."""
    config = {"num_attention_heads": 20, "num_key_value_heads": 4, "hidden_size": 5120}
    config |= {"num_hidden_layers": 1, "max_position_embeddings": 2048}
    (tmp_path / "config.json").write_text(json.dumps(config))
    return str(tmp_path)


def test_a_dry_run_shows_every_option_and_needs_no_distilled_draft(head, capsys, tmp_path):
    config = {"method": "eagle3", "model": head, "num_speculative_tokens": 3}
    extra = json.dumps(["--seed 3", "--speculative-config", config])
    settings = ["serve.quantization=fp8", "serve.kv_cache_dtype=fp8", f"serve.extra_args={extra}"]
    assert main(["serve", "--dry-run", f"run_dir={tmp_path / 'run'}", *settings]) == 0
    command = shlex.split(capsys.readouterr().out)
    assert value(command, "--quantization") == value(command, "--kv-cache-dtype") == "fp8"
    assert value(command, "--seed") == "3"
    assert json.loads(value(command, "--speculative-config")) == config


def test_a_dry_run_warns_of_what_a_start_would_say(capsys, tmp_path, monkeypatch):
    monkeypatch.delenv("VLLM_API_KEY")
    settings = ["serve.host=0.0.0.0", "serve.extra_args=[--enable-log-requests]", NGRAM]
    assert main(["serve", "--dry-run", f"run_dir={tmp_path / 'run'}", *settings]) == 0
    told = said(capsys)
    assert "would not start: serve.host=0.0.0.0" in told and "patient text" in told
    assert "before the end of `make pretrain`" in told and "make distill" not in told


def test_a_flag_that_repeats_ours_wins_and_is_counted_with():
    planned = alone("serve.extra_args=[--max-num-seqs, 64, --max-num-batched-tokens, 8192]")
    command = planned.command()
    assert value(command, "--max-num-seqs") == "64"
    assert planned.estimated_capacity().sequences == 64
    # Scoring 8,192 tokens takes 11.6 GiB and CUDA takes 2, which leaves 82% of 80.
    assert value(command, "--gpu-memory-utilization") == "0.82"


def test_a_step_that_leaves_no_room_to_score_is_refused():
    planned = alone("serve.extra_args=--max-num-batched-tokens=8192", "serve.gpu_memory_share=0.9")
    with pytest.raises(TcragError, match=r"--max-num-batched-tokens 8192.*11\.6 GiB"):
        planned.require_memory(80)


def test_the_memory_check_follows_the_type_and_the_offloading_of_the_weights():
    """The weights take 60.6 GiB in bf16, one context 4, and the rest 2."""
    with pytest.raises(TcragError, match="131 GiB"):
        alone("serve.extra_args=--dtype=float32", gpus=1).require_memory(80)
    with pytest.raises(TcragError, match="37 GiB"):
        alone("serve.extra_args=--cpu-offload-gb=30", gpus=1).require_memory(24)


def test_a_users_compilation_config_keeps_the_pass_off_that_needs_nvcc():
    command = alone("serve.extra_args=[-cc.cudagraph_mode=PIECEWISE]").command()
    assert json.loads(value(command, "--compilation-config")) == {
        "cudagraph_mode": "PIECEWISE",
        "pass_config": {"fuse_allreduce_rms": False},
    }
    assert not any(word.startswith("-cc") for word in command)


def test_a_flag_that_costs_privacy_or_speed_wins_with_a_warning(capsys):
    planned = alone("serve.extra_args=[--enable-log-requests, --no-enable-prefix-caching]")
    warn_of_arguments(planned)
    warnings = said(capsys)
    assert "patient text" in warnings and "prefill its whole prompt again" in warnings
    assert "--enable-prefix-caching" not in planned.command()


def test_the_names_of_an_adapters_server_cannot_be_changed():
    planned = alone("serve.extra_args=--served-model-name=mine")
    assert "--served-model-name" not in planned.command()
    with pytest.raises(TcragError, match="With an adapter"):
        replace(planned, adapter=Adapter(Path("adapter"), {}, 8)).command()


def test_the_frontend_that_runs_no_guard_is_refused(tiny_target, tmp_path, monkeypatch):
    monkeypatch.setenv("VLLM_USE_RUST_FRONTEND", "1")
    planned = private_deployment(load_recipe("laptop"), tiny_target, None, vllm=sys.executable)
    with pytest.raises(TcragError, match="runs no middleware"), serve(planned, tmp_path / "log"):
        pass


def test_the_layout_the_runner_and_the_sequences_follow_a_users_head(head):
    eagle = alone(own(method="eagle3", model=head, num_speculative_tokens=15))
    assert (eagle.tensor_parallel, eagle.sequences, eagle.context_length) == (4, 256, 16384)
    assert RUNNER not in eagle.variables()
    whole = alone(own(method="eagle3", model=head, draft_tensor_parallel_size=1))
    assert whole.tensor_parallel == 8
    draft = alone(own(model=PAIR[1], num_speculative_tokens=3))
    assert (draft.tensor_parallel, draft.variables()[RUNNER]) == (4, "0")
    assert draft.estimated_capacity() == deployment().estimated_capacity()


def test_a_head_that_is_not_here_passes_a_dry_run_with_a_warning_but_not_a_start(
    tiny_target, tmp_path, capsys
):
    setting = own(method="eagle3", model=str(tmp_path / "gone"), num_speculative_tokens=3)
    announce(alone(setting))
    assert "memory check leave that model out" in said(capsys)
    recipe = load_recipe("laptop", [setting])
    planned = private_deployment(recipe, tiny_target, None, vllm=sys.executable)
    with pytest.raises(TcragError, match="gone, which is no model"), serve(planned, tmp_path / "l"):
        pass


@pytest.mark.parametrize(
    "stated", [NGRAM, "serve.speculation=none", "serve.speculative_tokens=5", None]
)
def test_a_setting_that_a_users_configuration_overrules_is_named(stated, capsys):
    config = {"method": "suffix", "num_speculative_tokens": 3}
    planned = alone(own(**config), *filter(None, [stated]))
    announce(planned)
    assert speculation_of(planned) == config
    warnings = said(capsys)
    assert f"{stated} has no effect" in warnings if stated else "warning" not in warnings


def test_the_stated_tokens_complete_a_configuration_that_has_none():
    planned = alone(own(method="suffix"), "serve.speculative_tokens=5")
    assert speculation_of(planned)["num_speculative_tokens"] == 5


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"num_speculative_tokens": 3}, "needs a method or a model"),
        ({"method": "ngram", "num_speculative_tokens": "many"}, "whole number above 0"),
        ({"method": "ngram", "rejection_sample_method": "synthetic"}, "not be the model's"),
        ({"method": "suffix", SCHEDULE: [[1, 8, 2]]}, "dies once"),
    ],
)
def test_a_configuration_that_would_fail_or_change_the_text_is_refused(config, message):
    with pytest.raises(TcragError, match=message):
        alone(own(**config)).command()


def test_a_draft_beside_a_users_configuration_is_refused():
    with pytest.raises(TcragError, match="both say how to speculate"):
        deployment(own(method="ngram")).command()


def test_the_server_that_writes_training_data_does_not_speculate():
    recipe = load_recipe("qwen32b", [own(method="ngram"), "serve.extra_args=--seed=3"])
    command = replace(teacher_deployment(recipe, Path("model")), planned=PAIR[:1]).command()
    assert "--seed=3" in command and "--speculative-config" not in command


def test_by_default_a_step_is_kept_to_256_tokens(capsys):
    """51 sequences of 5 tokens are 255, and so are 85 of 3. 64 of 4 and 128 of 2 are 256."""
    expected = [[1, 51, 4], [52, 64, 3], [65, 85, 2], [86, 128, 1], [129, 512, 0]]
    assert speculation_of(alone(NGRAM))[SCHEDULE] == expected
    assert speculation_of(deployment(gpus=4))[SCHEDULE] == expected
    announce(alone(NGRAM))
    assert "4 token(s) for up to 51 sequences, 3 up to 64" in said(capsys)


def test_a_measured_schedule_replaces_the_default():
    measured = schedule_of({64: 0, 1: 6, 8: 6, 16: 2})
    config = speculation_of(replace(alone(NGRAM), schedule=measured))
    assert config[SCHEDULE] == [[1, 8, 6], [9, 16, 2], [17, 64, 0]]
    assert config["num_speculative_tokens"] == 6


@pytest.mark.parametrize(
    ("planned", "reason"),
    [
        (deployment(), "with 2 replicas"),
        (replace(deployment(), schedule=((1, 8, 4), (9, 64, 0))), "with 2 replicas"),
        (alone(NGRAM, "serve.back_off=false"), "as serve.back_off says"),
        (alone(NGRAM, gpus=0), "on a CPU"),
        (alone(NGRAM, "serve.extra_args=--max-num-seqs=32"), "32 sequences are too few"),
        (replace(alone(NGRAM), schedule=()), "best at every load"),
        (alone(own(method="ngram", num_speculative_tokens=3)), f"add {SCHEDULE}"),
        (replace(alone(own(method="suffix")), schedule=((1, 8, 4), (9, 64, 0))), "method suffix"),
    ],
)
def test_the_user_is_told_why_speculation_does_not_back_off(planned, reason, capsys):
    assert SCHEDULE not in speculation_of(planned)
    announce(planned)
    notice = said(capsys)
    assert "does not back off" in notice and reason in notice


@pytest.mark.slow
@pytest.mark.parametrize("method", ["draft", "ngram"])
def test_real_vllm_drafts_less_under_load_and_writes_the_same(method, vllm, tiny_target, tmp_path):
    """The target is its own draft, so that drafted tokens are accepted."""
    recipe = load_recipe("laptop", [f"serve.vllm={vllm}", f"serve.speculation={method}"])
    draft = tiny_target if method == "draft" else None
    planned = private_deployment(recipe, tiny_target, draft)
    planned = replace(planned, schedule=schedule_of({2: 4, 4: 1, 8: 0}))

    async def measure():
        engine = VllmEngine(planned.url)
        prompt = engine.tokenizer.encode("metformin and warfarin " * 8)
        start = await engine.generate(prompt, Sampling(100, 0))
        prompt += [token.id for token in start.tokens] * 2  # N-grams need a text that repeats.
        texts = set()
        drafted = {}
        for load in (1, 4, 8):
            before = engine.speculation_counters()["draft_tokens"]
            requests = [engine.generate(prompt, Sampling(200, 0)) for _ in range(load)]
            texts |= {reply.text for reply in await asyncio.gather(*requests)}
            drafted[load] = (engine.speculation_counters()["draft_tokens"] - before) / load
        await engine.aclose()
        return texts, drafted

    with serve(planned, tmp_path / "log"):
        texts, drafted = asyncio.run(measure())
    print(f"{method}: tokens drafted for one request, by the requests at a time: {drafted}")
    assert len(texts) == 1
    assert drafted[1] > drafted[4] > 2 * drafted[8]
    log = (tmp_path / "log").read_text()
    assert "shutdown triggered" in log and "EngineDeadError" not in log
