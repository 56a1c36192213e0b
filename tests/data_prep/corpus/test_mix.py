"""Shares of the training tokens, and the rewrites that join the mix."""

import shutil
from collections import Counter

import lxml.html
import numpy as np
import pytest
from datasets import load_from_disk

from benchmarks.corpus.public import dropped_documents, kept_documents
from pretrain.trainer.batches import collate
from tcrag import TcragError
from tests.support.corpora import notes, packed, write_records, write_texts
from tests.support.tiny import chat_tokenizer


def tokens_by_source(rows):
    tokens = Counter()
    for row in rows:
        for source, length in zip(row["sources"], row["lengths"], strict=True):
            tokens[source] += length
    return np.array([tokens[source] for source in range(4)])


def ids_in(corpus, split):
    rows = load_from_disk(str(corpus))[split]
    return {f"{id_:016x}" for row in rows for id_ in row["document_ids"]}


def test_shares_are_reached_and_the_first_rows_have_them_too(tmp_path, tiny_target, capsys):
    write_texts(tmp_path / "data/a/1.jsonl", notes(range(100), words=150))
    write_texts(tmp_path / "data/b/1.jsonl", notes(range(100, 500), words=4))
    write_texts(tmp_path / "data/large/1.jsonl", notes(range(500, 900), words=40))
    write_texts(tmp_path / "data/small/1.jsonl", notes(range(900, 920)))
    settings = ["b.weight=2", "large.share=0.1", "small.share=0.2"]
    report, corpus = packed(tmp_path, tiny_target, *(f"data.sources.{s}" for s in settings))

    rows = load_from_disk(str(corpus))["train"].to_list()
    tokens = tokens_by_source(rows)
    shares = tokens / tokens.sum()
    sources = list(report["sources"].values())
    assert shares[2:] == pytest.approx([0.1, 0.2], abs=0.002)
    assert [source["share"] for source in sources] == pytest.approx(shares)
    assert [source["repeats"] for source in sources[:3]] == [1, 2, 1]
    for part in (10, 4):
        first = tokens_by_source(rows[: len(rows) // part])
        assert first / first.sum() == pytest.approx(shares, abs=0.04)

    # What was sampled out is counted, stored, and in neither split.
    dropped = {row["id"] for row in dropped_documents(corpus) if row["reason"] == "sampled_out"}
    kept = {row["id"] for row in kept_documents(corpus)}
    assert len(dropped) == sources[2]["dropped"]["sampled_out"] == 920 - len(kept) > 200
    assert kept == ids_in(corpus, "train") | ids_in(corpus, "validation")
    assert not ids_in(corpus, "train") & ids_in(corpus, "validation")
    assert "source small: to reach its share, it is repeated" in capsys.readouterr().err
    assert "20.00%" in lxml.html.parse(corpus / "report.html").getroot().text_content()


@pytest.mark.parametrize(
    ("shares", "cause"),
    [({"a": 0.6, "b": 0.5}, "add up to 1.1"), ({"a": 1}, "leaves nothing for b")],
)
def test_shares_that_do_not_add_up_are_refused(tmp_path, tiny_target, shares, cause):
    for name in "ab":
        write_texts(tmp_path / f"data/{name}/1.jsonl", [name])
    with pytest.raises(TcragError, match=cause):
        packed(tmp_path, tiny_target, *(f"data.sources.{n}.share={s}" for n, s in shares.items()))


def test_a_share_out_of_reach_is_refused_and_a_lower_one_reuses_the_work(
    tmp_path, tiny_target, capsys
):
    write_texts(tmp_path / "data/a/1.jsonl", notes(range(50)))
    write_texts(tmp_path / "data/b/1.jsonl", ["A short note.", "Another one."])
    with pytest.raises(TcragError, match=r"100 is the most\. Lower data\.sources\.b\.share"):
        packed(tmp_path, tiny_target, "data.sources.b.share=0.9")
    report, _ = packed(tmp_path, tiny_target, "data.sources.b.share=0.05")
    assert "resuming from the work files" in capsys.readouterr().err
    assert report["sources"]["b"]["share"] == pytest.approx(0.05, abs=0.002)


@pytest.mark.parametrize("has_template", [True, False])
def test_a_rewritten_question_is_a_chat_if_the_model_has_a_template(
    tmp_path, tiny_target, has_template
):
    model = shutil.copytree(tiny_target, tmp_path / "model")
    if not has_template:
        (model / "tokenizer_config.json").write_text("{}")
    write_texts(tmp_path / "data/labels/1.jsonl", notes(range(2)))
    rewrites = [
        {"text": "Question: Which dose?\nAnswer: Take 5 mg.", "form": "question"},
        {"text": "The dose is 5 mg.", "form": "paraphrase"},
        {"text": "问：剂量？\n答：五毫克。", "form": "question"},
    ]
    write_records(tmp_path / "run/rewrites/labels/rewrites.jsonl", rewrites)
    _, corpus = packed(tmp_path, model)

    batch = collate(list(load_from_disk(str(corpus))["train"]))
    seen = chat_tokenizer().decode(batch.input_ids[0].tolist())
    predicted = chat_tokenizer().decode(batch.labels[batch.sources == 1].tolist())
    assert " dose is 5 mg.<|endoftext|>" in predicted
    if has_template:
        assert "<|im_start|>user\nWhich dose?<|im_end|>\n<|im_start|>assistant\nTake" in seen
        assert "Take 5 mg.<|im_end|>" in predicted and "五毫克。<|im_end|>" in predicted
        assert "Which" not in predicted
    else:
        assert "Which dose?\nAnswer: Take 5 mg.<|endoftext|>" in predicted


def test_a_rewrite_is_trained_on_only_if_its_original_may_be(tmp_path, tiny_target, capsys):
    texts = notes(range(20))
    write_texts(tmp_path / "data/labels/1.jsonl", texts)
    fraction = "data.validation_fraction=0.2"
    _, corpus = packed(tmp_path, tiny_target, fraction)
    originals = {row["id"]: row["text"] for row in kept_documents(corpus)}
    named = [*originals, "0123456789abcdef", None]
    rewrites = [
        {"text": text, "of": of, "source": "labels", "form": "paraphrase", "model": "m"}
        for of, text in zip(named, notes(range(100, 122)), strict=True)
    ]
    write_records(tmp_path / "run/rewrites/labels/rewrites.jsonl", rewrites)
    write_texts(tmp_path / "run/rewrites/labels.dropped.jsonl", ["A wrong dose."])
    write_texts(tmp_path / "run/rewrites/other/rewrites.jsonl", ["Its source has gone."])
    tested = min(ids_in(corpus, "train"))
    exam = write_records(tmp_path / "exam.jsonl", [{"question": originals[tested], "answer": "a"}])

    settings = [fraction, f"data.exclude={exam}", "data.sources.labels_rewrites.share=0.6"]
    report, corpus = packed(tmp_path, tiny_target, *settings)
    held_out = ids_in(corpus, "validation")
    expected = dict.fromkeys(held_out, "original_held_out")
    expected |= {tested: "original_dropped", "0123456789abcdef": "original_missing"}
    dropped = [row for row in dropped_documents(corpus) if row["source"] == "labels_rewrites"]
    assert {row["detail"]: row["reason"] for row in dropped} == expected and len(held_out) > 1
    kept = {row["text"] for row in kept_documents(corpus) if row["source"] == "labels_rewrites"}
    assert kept == {rewrite["text"] for rewrite in rewrites if rewrite["of"] not in expected}

    source = report["sources"]["labels_rewrites"]
    assert source["model_written"] and source["validation_tokens"] == 0
    assert source["share"] == pytest.approx(0.6, abs=0.02)
    said = capsys.readouterr().err
    assert "are the source labels_rewrites" in said and "1 rewrite(s) have no `of`" in said
    assert "other is left out" in said


def test_a_source_may_say_whether_it_is_about_patients(tmp_path, tiny_target):
    sentence = "Mrs Eleanor Whitcombe was seen today."
    for start, name in enumerate(["notes", "essays", "cases"]):
        texts = [f"{sentence} {note}" for note in notes(range(10 * start, 10 * start + 4))]
        write_texts(tmp_path / f"data/{name}/1.jsonl", texts)
    settings = ["essays.about_patients=false", "cases.kind=textbook", "cases.about_patients=true"]
    report, _ = packed(tmp_path, tiny_target, *(f"data.sources.{each}" for each in settings))

    masked = {name: sum(source["masked"].values()) for name, source in report["sources"].items()}
    assert masked == {"notes": 4, "essays": 0, "cases": 4}
