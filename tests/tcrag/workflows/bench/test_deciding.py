"""`tcrag bench` and `tcrag serve` for a 32B pair on eight GPUs, with scripted timings."""

import json
import os
import shlex
from itertools import pairwise

import pytest

from inference.speculation.draft import DRAFT
from pretrain.stage import PRETRAINING
from tcrag.workflows.bench import run
from tcrag.workflows.bench.trials import Trial
from tcrag_core.models import weights_fingerprint
from tests.support import fake_vllm
from tests.support.loads import load, probe, token

# The seconds for an answer at 1 and at 8 at a time. Any other setup takes 20.
SECONDS = {
    "plain": (10, 12),
    "ngram": (9, 11),
    "stock": (6, 10),
    "distilled": (5, 9),
    "distilled-k6": (4, 13),
    "plain-tp2": (14, 8),
}


def write_model(folder, heads, weights):
    folder.mkdir(parents=True, exist_ok=True)
    config = {
        "num_attention_heads": heads,
        "num_key_value_heads": 8 if heads == 40 else 2,
        "vocab_size": 152064,
    }
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "model.safetensors").write_text(weights)


def write_draft_run(run_dir, *, helped):
    target = weights_fingerprint(run_dir / "pretrain" / "model")
    results = {"fewer_rejected": {"interval": [0.1 if helped else -0.1, 0.3]}}
    DRAFT.manifest({"target": target}, results).write(run_dir / "draft")


class Machine:
    def __init__(self, folder, tcrag):
        self.folder = folder
        self.tcrag = tcrag
        self.seconds = dict(SECONDS)
        self.started = []
        self.interrupt_at = None
        self.vllm = f"serve.vllm={fake_vllm.install(folder)}"
        self.fit("H100")

    def fit(self, card):
        smi = self.folder / "nvidia-smi"
        smi.write_text(
            f'#!/bin/sh\ncase "$1" in *name) value={card};; *) value=81920;; esac\n'
            'for n in 0 1 2 3 4 5 6 7; do echo "$n, GPU-$n, $value"; done\n'
        )
        smi.chmod(0o755)

    def trial(self, name, setup, subject, traffic, earlier):
        if name == self.interrupt_at:
            raise KeyboardInterrupt
        self.started.append(name)
        loads = []
        all_seconds = zip(traffic.by_concurrency, self.seconds.get(name, (20, 20)), strict=True)
        for concurrency, seconds in all_seconds:
            loads.append(load(name, [seconds] * 8, concurrency=concurrency))
        return Trial(name, setup, loads, [probe([token(1, -0.5)])])

    def bench(self, *arguments, code=0):
        return self.tcrag("bench", self.vllm, *arguments, "--concurrency", 1, 8, code=code)

    def serve(self, *arguments):
        """The tensor-parallel size, the speculative configuration, and what the user is told."""
        command, said = self.tcrag("serve", "--dry-run", self.vllm, *arguments)
        words = shlex.split(command)
        flags = dict(pairwise(words))
        config = json.loads(flags.get("--speculative-config", "{}"))
        return int(flags["--tensor-parallel-size"]), config, said


@pytest.fixture
def machine(tmp_path, run_dir, tcrag, monkeypatch):
    write_model(run_dir / "pretrain" / "model", 40, "target")
    PRETRAINING.manifest({}, {}).write(run_dir / "pretrain")
    write_model(run_dir / "draft" / "stock", 12, "stock")
    write_model(run_dir / "draft" / "model", 12, "distilled")
    write_draft_run(run_dir, helped=True)
    machine = Machine(tmp_path / "bin", tcrag)
    monkeypatch.setenv("PATH", f"{machine.folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(run, "run_trial", machine.trial)
    return machine


def drafting(config):
    return config["model"].rsplit("/", 1)[-1], config["num_speculative_tokens"]


def test_the_search_goes_in_stages_and_serve_starts_the_winner_for_its_load(machine, run_dir):
    printed, said = machine.bench()
    assert machine.started == [
        *("plain", "ngram", "stock", "distilled", "distilled-k2", "distilled-k6"),
        *("plain-tp4", "plain-tp2", "plain-tp1", "distilled-tp2", "distilled-tp1"),
    ]
    assert "up to 12 servers" in said  # n-gram speculation would have had one layout more.
    assert "Searches, reranking and other models are not in them" in printed

    size, config, said = machine.serve()
    assert (size, config) == (2, {}) and "winner at 8 at a time" in said
    for named in ([], ["--model", run_dir / "pretrain" / "model"]):
        size, config, said = machine.serve("serve.concurrency=2", *named)
        assert (size, drafting(config)) == (4, ("model", 6))
        assert "1 at a time (the nearest to serve.concurrency=2)" in said

    report = json.loads((run_dir / "bench" / "report.json").read_text())
    assert report["speculative_tokens"] == 4 and report["layouts"]["distilled"] == [4, 2]
    assert [best["mode"] for best in report["recommended"]] == ["distilled", "plain"]
    size, config, _ = machine.serve(*report["recommended"][0]["setting"].split())
    assert (size, drafting(config)) == (4, ("model", 6))


def test_what_the_user_states_wins_and_that_is_said(machine, run_dir):
    machine.bench()
    own = 'serve.speculative_config={"method": "ngram_gpu", "num_speculative_tokens": 2}'
    expected = {
        "serve.speculation=draft": (4, "draft_model", 4),
        "serve.speculation=ngram": (8, "ngram", 4),
        "serve.speculative_tokens=7": (4, "draft_model", 7),
        "serve.tensor_parallel=8": (8, "ngram", 4),
        own: (8, "ngram_gpu", 2),
    }
    for setting, served in expected.items():
        size, config, said = machine.serve(setting)
        assert (size, config["method"], config["num_speculative_tokens"]) == served
        assert f"ou state {setting.partition('=')[0]}" in said
    assert drafting(machine.serve("--draft", run_dir / "draft" / "stock")[1]) == ("stock", 4)


def test_flags_and_stated_settings_pin_a_dimension(machine):
    machine.bench("serve.speculative_tokens=3", "serve.tensor_parallel=4", "--mode", "stock")
    machine.bench("serve.speculation=ngram", "--speculative-tokens", 5, 2, "--tensor-parallel", 8)
    assert machine.started == ["plain", "stock", "plain", "ngram", "ngram-k2"]
    assert "It can be 8, 4, 2, 1" in machine.bench("--tensor-parallel", 3, code=2)[1]


def test_the_users_own_configuration_is_a_mode(machine):
    own = 'serve.speculative_config={"method": "ngram_gpu", "num_speculative_tokens": 2}'
    machine.seconds["own-tp4"] = (1, 1)
    machine.seconds["own"] = (2, 2)
    machine.bench(own)
    assert machine.started[:6] == ["plain", "ngram", "stock", "distilled", "own", "plain-tp4"]
    size, config, _ = machine.serve(own)
    assert (size, config["method"]) == (4, "ngram_gpu")
    assert machine.serve()[:2] == (2, {})  # Without it, the best of the others is served.
    assert machine.serve(own.replace("2", "3"))[0] == 8


CHANGES = {
    "model (was": lambda run_dir, _: write_model(run_dir / "pretrain" / "model", 40, "newer"),
    "draft.distilled": lambda run_dir, _: write_model(run_dir / "draft" / "model", 12, "newer"),
    "machine.gpus": lambda _, machine: machine.fit("A100"),
    "machine.vllm": lambda _, machine: fake_vllm.install(machine.folder, version="0.32.1"),
}


@pytest.mark.parametrize("reason", CHANGES)
def test_after_a_change_the_winner_is_not_used(machine, run_dir, reason):
    machine.bench("--mode", "plain")
    assert machine.serve("serve.speculation=none")[0] == 2
    CHANGES[reason](run_dir, machine)
    size, _, said = machine.serve("serve.speculation=none")
    assert size == 8 and "is not used" in said and reason in said


def test_a_damaged_decision_or_other_settings_do_not_stop_serving(machine, run_dir):
    machine.bench("--mode", "plain")
    assert "serve.kv_cache_dtype (was auto" in machine.serve("serve.kv_cache_dtype=fp8")[2]
    path = run_dir / "bench" / "manifest.json"
    whole = json.dumps(json.loads(path.read_text()))
    damages = [
        whole[:100],
        whole.replace('"version": 1', '"version": 2'),
        whole.replace('"rivals"', '"other"'),
        whole.replace('"mode": "plain"', '"mode": "medusa"'),
        whole.replace('"tensor_parallel": 2', '"tensor_parallel": 0'),
    ]
    for damaged in damages:
        path.write_text(damaged)
        size, config, said = machine.serve()
        assert (size, drafting(config)) == (4, ("model", 4)) and "is not used" in said


def test_a_draft_that_failed_its_gate_is_measured_and_does_not_come_back(machine, run_dir):
    write_draft_run(run_dir, helped=False)
    printed, _ = machine.bench("serve.concurrency=1")
    assert "distilled cannot win: it was no better than the stock draft" in printed
    assert drafting(machine.serve("serve.concurrency=1")[1]) == ("stock", 4)


def test_an_interrupted_search_goes_on_and_leaves_the_earlier_winner(machine):
    machine.bench("--mode", "plain")
    machine.started.clear()
    machine.interrupt_at = "stock"
    machine.bench(code=130)
    assert machine.serve()[:2] == (2, {})
    machine.interrupt_at = None
    assert "going on after plain, ngram" in machine.bench()[1]
    assert machine.started[:3] == ["plain", "ngram", "stock"] and len(machine.started) == 11
    machine.bench("--mode", "plain")
    assert machine.started[11] == "plain"  # A finished search is not taken up.


def test_speculation_backs_off_only_where_that_was_measured_to_pay(machine):
    schedule = "num_speculative_tokens_per_batch_size"
    pinned = ["--mode", "ngram", "--tensor-parallel", 8]
    machine.bench(*pinned)
    assert schedule not in machine.serve("serve.concurrency=1")[1]
    machine.seconds |= {"ngram": (5, 15), "ngram-k2": (7, 10)}
    machine.bench(*pinned)
    assert machine.serve("serve.concurrency=1")[1][schedule] == [[1, 2, 4], [3, 8, 2]]
    machine.seconds |= {"ngram-k2": (7, 14)}
    machine.bench(*pinned)
    assert machine.serve("serve.concurrency=1")[1][schedule] == [[1, 2, 4], [3, 8, 0]]
