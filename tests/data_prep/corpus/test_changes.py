import json

import pytest

from configs import load_recipe
from data_prep.corpus.build import Build
from data_prep.corpus.stage import prepare
from data_prep.readers import files, reading
from tcrag_core.storage.manifest import described_changes
from tests.support.corpora import notes, write_texts


def test_a_change_is_described_with_its_dotted_key_and_both_values():
    old = {"pretrain": {"learning_rate": 0.01, "seed": 1}, "model": "a"}
    new = {"pretrain": {"learning_rate": 0.5, "seed": 1}, "layers": [1, 2], "model": "b"}
    assert described_changes(old, new) == [
        "layers (was not set, now [1, 2])",
        "model (was a, now b)",
        "pretrain.learning_rate (was 0.01, now 0.5)",
    ]


def test_a_rebuild_names_each_change_before_the_work_starts(
    tmp_path, tiny_target, monkeypatch, capsys
):
    def stop(*arguments):
        raise KeyboardInterrupt

    monkeypatch.chdir(tmp_path)
    settings = [f"model={tiny_target}", "data.sequence_length=128", "data.executor.workers=1"]
    names = ["a/1/same", "a/2/same", "a/edited", "a/deleted", "old/x", "exams/x"]
    for number, name in enumerate(names):
        write_texts(tmp_path / f"data/{name}.jsonl", notes([number, number + 10]))
    prepare(["data"], tmp_path / "out", load_recipe("laptop", settings))

    # The whole folder moves too, which is no change.
    data = (tmp_path / "data").rename(tmp_path / "moved")
    (data / "old").rename(data / "new")
    (data / "a/deleted.jsonl").unlink()
    for name in ["2/same", "edited", *"1234567"]:
        write_texts(data / f"a/{name}.jsonl", [name])
    (tmp_path / "exam.txt").write_text("Which bone is the longest?")
    settings += ["data.sequence_length=64", "data.sources.exams.weight=2", "data.exclude=exam.txt"]
    monkeypatch.setattr(Build, "run", stop)
    capsys.readouterr()
    with pytest.raises(KeyboardInterrupt):
        prepare(["moved"], tmp_path / "out", load_recipe("laptop", settings))

    first_five = ", ".join(f"moved/a/{number}.jsonl" for number in "12345")
    assert capsys.readouterr().err.partition("has to be packed again:\n")[2].splitlines() == [
        "  source old removed: data/old/x.jsonl",
        "  source new added: moved/new/x.jsonl",
        f"  source a: added {first_five} and 2 more",
        "  source a: removed data/a/deleted.jsonl",
        "  source a: changed moved/a/2/same.jsonl, moved/a/edited.jsonl",
        "  data.sources.exams.weight (was 1.0, now 2.0)",
        f"  exclusions: added {tmp_path / 'exam.txt'}",
        "  data.sequence_length (was 128, now 64)",
    ]


@pytest.mark.slow
@pytest.mark.parametrize("was_read", [True, False])
def test_a_large_json_file_known_by_its_stamp_is_packed_again_only_if_it_was_refused(
    tmp_path, tiny_target, monkeypatch, was_read
):
    settings = [f"model={tiny_target}", "data.sequence_length=128", "data.executor.workers=1"]
    recipe = load_recipe("laptop", settings)
    write_texts(tmp_path / "data/a.jsonl", notes(range(5)))
    large = write_texts(tmp_path / "data/b.json", notes(range(5, 10)))
    if not was_read:
        large.write_text(json.dumps(notes(range(5, 10))))
    with monkeypatch.context() as first_release:
        first_release.setattr(files, "MAX_WHOLE_FILE_BYTES", 10)
        first_release.setattr(reading, "MAX_WHOLE_FILE_BYTES", 10)
        first_release.setattr(reading, "_may_be_streamed", lambda path: path != large)
        prepare([tmp_path / "data"], tmp_path / "out", recipe)
    assert prepare([tmp_path / "data"], tmp_path / "out", recipe).results["documents_in"] == 10
    assert (tmp_path / "out.1").exists() != was_read
