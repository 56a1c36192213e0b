"""`tcrag bench` against server processes: one whose faults are planned, and the real vLLM."""

import json
import shutil

import pytest

from tests.support import fake_vllm, tiny
from tests.support.commands import Server

OWN = 'serve.speculative_config={"method": "ngram_gpu", "num_speculative_tokens": 2}'


@pytest.fixture
def bench(tcrag, tiny_target, tmp_path):
    def run(*arguments, code=0, **faults):
        vllm = fake_vllm.install(tmp_path / "bin", **faults)
        common = ["--recipe", "laptop", "--model", tiny_target, f"serve.vllm={vllm}"]
        few = ["--concurrency", 2, "--limit", 5, "--probes", 1, "serve.speculative_tokens=3"]
        return tcrag("bench", *common, *few, *arguments, code=code)[0]

    return run


def report_in(run_dir):
    return json.loads((run_dir / "bench" / "report.json").read_text())


def test_a_mode_that_dies_is_a_row_and_one_that_disagrees_cannot_win(bench, run_dir):
    printed = bench(OWN, dies='"ngram"', drifts="ngram_gpu")
    [row] = [line for line in printed.splitlines() if "| ngram " in line]
    assert "failed under load" in row and "A GPU ran out of memory" in row
    report = report_in(run_dir)
    assert report["agreement"]["own"]["logprob_gap"] == 0.25
    assert list(report["cannot_win"]) == ["own"]
    assert report["recommended"][0]["mode"] == "plain"


def test_without_plain_the_rest_go_on_and_nothing_wins_until_it_has_run(bench, run_dir, tmp_path):
    printed = bench(refuses="(plain)", code=2)
    assert "plain did not start" in printed and "no kernel for this" in printed
    assert "ngram cannot win: no plain server ran" in printed
    assert not (run_dir / "bench" / "manifest.json").exists()
    bench()
    assert len(fake_vllm.starts(tmp_path / "bin")) == 3  # Only plain was started again.
    assert report_in(run_dir)["agreement"]["ngram"]["agrees"]


def test_quantisation_is_held_against_the_unquantised_server_if_that_runs(bench, run_dir):
    quantised = ["serve.quantization=fp8", "--mode", "plain"]
    assert "With fp8 weights, against the unquantised server" in bench(*quantised, drifts="fp8")
    assert report_in(run_dir)["quantisation"]["logprob"]["mean"] == 0.25
    printed = bench(*quantised, refuses="(unquantised)")
    assert "is unknown: the unquantised server did not start" in printed


def test_requests_in_another_models_tokens_are_not_replayed(bench, run_dir, tmp_path):
    stock = run_dir / "draft" / "stock"
    stock.mkdir()
    (stock / "tokenizer.json").write_text(tiny.tokenizer_json(900))
    bench(code=2)
    assert not (run_dir / "bench").exists()


@pytest.mark.slow
def test_on_real_vllm_serve_starts_what_won(tcrag, vllm, tiny_target, run_dir, tmp_path):
    model = shutil.copytree(tiny_target, tmp_path / "model")
    common = ["--recipe", "laptop", "--model", model, f"serve.vllm={vllm}"]
    tcrag("bench", *common, "--concurrency", 1, "--speculative-tokens", 3)
    report = report_in(run_dir)
    assert report["agreement"]["ngram"]["identical"] == 4 and report["agreement"]["ngram"]["agrees"]
    with Server(*common, f"run_dir={run_dir}") as server:
        command = " ".join(server.workers[0].cmdline() + server.workers[1].cmdline())
    assert ('"ngram"' in command) == (report["recommended"][0]["mode"] == "ngram")
    assert "`make serve` follows that" in tcrag("serve", "--dry-run", *common)[1]
    with sorted(model.glob("*.safetensors"))[0].open("ab") as weights:
        weights.write(b"changed")
    assert "since this changed: model" in tcrag("serve", "--dry-run", *common)[1]
