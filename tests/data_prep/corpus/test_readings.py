"""What a corpus records of how its files were read."""

import json
import shutil
from pathlib import Path

import pytest

from configs import load_recipe
from configs.schema import DataSettings
from data_prep.corpus.omissions import check_forgotten_paths, warn_of_unpacked_rewrites
from data_prep.corpus.stored_inputs import read_stored_inputs
from tcrag.cli import main
from tcrag.workflows.pretraining import run_pretraining
from tcrag_core.storage.manifest import digest
from tests.support.archives import zipped
from tests.support.corpora import notes, write_texts


@pytest.fixture
def prepare(tmp_path, tiny_target, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        settings = [f"model={tiny_target}", "data.sequence_length=64", "run_dir=run"]
        assert main(["prepare", *arguments, "--recipe", "laptop", *settings]) == 0
        return capsys.readouterr().err

    return run


def test_workers_read_an_archive_by_source_and_their_notices_reach_the_report(prepare):
    texts = notes(range(40))
    members = {f"all/{'ab'[n % 2]}/{n}.txt": text for n, text in enumerate(texts)}
    members["all/a/dose.txt"] = "Give 5 µg.".encode("cp1252")
    members["all/b/bad.json"] = "{"
    Path("all.zip").write_bytes(zipped(members))
    Path("exams.zip").write_bytes(zipped({"exam.txt": texts[0]}))
    said = prepare("all.zip", "--exclude", "exams.zip", "data.executor.workers=2")

    report = json.loads(Path("run/corpus/report.json").read_text())
    assert list(report["sources"]) == ["a", "b"] and report["documents_in"] == 41
    assert report["dropped"]["contaminated"] == 1
    assert list(report["unreadable"]) == ["all.zip/all/b/bad.json"]
    assert list(report["notices"]) == ["all.zip/all/a/dose.txt"]
    assert said.count("dose.txt: its encoding is guessed") == 1
    assert "dose.txt: its encoding" in Path("run/corpus/report.html").read_text()
    assert "skipped" in prepare("all.zip")


@pytest.mark.parametrize(
    ("older", "cause"),
    [("readers", "tcrag's readers have changed"), ("rules", "masked fewer identifiers")],
)
def test_an_older_corpus_is_packed_again_but_not_under_an_unfinished_run(prepare, older, cause):
    write_texts(Path("data/a.jsonl"), notes(range(40)))
    prepare("data")
    file = Path("run/corpus/manifest.json")
    old = json.loads(file.read_text())
    # These are the inputs that every earlier corpus has, and no setting may add to them unasked.
    assert list(old["inputs"]["sources"]["data"]) == ["files", "kind", "weight", "columns"]
    assert old["inputs"].keys() == {
        "sources",
        "excluded",
        "tokenizer",
        "data",
        "rules",
        "readers",
        "ocr",
    }
    if older == "readers":
        del old["inputs"]["readers"], old["inputs"]["ocr"]
    else:
        old["inputs"]["rules"] = 1
    file.write_text(json.dumps(old))
    run = {"format": "pretraining run", "version": 1, "complete": False}
    run["inputs"] = {"corpus": digest(old["inputs"])}
    Path("run/pretrain").mkdir()
    Path("run/pretrain/manifest.json").write_text(json.dumps(run))

    assert "run/pretrain is unfinished" in prepare("data")
    assert json.loads(file.read_text()) == old

    shutil.rmtree("run/pretrain")
    assert cause in prepare("data")
    assert json.loads(Path("run/corpus.1/manifest.json").read_text()) == old
    assert "skipped" in prepare("data")


def test_rewrites_wait_for_an_unfinished_run_and_no_file_is_left_out_in_silence(
    prepare, capsys, monkeypatch
):
    write_texts(Path("data/a.jsonl"), notes(range(10)))
    write_texts(Path("more.jsonl"), notes(range(10, 20)))
    named = "data.sources.more.paths=[more.jsonl]"
    prepare("data", named, "data.executor.workers=1")
    inputs = json.loads(Path("run/corpus/manifest.json").read_text())["inputs"]
    run = {"format": "pretraining run", "version": 1, "complete": False}
    run["inputs"] = {"corpus": digest(inputs)}
    Path("run/pretrain").mkdir()
    Path("run/pretrain/manifest.json").write_text(json.dumps(run))
    recipe = load_recipe("run/corpus/recipe.yaml")

    # Without DATA, chats alone must not replace the corpus. Other files may, with a warning.
    as_chats = "data.sources.more.kind=chat"
    assert main(["prepare", "--recipe", "run/corpus/recipe.yaml", as_chats]) == 2
    assert "holds data, whose files were given with DATA" in capsys.readouterr().err
    check_forgotten_paths(recipe.corpus_dir, read_stored_inputs(recipe.corpus_dir), recipe.data)
    assert "holds data, whose files were given with DATA" in capsys.readouterr().err

    write_texts(Path("run/rewrites/data/rewrites.jsonl"), notes(range(20, 30)))
    monkeypatch.setattr("tcrag.workflows.pretraining.pretrain_with_replay", lambda _: None)
    monkeypatch.setattr("tcrag.workflows.readiness.later_stage_problems", lambda _: [])
    run_pretraining(recipe.model_copy(update={"data": DataSettings()}), data=(), given=set())
    assert "they are not trained on" in capsys.readouterr().err
    assert "or with none. It is kept, because run/pretrain is" in _relative(prepare("data", named))
    assert not Path("run/corpus.1").exists()

    # A change that the user asks for does replace it, and takes the rewrites in.
    assert "can resume only on the corpus" in prepare("data", "data.executor.workers=1")
    warn_of_unpacked_rewrites(recipe)
    assert not capsys.readouterr().err


def _relative(said):
    return said.replace(f"{Path.cwd()}/", "")
