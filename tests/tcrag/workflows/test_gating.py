"""The gate's exam is read before training, and is kept out of the corpus."""

import json

import pytest

from configs import load_recipe
from pretrain.trainer.metrics import write_metrics
from pretrain.trainer.runs import PRETRAINING
from pretrain.trainer.saving.checkpoints import checkpoint_at
from tcrag.workflows import pretraining, readiness
from tcrag.workflows.gating import exam_is_excluded, prepare_gate, warn_if_exam_was_packed
from tcrag.workflows.preparation import run_preparation
from tcrag_core.errors import TcragError
from tests.support import corpora

STEM = "Which organ stores and concentrates the bile of an adult between one meal and the next?"


@pytest.fixture
def recipe(tiny_recipe, tmp_path):
    exam = tmp_path / "exam.csv"
    exam.write_text(f"question,A,B,answer\n{STEM},Gallbladder,Spleen,A\n")
    return load_recipe(tiny_recipe, [f"run_dir={tmp_path}/run", f"pretrain.gate.exam={exam}"])


def interrupt(recipe):
    checkpoint_at(recipe.pretrain_dir, 5).folder.mkdir(parents=True)
    PRETRAINING.manifest({}, {}, complete=False).write(recipe.pretrain_dir)


def test_the_corpus_is_packed_without_the_exam_until_that_is_edited(
    recipe, tmp_path, capsys, monkeypatch
):
    texts = [*corpora.notes(range(20), words=8), f"{STEM} The gallbladder does."]
    corpora.write_texts(tmp_path / "files" / "a.jsonl", texts)
    paths = [str(tmp_path / "files")]
    run_preparation(recipe, paths=paths, out=recipe.corpus_dir, exclude=(), clear_exclusions=False)
    [source] = json.loads((recipe.corpus_dir / "report.json").read_text())["sources"].values()
    assert source["documents_out"] == 20 and exam_is_excluded(recipe)

    with (tmp_path / "exam.csv").open("a") as exam:
        exam.write("Which organ makes insulin?,Liver,Pancreas,B\n")
    warn_if_exam_was_packed(recipe)
    assert "without excluding the gate's exam" in capsys.readouterr().err

    # The corpus carries its exclusions forward, so packing would now give another.
    interrupt(recipe)
    monkeypatch.setattr(readiness, "later_stage_problems", lambda _: [])
    monkeypatch.setattr(pretraining, "pretrain_with_replay", lambda _: None)
    packed = (recipe.corpus_dir / "manifest.json").read_text()
    pretraining.run_pretraining(recipe, data=paths, given=set())
    results = {"gate": {"figures": {"exam_accuracy": {}}}}
    PRETRAINING.manifest({}, results).write(recipe.pretrain_dir)
    pretraining.run_pretraining(recipe, data=paths, given=set())
    assert "the finished run stays" in capsys.readouterr().err
    assert (recipe.corpus_dir / "manifest.json").read_text() == packed


def test_an_interrupted_run_keeps_its_corpus_and_the_user_is_told(recipe, capsys):
    assert prepare_gate(prepare_gate(recipe)).data.exclude == recipe.pretrain.gate.exam
    interrupt(recipe)
    assert prepare_gate(recipe) == recipe
    warn_if_exam_was_packed(recipe)
    assert "the unfinished run needs it" in capsys.readouterr().err


def test_a_run_that_resumes_without_its_exam_is_warned_at_once(recipe, tiny_recipe, capsys):
    interrupt(recipe)
    check = {"step": 5, "steps": 9, "validation_loss": 2.0, "exam_accuracy": 0.5}
    write_metrics(recipe.pretrain_dir, [check])
    prepare_gate(load_recipe(tiny_recipe, [f"run_dir={recipe.run_dir}"]))
    assert "give pretrain.gate.exam again" in capsys.readouterr().err


def test_an_exam_that_comes_after_the_last_step_is_not_ignored_in_silence(recipe, capsys):
    recipe.pretrain_dir.mkdir(parents=True)
    write_metrics(recipe.pretrain_dir, [{"step": 5, "steps": 5, "validation_loss": 2.0}])
    prepare_gate(recipe)
    assert "has ended without an exam" in capsys.readouterr().err


def test_an_exam_with_nothing_to_score_is_refused_by_its_name(recipe, tmp_path):
    (tmp_path / "exam.csv").write_text("question,answer\nWhich organ makes bile?,The liver\n")
    with pytest.raises(TcragError, match=r"exam\.csv: 1 with no options"):
        prepare_gate(recipe)
    (tmp_path / "exam.csv").unlink()
    with pytest.raises(TcragError, match=r"exam\.csv"):
        prepare_gate(recipe)
