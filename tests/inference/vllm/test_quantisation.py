"""A quantised server takes less memory, and does not pass for the plain one."""

import json
import sys
from dataclasses import replace

import pytest

from configs import load_recipe
from configs.schema import ServeSettings
from inference import hosting
from inference.hosting import Host, without_quantisation
from inference.vllm.adapter import Adapter
from inference.vllm.client import VllmEngine
from inference.vllm.deployment import Deployment
from inference.vllm.quantisation import unquantised
from inference.vllm.server import _description
from tcrag import TcragError
from tcrag_core.models import model_config, weights_fingerprint
from tests.inference.vllm.test_deployment import PAIR, deployment
from tests.support import mock_vllm
from tests.support.mock_vllm import MockVllm

FP8 = "serve.quantization=fp8"
FP8_CACHE = "serve.kv_cache_dtype=fp8"


def on_one_gpu(*settings, planned=PAIR[:1]):
    return deployment(*settings, gpus=1, planned=planned)


def checkpoint(folder, gib, **changes):
    """A 32B model whose weights are a sparse file."""
    (folder / "config.json").write_text(json.dumps(model_config(PAIR[0]) | changes))
    with (folder / "model.safetensors").open("wb") as file:
        file.truncate(int(gib * 2**30))
    return folder


# The matrices have 30.96e9 weights, and the embeddings 1.56e9 that stay in bf16: 60.6 GiB, or 31.7
# in fp8. One context takes 4 GiB, or 2 in fp8, and the rest 2. The draft adds 2.9 and 0.4 or 0.2.
@pytest.mark.parametrize(
    ("settings", "planned", "gib"),
    [
        ([], PAIR[:1], 67),
        ([FP8], PAIR[:1], 38),
        (["serve.extra_args=-q fp8"], PAIR[:1], 38),
        ([FP8_CACHE], PAIR[:1], 65),
        ([FP8, FP8_CACHE], PAIR, 39),
        ([FP8_CACHE, "serve.extra_args=--kv-cache-dtype-skip-layers 0 1"], PAIR[:1], 67),
        (["serve.quantization=int8_per_channel_weight_only"], PAIR[:1], 67),  # It is for experts.
    ],
)
def test_the_memory_check_counts_the_smaller_weights_and_cache(settings, planned, gib):
    with pytest.raises(TcragError, match=f"an estimated {gib} GiB"):
        on_one_gpu(*settings, planned=planned).require_memory(24)


def test_fp8_lets_one_h100_hold_a_long_context_and_eight_times_the_tokens():
    long_context = "serve.max_model_len=32768"
    with pytest.raises(TcragError, match=r"serve\.quantization=fp8 nearly halves"):
        on_one_gpu(long_context, planned=PAIR).require_memory(79.6)
    on_one_gpu(long_context, FP8, planned=PAIR).require_memory(79.6)
    # Of 70 GiB, 9.4 are left at 256 KiB a token, or 38.3 at 128 KiB.
    assert on_one_gpu().estimated_capacity().cache_tokens == pytest.approx(38_700, rel=0.01)
    quantised = on_one_gpu(FP8, FP8_CACHE).estimated_capacity()
    assert quantised.cache_tokens == pytest.approx(313_500, rel=0.01)


@pytest.mark.parametrize(
    ("file_gib", "stored", "method", "gib"),
    [
        (60.6, None, "fp8", 38),
        (32, {"quant_method": "fp8"}, "fp8", 38),
        (18, {"quant_method": "awq", "bits": 4}, None, 24),
        (32, {"quant_method": "compressed-tensors", "kv_cache_scheme": {"num_bits": 8}}, None, 36),
    ],
)
def test_a_checkpoint_is_counted_by_its_files_and_quantised_once(
    tmp_path, file_gib, stored, method, gib
):
    changes = {"quantization_config": stored} if stored else {}
    folder = checkpoint(tmp_path, file_gib, **changes)
    served = Deployment(folder, None, 1, ServeSettings(quantization=method))
    with pytest.raises(TcragError, match=f"an estimated {gib} GiB"):
        served.require_memory(16)
    # Its rounding is in its weights, so a threshold that was stored for them still holds.
    assert bool(served.quantisation.label) == (not stored)


def fingerprint_of(served):
    with MockVllm() as server:
        server.described = _description(served)
        return VllmEngine(server.url).fingerprint


def test_each_quantisation_has_one_fingerprint_however_it_is_given(tiny_target):
    def fingerprint(**settings):
        return fingerprint_of(Deployment(tiny_target, None, 1, ServeSettings(**settings)))

    plain = weights_fingerprint(tiny_target)
    assert fingerprint() == fingerprint(kv_cache_dtype="bfloat16", extra_args="--seed 3") == plain
    weights = fingerprint(quantization="fp8")
    assert weights == fingerprint(extra_args="-q fp8_per_tensor")
    cache = fingerprint(kv_cache_dtype="fp8")
    assert cache == fingerprint(extra_args="--kv_cache_dtype=fp8_e4m3")
    by_options = fingerprint(extra_args="--quantization-config.linear fp8_per_block")
    assert len({plain, weights, cache, by_options}) == 4


def test_an_adapter_on_a_quantised_base_has_another_fingerprint(tiny_target):
    plain = Deployment(tiny_target, None, 1, ServeSettings(), adapter=Adapter(tiny_target, {}, 8))
    quantised = replace(plain, settings=ServeSettings(quantization="fp8"))
    assert _description(plain)["adapters"] != _description(quantised)["adapters"]


@pytest.mark.parametrize(("dtype", "ending"), [("auto", ""), ("fp8", " served with fp8 KV cache")])
def test_a_vllm_that_was_started_otherwise_shows_its_cache(tiny_target, monkeypatch, dtype, ending):
    labels = f'mamba_cache_dtype="float32",cache_dtype="{dtype}"'
    monkeypatch.setattr(mock_vllm, "METRICS", f"vllm:cache_config_info{{{labels}}} 1.0\n")
    with MockVllm() as server:
        server.described = None
        server.cards = [{"id": "base", "root": str(tiny_target), "max_model_len": 4096}]
        assert VllmEngine(server.url).fingerprint == f"{tiny_target}{ending}"


def test_all_quantisation_can_be_taken_out_of_the_settings():
    settings = ServeSettings(extra_args="-q fp8 --seed 3 --quantization-config.ignore+ lm_head")
    assert unquantised(settings) == ServeSettings(extra_args="--seed 3", quantization=None)


def test_what_a_quantised_model_writes_is_stored_apart(tiny_target):
    recipe = load_recipe("qwen32b", [FP8, f"serve.vllm={sys.executable}"])
    quantised = Host(tiny_target, recipe)
    plain = Host(tiny_target, without_quantisation(recipe))
    assert quantised.weights == plain.fingerprint != quantised.fingerprint
    assert quantised.fingerprint == fingerprint_of(hosting.teacher_deployment(recipe, tiny_target))


def test_a_model_in_process_is_not_taken_for_a_quantised_one(tiny_target, monkeypatch, capsys):
    monkeypatch.setattr(hosting, "find_vllm", lambda _: None)
    host = Host(tiny_target, load_recipe("laptop", [FP8]))
    assert host.fingerprint == host.weights and "only vLLM quantises" in capsys.readouterr().err


def test_distillation_takes_a_server_only_if_it_quantises_as_the_recipe_does(tiny_target):
    served = f"{weights_fingerprint(tiny_target)} served with fp8 weights"
    with MockVllm(fingerprint=served) as server:
        assert Host(tiny_target, load_recipe("laptop", [FP8]), server.url).engine()
        with pytest.raises(TcragError, match=r"no quantisation.*fp8 weights.*serve\.quantization"):
            Host(tiny_target, load_recipe("laptop"), server.url).engine()
