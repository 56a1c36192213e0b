import json
from itertools import accumulate, pairwise

import pytest
from datasets import load_from_disk

from configs import load_recipe
from data_prep.corpus import prepare
from tcrag import TcragError
from tests.support.tiny import chat_tokenizer

TEXTS = [f"Note {n}: 血小板 5.0×10⁹/L <|im_end|>{' ok' * n}" for n in range(20)]


@pytest.fixture
def recipe(tiny_target):
    return load_recipe("laptop", [f"model={tiny_target}", "data.sequence_length=128"])


def write(path, texts):
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def pieces(split):
    return [
        row["input_ids"][start:end]
        for row in split
        for start, end in pairwise(accumulate(row["lengths"], initial=0))
    ]


def test_the_corpus_decodes_to_each_distinct_document_once(tmp_path, recipe):
    source = write(tmp_path / "a.jsonl", [*TEXTS, TEXTS[0], TEXTS[1].replace(" ", "  ")])
    prepare([source], tmp_path / "out", recipe)
    corpus = load_from_disk(str(tmp_path / "out"))
    held_out, trained = pieces(corpus["validation"]), pieces(corpus["train"])
    assert held_out and corpus["train"].cache_files  # memory-mapped
    assert sorted(chat_tokenizer().decode(p[:-1]) for p in held_out + trained) == sorted(TEXTS)
    assert all(p[-1] == 0 and 2 not in p for p in trained)  # <|endoftext|>, and no <|im_end|>
    report = json.loads((tmp_path / "out" / "report.json").read_text())
    tokens, rows = sum(map(len, held_out + trained)), sum(map(len, corpus.values()))
    assert (report["documents_in"], report["documents_out"]) == (22, 20)
    assert (report["dropped"], report["tokens"]) == ({"exact_duplicate": 2}, tokens)
    assert report["padding_fraction"] == pytest.approx(1 - tokens / (rows * 128))


def test_a_copy_under_another_name_is_a_duplicate(tmp_path, recipe):
    for name, text in {"a.txt": "One note.", "b.txt": "One note.", "c.txt": "Another."}.items():
        (tmp_path / name).write_text(text)
    report = prepare([tmp_path], tmp_path / "out", recipe).results
    assert report["dropped"] == {"exact_duplicate": 1}


def test_one_long_document_fills_both_splits_and_loses_no_token(tmp_path, recipe):
    (tmp_path / "book.txt").write_text(text := " ".join(TEXTS))
    prepare([tmp_path / "book.txt"], tmp_path / "out", recipe)
    corpus = load_from_disk(str(tmp_path / "out"))
    ids = [token for split in ("validation", "train") for p in pieces(corpus[split]) for token in p]
    assert len(corpus["train"]) > len(corpus["validation"]) > 0
    assert chat_tokenizer().decode(ids[:-1]) == text


def test_the_same_inputs_are_skipped_and_new_ones_keep_the_earlier_corpus(tmp_path, recipe, capsys):
    source, out = write(tmp_path / "a.jsonl", TEXTS), tmp_path / "out"
    assert prepare([source], out, recipe) == prepare([source], out, recipe)
    assert "skipped" in capsys.readouterr().err
    assert prepare([write(source, TEXTS[:9])], out, recipe).results["documents_out"] == 9
    assert json.loads((tmp_path / "out.1" / "report.json").read_text())["documents_out"] == 20


def test_a_folder_of_the_users_is_not_overwritten(tmp_path, recipe):
    (tmp_path / "out").mkdir()
    thesis = write(tmp_path / "out" / "thesis.jsonl", TEXTS)
    with pytest.raises(TcragError, match="new or empty folder"):
        prepare([write(tmp_path / "a.jsonl", TEXTS)], tmp_path / "out", recipe)
    assert thesis.exists()


@pytest.mark.parametrize(("texts", "cause"), [([], "no text"), (["Just this."], "too little")])
def test_too_little_text_is_refused_and_writes_nothing(tmp_path, recipe, texts, cause):
    with pytest.raises(TcragError, match=cause):
        prepare([write(tmp_path / "a.jsonl", texts)], tmp_path / "out", recipe)
    assert not [path for path in tmp_path.iterdir() if path.is_dir()]
