import json
import shlex
import subprocess
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

from configs import load_recipe
from inference.hosting import teacher_deployment
from inference.vllm.deployment import Deployment
from inference.vllm.gpu_budget import GpuBudget
from tcrag import TcragError
from tcrag.cli import main

PAIR = ("Qwen/Qwen1.5-32B-Chat", "Qwen/Qwen2.5-1.5B-Instruct")
PARSE = """
import json, sys
from vllm.entrypoints.launchers.cli_args import make_arg_parser, validate_parsed_serve_args
from vllm.config import SpeculativeConfig
from vllm.envs import environment_variables
from vllm.utils.argparse_utils import FlexibleArgumentParser
parser, parsed = make_arg_parser(FlexibleArgumentParser(allow_abbrev=False)), []
for words in json.load(sys.stdin):
    assert words[1] == "serve" and "VLLM_USE_V2_MODEL_RUNNER" in environment_variables
    validate_parsed_serve_args(args := parser.parse_args(words[2:]))
    speculation = args.speculative_config or {}
    assert speculation.keys() <= SpeculativeConfig.__dataclass_fields__.keys()
    parsed.append([args.tensor_parallel_size, args.data_parallel_size, speculation.get("method")])
print(json.dumps(parsed))
"""


def deployment(*settings, gpus=8, planned=PAIR):
    draft = Path("draft") if len(planned) > 1 else None
    return Deployment(
        Path("model"), draft, gpus, load_recipe("qwen32b", settings).serve, planned=planned
    )


@pytest.mark.parametrize(
    ("gpus", "planned", "layout"),
    [(8, PAIR, (4, 2)), (8, PAIR[:1], (8, 1)), (6, PAIR, (2, 3)), (5, PAIR[:1], (1, 5))],
)
def test_the_gpus_are_split_as_the_heads_of_both_models_allow(gpus, planned, layout):
    planned = deployment(gpus=gpus, planned=planned)
    assert (planned.tensor_parallel, planned.replicas) == layout


def test_a_size_that_the_drafts_heads_rule_out_is_refused():
    with pytest.raises(TcragError, match=r"40 and 12 attention heads. It can be 1, 2, 4\."):
        deployment("serve.tensor_parallel=8").command()


def test_a_draft_gets_the_runner_with_cuda_graphs_unless_another_is_set():
    runner = "VLLM_USE_V2_MODEL_RUNNER"
    assert deployment().variables()[runner] == "0"
    assert deployment("serve.model_runner=v2").variables()[runner] == "1"
    assert runner not in deployment(planned=PAIR[:1]).variables()


def test_a_dry_run_shows_the_variables_beside_the_command(capsys, tmp_path):
    assert (
        main(["serve", "--dry-run", f"run_dir={tmp_path}", "serve.start_timeout_seconds=2400.5"])
        == 0
    )
    printed = capsys.readouterr()
    assert "VLLM_ENGINE_READY_TIMEOUT_S=2401" in printed.err
    assert "VLLM_USE_FLASHINFER_SAMPLER=0" in printed.err
    assert shlex.split(printed.out)[1] == "serve"
    assert "the-tests-own-key" not in printed.out + printed.err


def test_a_user_with_nvcc_can_have_flashinfers_kernels_back(monkeypatch):
    assert "fuse_allreduce_rms" in str(deployment().command())
    monkeypatch.setenv("VLLM_ALLREDUCE_USE_FLASHINFER", "1")
    assert deployment().variables()["VLLM_ALLREDUCE_USE_FLASHINFER"] == "1"
    assert "fuse_allreduce_rms" not in str(deployment().command())


@pytest.mark.parametrize("gib", [16, 24, 40, 79.6, 140])
@pytest.mark.parametrize("vocabulary", [32000, 152064, 262144])
def test_scoring_fits_beside_every_share_that_is_accepted(gib, vocabulary):
    accepted = []
    for share in (None, 0.3, 0.7, 0.8, 0.9, 0.92, 0.95, 0.99):
        budget = GpuBudget(gib, vocabulary, share)
        with suppress(TcragError):
            budget.require_room_to_score()
            accepted.append(share)
            logits = budget.step_tokens * vocabulary
            scoring = logits * 2 + logits * 4 + logits * 4
            assert budget.share * gib + scoring / 2**30 + 2 <= gib
    assert accepted[:3] == [None, 0.3, 0.7] and 0.99 not in accepted


def test_a_share_with_no_room_to_score_is_refused_with_the_one_that_has():
    with pytest.raises(TcragError, match=r"=0.98 leaves 1.6 GiB.*Set it to 0\.9,"):
        deployment("serve.gpu_memory_share=0.98").require_memory(80)


def test_the_weights_must_fit_in_the_share():
    """60.6 GiB of weights and 4 of one context over eight GPUs, and 2 more on each, are 10.1."""
    deployment("serve.gpu_memory_share=0.13", planned=PAIR[:1]).require_memory(80)
    with pytest.raises(TcragError, match=r"10 GiB on each GPU.*raise serve.gpu_memory_share"):
        deployment("serve.gpu_memory_share=0.12", planned=PAIR[:1]).require_memory(80)


@pytest.mark.parametrize(
    ("settings", "share"),
    [
        ([], 0.8),
        (["knowledge.reranker_url=http://127.0.0.1:1"], 0.85),
        (["draft.traces=traces"], 0.9),
        (["serve.gpu_memory_share=0.6"], 0.6),
    ],
)
def test_distillations_server_leaves_room_for_the_agents_own_models(settings, share, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    teacher = teacher_deployment(load_recipe("qwen32b", settings), Path("model"))
    assert replace(teacher, planned=PAIR[:1]).budget.share == share


def test_weights_that_do_not_fit_are_refused_before_loading():
    deployment().require_memory(24)
    with pytest.raises(TcragError, match="an estimated 36 GiB on each GPU"):
        deployment(gpus=2).require_memory(24)


def test_the_32b_commands_pass_vllms_own_parser(vllm, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = []
    for words in (
        ["--recipe", "qwen32b"],
        ["--recipe", "qwen32b-full"],
        ["serve.speculation=ngram"],
        ["serve.speculation=none", "serve.tensor_parallel=2"],
    ):
        assert main(["serve", "--dry-run", *words]) == 0
        commands.append(shlex.split(capsys.readouterr().out))
    assert "the-tests-own-key" not in str(commands) and "probabilistic" in commands[0][-1]
    python = [Path(vllm).with_name("python"), "-c", PARSE]
    parsed = subprocess.check_output(python, input=json.dumps(commands), text=True).splitlines()[-1]
    drafted = [4, 2, "draft_model"]
    assert json.loads(parsed) == [drafted, drafted, [8, 1, "ngram"], [2, 4, None]]
