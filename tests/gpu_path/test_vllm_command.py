"""vLLM's own parser and config checks, on the 32B recipe's commands and eight pretended H100s."""

import json
import os
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from configs import load_recipe
from configs.schema import ServeSettings
from configs.vllm_arguments import SHORT_FLAGS
from configs.vllm_rules import KNOWN_FLAGS
from inference.hosting import teacher_deployment
from inference.vllm.adapter import Adapter
from inference.vllm.server import environment, guarded_command
from tcrag import TcragError
from tcrag.workflows.deployments import planned
from tcrag_core.models import model_config

pytestmark = pytest.mark.slow
H100_GIB = 81559 / 1024


def write_config(folder, model, **changes):
    folder.mkdir(parents=True)
    config = model_config(model) | {"architectures": ["Qwen2ForCausalLM"], "dtype": "bfloat16"}
    (folder / "config.json").write_text(json.dumps(config | changes))


def broken(start, old, new):
    text = json.dumps(start)
    assert old in text
    return json.loads(text.replace(old, new))


@pytest.fixture(scope="module")
def outcomes(vllm, tmp_path_factory):
    """All starts share one process, since importing vLLM takes most of the time."""
    run = tmp_path_factory.mktemp("run")
    description = run / "model.json"
    description.write_text("{}")

    def recipe(*settings):
        return load_recipe("qwen32b", [f"run_dir={run}", f"serve.vllm={vllm}", *settings])

    def start(deployment):
        deployment = replace(deployment, planned=(), gpu_gib=H100_GIB)
        command = guarded_command(deployment)
        return {"command": command, "environment": environment(deployment, description)}

    target = run / "pretrain" / "model"
    write_config(target, recipe().model)
    write_config(run / "draft" / "model", recipe().draft.model, vocab_size=152064)
    write_config(run / "stock" / "model", recipe().draft.model)
    draft = start(planned(recipe()))
    adapter = Adapter(run / "pretrain" / "adapter", config={}, rank=recipe().pretrain.lora_rank)

    def with_adapter(*settings):
        return start(replace(planned(recipe(*settings)), adapter=adapter))

    long_drafts = with_adapter("serve.speculative_tokens=15")
    head = run / "head"
    eagle3 = {"architectures": ["LlamaForCausalLMEagle3"], "model_type": "llama"}
    write_config(head, recipe().model, num_hidden_layers=1, draft_vocab_size=32000, **eagle3)
    own = json.dumps({"method": "eagle3", "model": str(head), "num_speculative_tokens": 3})
    fp8 = ["serve.quantization=fp8", "serve.kv_cache_dtype=fp8"]
    extra = "[--seed 3, --max_num_seqs=64, -cc.cudagraph_mode, PIECEWISE, -q, fp8_per_block]"
    starts = {
        "fp8": start(planned(recipe(*fp8))),
        "fp8 on one": start(planned(recipe(*fp8, "hardware.gpus=1"))),
        "eagle3": start(planned(recipe(f"serve.speculative_config={own}"))),
        "extra": start(planned(recipe("serve.speculation=none", f"serve.extra_args={extra}"))),
        "schedule and replicas": broken(
            start(planned(recipe("hardware.gpus=4"))),
            '"--data-parallel-size", "1"',
            '"--data-parallel-size", "2"',
        ),
        "draft": draft,
        "ngram": start(planned(recipe("serve.speculation=ngram"))),
        "plain": start(planned(recipe("serve.speculation=none"))),
        "teacher": start(teacher_deployment(recipe(), target)),
        "large share": start(planned(recipe("serve.gpu_memory_share=0.95"))),
        "adapter": with_adapter("serve.speculation=none"),
        "adapter and draft": long_drafts,
        "wrong rank": broken(long_drafts, '"--max-lora-rank", "64"', '"--max-lora-rank", "48"'),
        "crowded step": broken(long_drafts, '"--max-num-seqs", "256"', '"--max-num-seqs", "512"'),
        "wrong flag": broken(draft, "--max-num-seqs", "--max-sequences"),
        "eight-way draft": broken(
            draft, '"4", "--data-parallel-size", "2"', '"8", "--data-parallel-size", "1"'
        ),
        "unequal vocabularies": broken(draft, "draft/model", "stock/model"),
        "misspelt variable": broken(draft, "FLASHINFER_SAMPLER", "FLASHINFER_SAMPLING"),
    }
    variables = {
        "VLLM_CACHE_ROOT": str(run / "cache"),
        "HF_HUB_OFFLINE": "1",
        "VLLM_HOST_IP": "127.0.0.1",
    }
    done = subprocess.run(
        [Path(vllm).with_name("python"), "-P", Path(__file__).with_name("pretended_vllm.py")],
        input=json.dumps(starts),
        env=os.environ | variables,
        cwd=run,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


# Scoring takes 10 bytes for each of 152,064 ids: 5.8 GiB for 4,096 tokens. With 2 GiB for CUDA,
# that leaves 90% of 79.6 GiB, or 80% beside 8 GiB of search models. A share of 95% leaves 2 GiB
# to score in, which is 1,024 tokens.
@pytest.mark.parametrize(
    ("server", "layout", "speculation", "v2_runner", "share", "step_tokens", "sequences"),
    [
        ("draft", [4, 2], "draft_model", False, 0.9, 4096, 512),
        ("ngram", [8, 1], "ngram", True, 0.9, 4096, 512),
        ("plain", [8, 1], None, True, 0.9, 4096, 1024),
        ("teacher", [8, 1], None, True, 0.8, 4096, 1024),
        ("large share", [4, 2], "draft_model", False, 0.95, 1024, 128),
        ("adapter", [8, 1], None, True, 0.9, 4096, 1024),
        ("adapter and draft", [4, 2], "draft_model", False, 0.9, 4096, 256),
        ("fp8", [4, 2], "draft_model", False, 0.9, 4096, 512),
        ("fp8 on one", [1, 1], "draft_model", False, 0.9, 4096, 512),
        ("eagle3", [8, 1], "eagle3", True, 0.9, 4096, 512),
        ("extra", [8, 1], None, True, 0.9, 4096, 64),
    ],
)
def test_vllm_accepts_the_real_command_and_its_variables(
    outcomes, server, layout, speculation, v2_runner, share, step_tokens, sequences
):
    assert outcomes[server] | {"options": None} == {
        "options": None,
        "device": "cuda",
        "layout": layout,
        "speculation": speculation,
        "v2_runner": v2_runner,
        "share": share,
        "step_tokens": step_tokens,
        "chunked_prefill": True,
        "sequences": sequences,
        "prefix_caching": True,
        "middleware": ["Guard"],
        "engine_timeout": 1800,
        "needs_nvcc": False,
    }


SCHEDULE = [[1, 51, 4], [52, 64, 3], [65, 85, 2], [86, 128, 1], [129, 512, 0]]


@pytest.mark.parametrize(
    ("server", "options"),
    [
        ("fp8", {"weights": "fp8", "draft_weights": None, "cache": "fp8"}),
        ("extra", {"weights": "fp8_per_block", "seed": 3, "graphs": "PIECEWISE"}),
        ("ngram", {"schedule": SCHEDULE, "graphs": "FULL_AND_PIECEWISE"}),
        # On the V1 runner, a schedule costs the full CUDA graphs. Replicas turn it off.
        ("draft", {"schedule": None, "graphs": "FULL_AND_PIECEWISE"}),
        ("fp8 on one", {"schedule": SCHEDULE, "graphs": "PIECEWISE"}),
        ("schedule and replicas", {"schedule": None}),
    ],
)
def test_vllm_takes_the_options_as_tcrag_says(outcomes, server, options):
    assert {name: outcomes[server]["options"][name] for name in options} == options


def test_the_rules_know_vllms_flags_by_their_real_names(outcomes):
    flags = outcomes["flags"]
    assert flags.keys() >= KNOWN_FLAGS
    assert {short: flags[short] for short in SHORT_FLAGS} == SHORT_FLAGS
    for name in flags.keys() - KNOWN_FLAGS - SHORT_FLAGS.keys():
        if name.startswith("--"):
            assert ServeSettings(extra_args=[name]).extra_args == (name,)
        else:
            with pytest.raises(TcragError, match="long name"):
                ServeSettings(extra_args=[name])


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("wrong flag", "unrecognized arguments: --max-sequences"),
        ("wrong rank", "--max-lora-rank: invalid choice"),
        ("crowded step", "increasing max_num_batched_tokens"),
        ("eight-way draft", "attention heads (12) must be divisible by tensor parallel size (8)"),
        ("unequal vocabularies", "same vocabulary size"),
        ("misspelt variable", "Unknown vLLM environment variable detected: VLLM_USE_FLASHINFER_S"),
    ],
)
def test_the_same_checks_refuse_a_broken_start(outcomes, fault, words):
    assert words in outcomes[fault]["refusal"]
