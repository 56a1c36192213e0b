import json
import shutil
from pathlib import Path

import pytest
import yaml

from benchmarks.corpus.public import kept_documents
from configs import load_recipe
from data_prep.corpus import stage as corpus
from tcrag import TcragError
from tcrag.cli import main
from tcrag_core.storage.manifest import set_aside
from tests.support.corpora import notes, write_texts

GOUT = "Which enzyme does allopurinol inhibit in a man who has gout?"
SCURVY = "Which vitamin does a sailor with bleeding gums and bruises lack?"
RECORD = ".corpus.exclusions.json"


class Project:
    """Notes that hold two questions, and a benchmark file for each question."""

    def __init__(self, folder, model):
        self.folder = folder
        self.out = folder / "run/corpus"
        self.settings = [f"model={model}", "data.sequence_length=128", "data.executor.workers=1"]
        write_texts(folder / "notes/a.jsonl", [*notes(range(10), words=6), GOUT, SCURVY])
        (folder / "exams").mkdir()
        (folder / "exams/gout.txt").write_text(GOUT)
        (folder / "scurvy.txt").write_text(SCURVY)

    def prepare(self, *settings):
        """The questions that are left in the corpus."""
        recipe = load_recipe("laptop", [*self.settings, *settings])
        corpus.prepare([self.folder / "notes"], self.out, recipe)
        return self.questions()

    def repack(self, *settings):
        return self.prepare("data.sequence_length=64", *settings)

    def questions(self):
        return {document["text"] for document in kept_documents(self.out)} & {GOUT, SCURVY}

    def was_repacked(self):
        return self.out.with_name("corpus.1").exists()

    def store_as_released(self):
        """The first release kept no record beside the corpus, and stored paths as given."""
        self.out.with_name(RECORD).unlink()
        inputs = json.loads((self.out / "inputs.json").read_text())
        [content] = inputs["excluded"].values()
        inputs["excluded"] = {"exams/gout.txt": content}
        (self.out / "inputs.json").write_text(json.dumps(inputs))
        recipe = yaml.safe_load((self.out / "recipe.yaml").read_text())
        recipe["data"]["exclude"] = ["exams"]
        (self.out / "recipe.yaml").write_text(yaml.safe_dump(recipe))


@pytest.fixture
def unpacked(tmp_path, tiny_target, monkeypatch):
    project = Project(tmp_path / "project [1]", tiny_target)
    monkeypatch.chdir(project.folder)
    return project


@pytest.fixture
def project(unpacked, capsys):
    assert unpacked.prepare("data.exclude=exams") == {SCURVY}
    capsys.readouterr()
    return unpacked


def test_exclusions_are_carried_and_added_to_until_they_are_cleared(project, capsys):
    assert project.repack() == {SCURVY}
    said = capsys.readouterr().err
    assert f"carried forward the earlier exclusions: {project.folder / 'exams'}" in said
    assert project.repack("data.exclude=scurvy.txt") == set()

    command = ["prepare", "notes", "--out", str(project.out), *project.settings]
    assert main([*command, "--clear-exclusions"]) == 0
    removed = f"{project.folder / 'exams/gout.txt'}, {project.folder / 'scurvy.txt'}"
    assert f"exclusions: removed {removed}" in capsys.readouterr().err
    assert project.prepare() == {GOUT, SCURVY}


@pytest.mark.parametrize("released", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_another_working_directory_finds_the_same_files(project, released, tmp_path, monkeypatch):
    if released:
        project.store_as_released()
    (tmp_path / "exams").mkdir()
    (tmp_path / "exams/gout.txt").write_text("Another file under the same relative path.")
    monkeypatch.chdir(tmp_path)
    assert project.prepare() == {SCURVY}
    assert not project.was_repacked()
    assert project.repack() == {SCURVY}


@pytest.mark.slow
def test_a_glob_is_carried_and_finds_a_new_file(unpacked, tmp_path, monkeypatch):
    unpacked.prepare("data.exclude=exams/*.txt")
    shutil.move("scurvy.txt", "exams")
    monkeypatch.chdir(tmp_path)
    assert unpacked.prepare() == set()


@pytest.mark.slow
def test_an_edited_benchmark_is_excluded_as_it_is_now(project, capsys):
    benchmark = project.folder / "exams/gout.txt"
    benchmark.write_text(f"{GOUT}\n{SCURVY}")
    assert project.prepare() == set()
    assert f"exclusions: changed {benchmark}" in capsys.readouterr().err


@pytest.mark.parametrize("moved", ["exams/gout.txt", pytest.param("exams", marks=pytest.mark.slow)])
def test_a_benchmark_that_has_gone_stops_only_a_rebuild(project, moved, capsys):
    shutil.move(moved, "elsewhere.txt")
    project.prepare()
    assert "no longer there" in capsys.readouterr().err
    with pytest.raises(TcragError, match=r"gout\.txt.*--clear-exclusions"):
        project.repack()

    project.prepare("data.exclude=elsewhere.txt")
    assert not project.was_repacked()
    assert project.repack() == {SCURVY}


@pytest.mark.slow
def test_a_second_copy_of_a_benchmark_needs_no_rebuild(project):
    shutil.copy("exams/gout.txt", "copy.txt")
    project.prepare("data.exclude=copy.txt")
    project.prepare()
    assert not project.was_repacked()


@pytest.mark.slow
def test_a_file_that_was_refused_is_not_carried(project):
    Path("wrong.csv").write_text("drug,dose\nAspirin,75 mg\n")
    with pytest.raises(TcragError, match="cannot be excluded"):
        project.prepare("data.exclude=wrong.csv")
    assert project.prepare() == {SCURVY}


def test_a_kill_after_the_old_corpus_was_set_aside_loses_no_exclusion(project, monkeypatch):
    def set_aside_and_stop(folder, reason):
        set_aside(folder, reason)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(corpus, "set_aside", set_aside_and_stop)
        with pytest.raises(KeyboardInterrupt):
            project.prepare("data.exclude=scurvy.txt")
    assert not project.out.exists()
    assert project.prepare() == set()


@pytest.mark.slow
def test_a_released_corpus_that_was_set_aside_still_gives_its_exclusions(project):
    project.store_as_released()
    set_aside(project.out, "Killed")
    assert project.prepare() == {SCURVY}


@pytest.mark.slow
def test_a_corpus_that_is_put_back_brings_its_exclusions(project):
    project.out.with_name(RECORD).write_text('{"version": 1, "paths": [], "files": {}}')
    assert project.repack() == {SCURVY}


@pytest.mark.slow
@pytest.mark.parametrize("damaged", [RECORD, "corpus/inputs.json"])
def test_exclusions_that_cannot_be_read_are_not_taken_for_none(project, damaged):
    project.out.with_name(RECORD).unlink()
    (project.out.parent / damaged).write_text("{")
    with pytest.raises(TcragError, match="earlier exclusions are unknown"):
        project.repack()
