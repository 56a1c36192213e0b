"""`serve.extra_args`: how it is read, and what it may not hold. No server starts here."""

import json
import random
import shlex
import subprocess
from pathlib import Path

import pytest

from configs import load_recipe
from configs.loader import save_recipe
from configs.schema import ServeSettings
from inference.vllm.deployment import Deployment
from tcrag import TcragError
from tcrag.cli import main

NGRAM = {"method": "ngram", "num_speculative_tokens": 3}
ROOT = Path(__file__).parents[3]


def settings_of(*overrides):
    return load_recipe("qwen32b", overrides).serve


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("[--seed, 3]", ["--seed", "3"]),
        ("['--seed 3']", ["--seed", "3"]),
        ("[--seed=3, --enforce-eager]", ["--seed=3", "--enforce-eager"]),
        ("--seed 3 --enforce_eager -O2", ["--seed", "3", "--enforce_eager", "-O2"]),
        ("[[--seed, 3], [--watermark, 0.5]]", ["--seed", "3", "--watermark", "0.5"]),
        ("[--max-logprobs, -1]", ["--max-logprobs", "-1"]),
        ("[--download-dir, /my models]", ["--download-dir", "/my models"]),
        ("--download-dir='/my models'", ["--download-dir", "/my models"]),
        ("[--kernel-config, {a: [1, x]}]", ["--kernel-config", '{"a": [1, "x"]}']),
        ('--kernel-config {"a": {"b": 1}} -O3', ["--kernel-config", '{"a": {"b": 1}}', "-O3"]),
        ("""--kernel-config '{"a": {"b": 1}}'""", ["--kernel-config", '{"a": {"b": 1}}']),
        ("[--kernel-config.a, true]", ["--kernel-config.a", "true"]),
        ("[--a-flag-of-a-later-vllm, 1]", ["--a-flag-of-a-later-vllm", "1"]),
        ("--seed 3 \\\n  --enforce-eager \\\n", ["--seed", "3", "--enforce-eager"]),
        ("--lora-target-modules=a,b", ["--lora-target-modules=a,b"]),
        ("null", []),
    ],
)
def test_arguments_are_read_as_people_write_them(written, words):
    given = written if written.startswith(("[", "null")) else json.dumps(written)
    assert list(settings_of(f"serve.extra_args={given}").extra_args) == words


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("[other/model]", "starts with 'other/model', which is no flag"),
        ("[--seed,", "put no space in the list"),
        ("--seed=3,--enforce-eager", "commas between its flags"),
        ("--enforce-eager,--seed=3", "commas between its flags"),
        ("--seed 3, --enforce-eager", "commas between its flags"),
        ("{seed: 3}", "must be a list"),
        ("[{--seed: 3}]", "must be a list"),
        ("""["--chat-template 'open"]""", "quotation mark is not closed"),
        ("""['--kernel-config {"a": }']""", "what follows --kernel-config cannot be read"),
        ("[--download-dir=/my models]", "Put a value with spaces in quotes"),
        ("[--watermark, -0.5]", "--flag=VALUE"),
        ("[--speculative-config, ngram]", "must be a JSON object"),
        ("[--quantization]", "takes one value"),
        ("[--max-model-len, 8k]", "serve.max_model_len"),
        ("[--max-num-seqs, 1k]", "Give a number in digits"),
    ],
)
def test_what_cannot_be_read_gets_a_remedy(written, message):
    with pytest.raises(TcragError, match=message):
        settings_of(f"serve.extra_args={written}")


@pytest.mark.parametrize(
    ("written", "remedy"),
    [
        ("--host 0.0.0.0", "Set serve.host"),
        ("--host=0.0.0.0", "Set serve.host"),
        ("--seed 3 --hos 0.0.0.0", "may take for --host"),
        ("--host.x=1", "Set serve.host"),
        ("--port 1", "Set serve.port"),
        ("--api-key the-secret", "Set VLLM_API_KEY"),
        ("--api_key=the-secret", "Set VLLM_API_KEY"),
        ("--api-k=the-secret", "may take for --api-key"),
        ("--hf-token the-secret", "Set HF_TOKEN"),
        ("--uds socket", "get round the key"),
        ("--grpc", "get round the key"),
        ("--headless", "get round the key"),
        ("-asc 0", "nothing checks the key"),
        ("--middleware mine.Open", "check of the key"),
        ('--allowed-origins ["*"]', "check of the key"),
        ("--root-path /health", "check of the key"),
        ("--ssl-keyfile key.pem", "TLS proxy"),
        ("--config vllm.yaml", "List its flags"),
        ("--conf=vllm.yaml", "may take for --config"),
        ("--data_parallel_address 0.0.0.0", "ports that have no key"),
        ("-dpa 0.0.0.0", "long name"),
        ("-n2", "long name"),
        ("--distributed-executor-backend ray", "ports that have no key"),
        ("--kv-transfer-config.kv_ip 0.0.0.0", "leave this machine"),
        ("--kv-events-config {}", "leave this machine"),
        ("--tool-server demo", "leave this machine"),
        ("--otlp-traces-endpoint grpc://collector.invalid:4317", "loopback only"),
        # vLLM would take the guard's own flag for this key's value, or for the model.
        ("--ignore-patterns a -cc.mode", "takes one value"),
        ("--ignore-patterns a --", "no flag"),
        ("--model other/model", "Give the model as MODEL"),
        ("--logprobs-mode processed_logprobs", "raw"),
        ("--logprobs-mode raw_logits --logprobs-mode raw_logprobs", "raw"),
        ("--max-logprobs 19", "top 20"),
        ("--generation-config auto", "agent.temperature"),
        ("--override-generation-config.top_k 2", "agent.temperature"),
        ("--load-format dummy", "fingerprint"),
        ("-dp 2", "serve.tensor_parallel"),
        ("--quantiz fp8", "may take for --quantization"),
        ("--spec-method ngram", "Set serve.speculative_config"),
    ],
)
def test_an_argument_that_undoes_a_guarantee_is_refused(written, remedy):
    with pytest.raises(TcragError, match=remedy) as refusal:
        ServeSettings(extra_args=written)
    assert "the-secret" not in str(refusal.value)


def test_the_harmless_values_of_a_guarded_flag_pass():
    words = "--logprobs-mode raw_logprobs --max-logprobs 20 -asc 4 --otlp-traces-endpoint [::1]:1"
    assert list(ServeSettings(extra_args=words.split()).extra_args) == words.split()


def test_a_dry_run_refuses_too_and_prints_no_command(capsys, tmp_path):
    assert main(["serve", "--dry-run", f"run_dir={tmp_path}", "serve.extra_args=[--uds=s]"]) == 2
    printed = capsys.readouterr()
    assert "may not hold --uds" in printed.err and not printed.out


@pytest.mark.parametrize("words", [("--host", "0.0.0.0"), ("--quantization", "fp8")])
def test_settings_that_were_changed_after_loading_are_checked_again(words):
    settings = ServeSettings().model_copy(update={"extra_args": words})
    deployment = Deployment(Path("model"), None, 8, settings, planned=("Qwen/Qwen1.5-32B-Chat",))
    with pytest.raises(TcragError, match=f"may not hold {words[0]}"):
        deployment.command()


@pytest.mark.parametrize(
    ("written", "setting", "value"),
    [
        ("-q fp8", "quantization", "fp8"),
        ("--kv_cache_dtype=fp8", "kv_cache_dtype", "fp8"),
        ("-tp 4 -tp 2", "tensor_parallel", 2),
        ("--gpu-memory-utilization 0.7", "gpu_memory_share", 0.7),
        ("--max-model-len 8192", "max_model_len", 8192),
        (f"--speculative-config {json.dumps(NGRAM)}", "speculative_config", NGRAM),
        ("-sc.method ngram -sc.num-speculative-tokens=3", "speculative_config", NGRAM),
    ],
)
def test_an_argument_that_has_a_setting_becomes_it(written, setting, value):
    settings = ServeSettings(extra_args=f"--seed 3 {written}")
    assert getattr(settings, setting) == value
    assert settings.extra_args == ("--seed", "3")


def test_an_argument_may_repeat_its_setting_but_not_contradict_it():
    assert ServeSettings(tensor_parallel=2, extra_args="-tp 2").tensor_parallel == 2
    with pytest.raises(TcragError, match=r"contradicts serve\.quantization=fp8"):
        ServeSettings(quantization="fp8", extra_args="-q awq")


def test_the_options_survive_make_and_its_shell():
    """The shell takes the quotes out of JSON."""
    own = json.dumps(NGRAM, separators=(",", ":"))
    given = f'SET=serve.speculative_config={own} serve.extra_args=["--seed","3"]'
    make = ["make", "-n", "-o", ".venv/base", "-o", ".venv/serve", "serve", given]
    line = subprocess.check_output(make, cwd=ROOT, text=True).replace("\\\n", "")
    settings = settings_of(*[word for word in shlex.split(line) if word.startswith("serve.")])
    assert (settings.speculative_config, settings.extra_args) == (NGRAM, ("--seed", "3"))


def test_a_saved_recipe_gives_the_same_settings(tmp_path):
    recipe = load_recipe("qwen32b", ["serve.extra_args=[-q, fp8, \"--download-dir='a b'\"]"])
    save_recipe(recipe, tmp_path)
    assert load_recipe(tmp_path / "recipe.yaml").serve == recipe.serve


def test_any_text_is_refused_or_read_and_never_lets_the_host_through():
    pieces = [
        "--host",
        "--ho",
        "--seed",
        "-",
        "--",
        "=",
        " ",
        " ",
        "'",
        '"',
        "{",
        "}",
        ".",
        "_",
        "3",
    ]
    chance = random.Random(0)
    accepted = 0
    for _ in range(3000):
        items = ["--seed"]
        for _ in range(chance.randint(1, 2)):
            items.append("".join(chance.choices(pieces, k=chance.randint(1, 4))))
        try:
            words = ServeSettings(extra_args=items).extra_args
        except TcragError:
            continue
        accepted += 1
        names = {word.partition("=")[0].partition(".")[0] for word in words}
        assert not names & {"--host", "--ho", "--"}
        assert ServeSettings(extra_args=words).extra_args == words
    assert accepted > 500


@pytest.mark.parametrize(
    ("written", "weights", "cache"),
    [
        ("quantization=FP8 kv_cache_dtype=FP8", "fp8", "fp8"),
        ("quantization=none kv_cache_dtype=null", None, "auto"),
        ("quantization=off kv_cache_dtype=bf16", None, "bfloat16"),
        ("extra_args=[--quantization,None,--kv-cache-dtype,fp16]", None, "float16"),
        ("quantization=FP8 extra_args=[-q,fp8]", "fp8", "auto"),
    ],
)
def test_a_quantisation_has_one_name_however_it_is_spelt(written, weights, cache):
    settings = settings_of(*(f"serve.{each}" for each in written.split()))
    assert (settings.quantization, settings.kv_cache_dtype) == (weights, cache)
