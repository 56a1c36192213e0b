"""`tcrag serve --adapter`, up to vLLM's start. tests/pretrain/test_live_export.py goes beyond."""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from configs import load_recipe
from inference.vllm.adapter import Adapter
from inference.vllm.client import VllmEngine
from inference.vllm.server import _description
from tcrag import TcragError
from tcrag.workflows.deployments import to_serve
from tests.stored.sample import HERE, unpack
from tests.support.mock_vllm import MockVllm

OWN = Path("run/pretrain/adapter")


@pytest.fixture(autouse=True)
def version_1(tmp_path, monkeypatch):
    monkeypatch.chdir(unpack(HERE / "v1.tar.xz", tmp_path))


def served(adapter, *settings, model=None):
    recipe = load_recipe("laptop", ["run_dir=run", f"serve.vllm={sys.executable}", *settings])
    return to_serve(recipe, model=model, draft=None, adapter=adapter, dry_run=False)


def after(flag, command):
    return command[command.index(flag) + 1]


def with_config(folder, **changes):
    shutil.copytree(OWN, folder)
    config = Path(folder, "adapter_config.json")
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))
    return folder


@pytest.mark.parametrize("given", ["", "run/pretrain", str(OWN)])
def test_the_base_is_served_with_the_adapter_and_without_the_exports_draft(given, capsys):
    command = served(given, "serve.speculation=draft").command()
    assert after("serve", command) == "base" and after("--served-model-name", command) == "base"
    assert json.loads(after("--lora-modules", command)) == {"name": "adapter", "path": str(OWN)}
    assert "--speculative-config" not in command
    assert "no draft is used" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("config", "rank"),
    [({"r": 4}, "8"), ({"r": 64}, "64"), ({"r": 65}, "128"), ({"rank_pattern": {"q": 24}}, "32")],
)
def test_the_rank_is_the_least_of_vllms_that_fits(config, rank, capsys):
    assert after("--max-lora-rank", served(with_config("other", **config)).command()) == rank
    assert "nothing shows that its base is base" in capsys.readouterr().err


def test_a_step_holds_the_drafted_tokens_of_all_sequences():
    deployment = served("", "serve.speculation=ngram", "serve.speculative_tokens=11")
    command = replace(deployment, gpus=1).command()
    step_tokens = int(after("--max-num-batched-tokens", command))
    assert int(after("--max-num-seqs", command)) == step_tokens // 12


def test_an_adapter_is_not_put_on_a_model_that_has_it_merged_already():
    with pytest.raises(TcragError, match="was trained on other weights"):
        served("", model="run/pretrain/model")


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"r": 1024}, "adapters of up to 512"),
        ({"r": "8"}, "no valid rank"),
        ({"base_model_name_or_path": None}, "does not name its base"),
    ],
)
def test_an_adapter_that_vllm_cannot_serve_is_refused(config, words):
    with pytest.raises(TcragError, match=words):
        served(with_config("other", **config)).command()


def test_a_folder_with_no_whole_adapter_is_refused():
    with pytest.raises(TcragError, match="holds no adapter"):
        served("base")
    with pytest.raises(TcragError, match="tcrag export --adapter-only"):
        served("", "run_dir=stopped")
    weights = OWN / "adapter_model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1])
    with pytest.raises(TcragError, match="cut short"):
        served("")


def test_the_fingerprint_follows_the_weights_and_not_the_folder():
    def fingerprint(folder, base="0" * 16):
        return Adapter.read(Path(folder)).fingerprint(base)

    own = fingerprint(OWN)
    assert fingerprint(with_config("copy")) == own
    assert fingerprint(with_config("scaled", lora_alpha=8)) != own != fingerprint(OWN, "1" * 16)
    weights = OWN / "adapter_model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-4096] + bytes(4096))
    assert fingerprint(OWN) != own


def test_a_client_gets_the_fingerprint_of_the_model_that_it_picks():
    description = _description(served(""))
    with MockVllm() as server:
        server.described = description
        base = {"id": "base", "root": "base", "max_model_len": 4096}
        server.cards = [base, {"id": "adapter", "root": str(OWN), "parent": "base"}]
        engines = [VllmEngine(server.url, served_model=name) for name in ("base", "adapter")]
    trained_on = json.loads(Path("run/pretrain/manifest.json").read_text())["inputs"]["model"]
    expected = [trained_on, Adapter.read(OWN).fingerprint(trained_on)]
    assert [engine.fingerprint for engine in engines] == expected
