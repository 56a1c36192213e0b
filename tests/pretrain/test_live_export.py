"""An export from the middle of a running job, on real vLLM. With -s, pytest shows the figures."""

import asyncio
import subprocess
from types import SimpleNamespace

import pytest
import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file
from transformers import AutoModelForCausalLM

from inference.engine import Sampling
from pretrain.trainer.runs import read_metrics
from pretrain.trainer.saving.checkpoints import stored_steps
from tcrag import open_engine
from tcrag.cli import main
from tests.support.commands import Server, command, wait_for
from tests.support.training import Training, kill

pytestmark = pytest.mark.slow
STEP = 30
TEXT = [*range(300, 340), *range(300, 320)]
TOLERANCE = 1e-3


@pytest.fixture(scope="module")
def job(tiny_recipe, corpus, tmp_path_factory):
    """Step 30 of 20,000 is exported at two shares, and the job is stopped only after that."""
    home = tmp_path_factory.mktemp("running")
    run = Training(tiny_recipe, corpus, home, f"pretrain.checkpoint_steps={STEP}")
    run.settings += ["pretrain.epochs=1000", "pretrain.warmup_fraction=0"]
    launcher = subprocess.Popen(command(*run.arguments()))

    def last_step():
        assert launcher.poll() is None, "the job has ended"
        return max((record["step"] for record in read_metrics(run.folder)), default=0)

    try:
        wait_for(lambda: last_step() > STEP, seconds=900)
        tensors = load_file(run.folder / f"checkpoints/step-{STEP}/weights-0000.safetensors")
        for share in (1, 0.5):
            options = f"--step {STEP} --adapter-share {share}".split()
            assert main(["export", f"run_dir={home}", *options, "--out", f"{home}/{share}"]) == 0
        exported_at = last_step()
        wait_for(lambda: last_step() > exported_at + 1)
        print(f"step {STEP} was exported by step {exported_at}, and the job went on")
        launcher.terminate()
        launcher.wait()
    finally:
        if launcher.poll() is None:
            kill(launcher)
    return SimpleNamespace(home=home, tensors=tensors, stopped_at=max(stored_steps(run.folder)))


def checkpoint_model(base, tensors, share):
    """peft's own layers on the checkpoint's own tensors. Nothing of the export is used."""
    config = LoraConfig(r=8, lora_alpha=16 * share, target_modules="all-linear")
    model = get_peft_model(AutoModelForCausalLM.from_pretrained(base), config).base_model.model
    loaded = model.load_state_dict(tensors, strict=False)
    assert not loaded.unexpected_keys
    assert not [name for name in loaded.missing_keys if "lora" in name]
    return model


def logits(model, ids=TEXT):
    return model(torch.tensor([ids])).logits[0].detach()


def largest_difference(engine, model):
    """vLLM tells log-probabilities: of each token and 20 others, as it scores and as it writes."""

    async def ask():
        scored = await engine.score(TEXT[:1], TEXT[1:], top_k=20)
        written = await engine.generate(TEXT, Sampling(max_tokens=24, temperature=0, top_k=20))
        await engine.aclose()
        return [*scored, *written.tokens]

    tokens = asyncio.run(ask())
    assert len(tokens) > len(TEXT)
    expected = logits(model, [TEXT[0], *(token.id for token in tokens)]).log_softmax(-1)
    differences = []
    for position, token in enumerate(tokens):
        for id_, logprob in [(token.id, token.logprob), *token.top]:
            differences.append(abs(logprob - expected[position, id_].item()))
    return max(differences)


@pytest.mark.parametrize("share", [1, 0.5])
def test_the_merged_model_has_the_checkpoints_logits(job, share, vllm, tiny_recipe, tiny_target):
    export = job.home / str(share)
    checkpoint = checkpoint_model(tiny_target, job.tensors, share)
    expected = logits(checkpoint)
    of_export = (logits(AutoModelForCausalLM.from_pretrained(export)) - expected).abs().max()
    of_base = (logits(AutoModelForCausalLM.from_pretrained(tiny_target)) - expected).abs().max()
    with Server("--model", export, "--recipe", tiny_recipe, f"serve.vllm={vllm}") as server:
        of_vllm = largest_difference(open_engine(url=server.url), checkpoint)
    print(f"share {share}: transformers {of_export:.1e}, vLLM {of_vllm:.1e}, base {of_base:.1f}")
    assert of_export < TOLERANCE and of_vllm < TOLERANCE and of_base > 1


@pytest.mark.parametrize(("share", "speculation"), [(1, "none"), (0.5, "ngram"), (1, "draft")])
def test_one_server_has_the_base_and_the_checkpoint(
    job, share, speculation, vllm, tiny_recipe, tiny_target
):
    arguments = ["--adapter", job.home / str(share), "--recipe", tiny_recipe, f"serve.vllm={vllm}"]
    arguments.append(f"serve.speculation={speculation}")
    if speculation == "draft":
        arguments += ["--draft", tiny_target]
    models = {
        "base": AutoModelForCausalLM.from_pretrained(tiny_target),
        "adapter": checkpoint_model(tiny_target, job.tensors, share),
    }
    fingerprints = set()
    with Server(*arguments) as server:
        for name, model in models.items():
            engine = open_engine(url=server.url, served_model=name)
            difference = largest_difference(engine, model)
            counters = engine.speculation_counters()
            print(f"{name}, share {share}, speculation {speculation}: {difference:.1e}, {counters}")
            assert difference < TOLERANCE
            fingerprints.add(engine.fingerprint)
    assert len(fingerprints) == 2
    # Whether n-grams give any draft depends on what the model happens to write.
    assert counters["drafts"] > 0 or speculation != "draft"


def test_the_checkpoint_of_the_stop_is_exported_by_default(job, capsys):
    assert main(["export", f"run_dir={job.home}"]) == 0
    assert (job.home / f"exports/step-{job.stopped_at}/config.json").exists()
    was_checked = job.stopped_at % STEP == 0
    assert ("has not measured it" in capsys.readouterr().err) != was_checked
