"""`tcrag export`, on the stopped and the finished run that version 1 stored, and on new runs."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from peft import PeftModel
from safetensors.torch import load_file, save_file
from transformers import AutoModelForCausalLM

from configs import load_recipe
from pretrain import step_export
from pretrain.export import finish_run
from pretrain.trainer.runs import PRETRAINING
from pretrain.trainer.saving.checkpoints import prune
from tcrag.cli import main
from tcrag_core.errors import TcragError
from tcrag_core.storage.manifest import sole_writer
from tests.stored.sample import HERE, unpack

TEXT = torch.arange(300, 340)[None]
MATRIX = "model.layers.0.mlp.up_proj"
STOPPED = Path("stopped/pretrain")
CHECKPOINT = STOPPED / "checkpoints/step-2"


@pytest.fixture(scope="module")
def version_1(tmp_path_factory):
    return unpack(HERE / "v1.tar.xz", tmp_path_factory.mktemp("version-1"))


@pytest.fixture
def export(version_1, tmp_path, monkeypatch, capsys):
    """Runs the command, with the 32B recipe's defaults, and returns its messages."""
    for name in ("base", "run", "stopped"):
        shutil.copytree(version_1 / name, tmp_path / name)
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        assert main(["export", *map(str, arguments)]) == code
        return capsys.readouterr().err

    return run


def weights(folder):
    files = Path(folder).glob("*.safetensors")
    return {name: tensor for file in files for name, tensor in load_file(file).items()}


def logits(model):
    return model(TEXT).logits.detach()


def load(folder):
    return AutoModelForCausalLM.from_pretrained(folder)


def merged_by_hand(factors, share):
    """The run has rank 8 and alpha 16."""
    a = next(tensor for name, tensor in factors.items() if f"{MATRIX}.lora_A" in name)
    b = next(tensor for name, tensor in factors.items() if f"{MATRIX}.lora_B" in name)
    return weights("base")[f"{MATRIX}.weight"] + share * 16 / 8 * b @ a


def edit_metrics(change):
    path = STOPPED / "metrics.jsonl"
    records = change([json.loads(line) for line in path.read_text().splitlines()])
    path.write_text("".join(json.dumps(record) + "\n" for record in records))


def is_check_of_step_2(record):
    return record["step"] == 2 and "validation_loss" in record


def test_a_locked_run_is_exported_by_its_own_settings_and_is_left_as_it_was(export):
    before = {path: path.stat().st_mtime_ns for path in STOPPED.rglob("*")}
    with sole_writer(STOPPED):
        said = export("run_dir=stopped", "pretrain.lora_rank=64")
    assert "exporting step 2" in said and "not your pretrain.lora_rank" in said
    expected = merged_by_hand(load_file(CHECKPOINT / "weights-0000.safetensors"), share=1)
    # The command line's recipe would make this bf16.
    torch.testing.assert_close(weights("stopped/exports/step-2")[f"{MATRIX}.weight"], expected)
    assert {path: path.stat().st_mtime_ns for path in STOPPED.rglob("*")} == before


@pytest.mark.parametrize("share", [0, 0.25])
def test_a_finished_run_of_version_1_is_exported_from_its_adapter(export, share):
    export("run_dir=run", "--adapter-share", share, "--out", "a, b")
    expected = merged_by_hand(weights("run/pretrain/adapter"), share)
    torch.testing.assert_close(weights("a, b")[f"{MATRIX}.weight"], expected)
    torch.testing.assert_close(merged_by_hand(weights("a, b/adapter"), share=1), expected)


def test_half_an_adapter_is_what_peft_gives_at_half_its_scale(lora_run, tiny_target, tmp_path):
    arguments = ["export", f"run_dir={lora_run.home}", "--out", str(tmp_path)]
    assert main([*arguments, "--adapter-share", "0.5"]) == 0
    adapted = PeftModel.from_pretrained(load(tiny_target), lora_run.folder / "adapter")
    whole = logits(adapted)
    for module in adapted.modules():
        if hasattr(module, "lora_A"):
            module.scale_layer(0.5)
    half = logits(adapted)
    beside = PeftModel.from_pretrained(load(tiny_target), tmp_path / "adapter")
    for exported in (load(tmp_path), beside):
        torch.testing.assert_close(logits(exported), half, atol=1e-4, rtol=0)
    assert (half - whole).abs().max() > 0.5
    assert "a share of 0.5 of the adapter" in (tmp_path / "README.md").read_text()


def test_a_share_of_full_training_lies_between_the_two_models(full_run, tiny_target, tmp_path):
    arguments = ["export", f"run_dir={full_run.home}", "--out", str(tmp_path)]
    assert main([*arguments, "--adapter-only"]) == 2
    assert main([*arguments, "--adapter-share", "0.25"]) == 0
    base = weights(tiny_target)
    expected = {name: 0.75 * base[name] + 0.25 * end for name, end in full_run.weights().items()}
    torch.testing.assert_close(weights(tmp_path), expected)
    assert not (tmp_path / "adapter").exists()


def test_the_adapter_alone_comes_with_the_card_and_no_model(export):
    export("run_dir=stopped", "--adapter-only", "--out", "out")
    assert sorted(path.name for path in Path("out").iterdir()) == ["README.md", "adapter"]
    assert "LoRA of rank 8, not merged" in Path("out/README.md").read_text()


@pytest.mark.parametrize("rank", [8, 0])
def test_the_run_may_delete_the_checkpoint_midway(export, monkeypatch, rank):
    expected = merged_by_hand(load_file(CHECKPOINT / "weights-0000.safetensors"), share=1)
    if not rank:
        recipe = STOPPED / "recipe.yaml"
        recipe.write_text(recipe.read_text().replace("lora_rank: 8", "lora_rank: 0"))
        file = CHECKPOINT / "weights-0000.safetensors"
        save_file({f"{MATRIX}.weight": expected}, file)
        index = {"version": 1, "files": {file.name: file.stat().st_size}}
        (CHECKPOINT / "checkpoint.json").write_text(json.dumps(index))
    monkeypatch.setattr(step_export, "require_room", lambda *_: prune(STOPPED, [], best=None))
    export("run_dir=stopped", "--out", "out")
    assert not CHECKPOINT.exists()
    torch.testing.assert_close(weights("out")[f"{MATRIX}.weight"], expected)


def test_a_step_that_fails_the_gate_is_exported_with_a_warning_and_says_so(export):
    worse = {"general_loss": 9.0}
    edit_metrics(lambda records: [r | worse if is_check_of_step_2(r) else r for r in records])
    assert "step 2 fails the gate: the general loss rose" in export("run_dir=stopped", "--out", "o")
    assert "general loss rose" in Path("o/README.md").read_text()


def test_a_step_that_was_saved_on_a_signal_is_not_said_to_have_passed(export):
    edit_metrics(lambda records: [r for r in records if not is_check_of_step_2(r)])
    assert "the gate has not measured it" in export("run_dir=stopped", "--out", "out")
    assert "passed" not in Path("out/README.md").read_text()


def test_the_card_lists_no_sources_of_a_corpus_that_was_packed_again(export):
    export("run_dir=run", "--out", "first")
    manifest = Path("run/corpus/manifest.json")
    stored = json.loads(manifest.read_text())
    manifest.write_text(json.dumps(stored | {"inputs": stored["inputs"] | {"files": "others"}}))
    assert "lists no sources" in export("run_dir=run", "--out", "second")
    assert "| notes |" in Path("first/README.md").read_text()
    assert "| notes |" not in Path("second/README.md").read_text()


def finish_the_stopped_run():
    edit_metrics(lambda records: [record for record in records if record["step"] <= 2])
    recipe = load_recipe(STOPPED / "recipe.yaml", ["run_dir=stopped", "pretrain.export=last"])
    return finish_run(recipe, PRETRAINING.read(STOPPED).inputs)


def test_a_run_whose_corpus_has_gone_meanwhile_still_ends_with_its_model(export):
    shutil.rmtree("stopped/corpus")
    assert finish_the_stopped_run().complete
    assert "its sources are not listed" in (STOPPED / "model/README.md").read_text()


def test_a_run_is_not_merged_into_a_base_that_has_changed_meanwhile(export):
    shutil.rmtree("base")
    shutil.copytree("run/pretrain/model", "base")
    with pytest.raises(TcragError, match="was trained on other weights"):
        finish_the_stopped_run()
    assert CHECKPOINT.exists() and not (STOPPED / "model").exists()


def test_only_the_base_that_was_trained_on_is_taken_wherever_it_lies(export):
    Path("base").rename("moved")
    assert "add model=DIR" in export("run_dir=run", code=2)
    shutil.copytree("run/pretrain/model", "base")
    assert "was trained on other weights" in export("run_dir=run", code=2)
    export("run_dir=run", "model=moved")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (
            "run_dir=stopped --step 4",
            "does not keep step 4. Give one of the steps that it keeps: 2",
        ),
        ("run_dir=run --step 0", "the steps that it keeps: 6."),
        ("run_dir=base", "There is no pretraining run"),
        ("run_dir=run --out base", "base already exists"),
        ("run_dir=run --out base/config.json", "already exists"),
        ("run_dir=stopped --out stopped/pretrain/model", "belongs to the run"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(export, arguments, words):
    before = set(Path().rglob("*"))
    assert words in export(*arguments.split(), code=2)
    assert set(Path().rglob("*")) == before


def test_a_run_with_no_whole_checkpoint_says_when_one_will_come(export):
    (CHECKPOINT / "weights-0000.safetensors").write_bytes(b"cut")
    assert "no checkpoint yet. One is written every 2 steps" in export("run_dir=stopped", code=2)


@pytest.mark.parametrize("share", ["-0.1", "1.5", "nan", "50%"])
def test_a_share_outside_0_to_1_is_refused(share, capsys):
    with pytest.raises(SystemExit):
        main(["export", f"--adapter-share={share}"])
    assert "from 0 to 1" in capsys.readouterr().err


def test_too_little_disk_is_refused_and_an_unfinished_run_keeps_its_own(export, monkeypatch):
    export("run_dir=run", "--out", "first")
    stored = [*weights("first").values(), *weights("first/adapter").values()]
    disk = SimpleNamespace(free=sum(tensor.nbytes for tensor in stored) - 1)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: disk)
    assert "GiB of disk" in export("run_dir=run", code=2)
    disk.free += 1
    export("run_dir=run")
    assert "the unfinished run needs" in export("run_dir=stopped", code=2)


def test_files_that_appear_meanwhile_are_not_overwritten(export, monkeypatch):
    monkeypatch.setattr(step_export, "require_room", lambda *_: shutil.copytree("base", "out"))
    assert "already exists" in export("run_dir=run", "--out", "out", code=2)
    assert not Path("out/adapter").exists() and not list(Path().glob(".out.partial"))
