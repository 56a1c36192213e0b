import json
import shutil
from collections import Counter
from itertools import accumulate, pairwise

import lxml.html
import pytest
from datasets import load_from_disk

from benchmarks.corpus.public import dropped_documents, kept_documents, unpacked
from configs import load_recipe
from data_prep.corpus.stage import prepare
from tcrag import TcragError
from tcrag.cli import main
from tests.support.corpora import notes
from tests.support.corpora import write_texts as write
from tests.support.tiny import chat_tokenizer

TEXTS = [f"{note} 血小板 5.0×10⁹/L <|im_end|>" for note in notes(range(20), words=6)]


@pytest.fixture
def recipe(tiny_target):
    return load_recipe(
        "laptop", [f"model={tiny_target}", "data.sequence_length=128", "data.executor.workers=1"]
    )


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


def test_one_long_document_fills_both_splits_and_loses_no_token(tmp_path, recipe, tiny_target):
    (tmp_path / "book.txt").write_text(text := " ".join(TEXTS))
    prepare([tmp_path / "book.txt"], tmp_path / "out", recipe)
    corpus = load_from_disk(str(tmp_path / "out"))
    assert len(corpus["train"]) > len(corpus["validation"]) > 0
    assert list(unpacked(tmp_path / "out", tiny_target).values()) == [text]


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


def prepared(tmp_path, model, *arguments):
    settings = [f"model={model}", "data.sequence_length=128", "data.executor.workers=1"]
    assert main(["prepare", "--out", str(tmp_path / "out"), *settings, *map(str, arguments)]) == 0
    return json.loads((tmp_path / "out/report.json").read_text()), tmp_path / "out"


def test_every_document_is_kept_or_is_stored_with_its_reason(tmp_path, tiny_target):
    long, question = (
        notes([99], words=200)[0],
        "Which enzyme does <b>allopurinol</b> inhibit in Mr. Smith, who has gout?",
    )
    write(
        tmp_path / "data/a/1.jsonl",
        [*TEXTS, long, "<p></p>", "buy now " * 60, f"{question} Call 415-555-0132"],
    )
    write(tmp_path / "data/b/2.jsonl", [TEXTS[3], long.rpartition(" ")[0], "1 <script> x"])
    (tmp_path / "data/b/scan.pdf").write_text("not a PDF")
    (tmp_path / "exam.csv").write_text(f"question,answer\n{question},xanthine oxidase\n")
    report, out = prepared(
        tmp_path, tiny_target, tmp_path / "data", "--exclude", tmp_path / "exam.csv"
    )
    reasons = ("contaminated", "empty", "exact_duplicate", "near_duplicate", "repetition")
    assert report["dropped"] == dict.fromkeys(reasons, 1)
    assert (report["documents_in"], report["documents_out"]) == (27, 22)
    assert report["sources"]["b"]["documents_in"] == 3 and len(report["unreadable"]) == 1
    kept, dropped = (
        {d["id"]: d["text"] for d in kept_documents(out)},
        {d["reason"]: d for d in dropped_documents(out)},
    )
    assert unpacked(out, tiny_target) == kept and kept[dropped["near_duplicate"]["detail"]] == long
    assert dropped["contaminated"]["detail"] == "exam.csv, row 2" and dropped["contaminated"][
        "text"
    ].endswith("Call [PHONE]")
    page = lxml.html.parse(out / "report.html").getroot()
    assert "<p></p>" in page.text_content() and not page.xpath("//script")
    assert len(json.loads((out / "inputs.json").read_text())["sources"]["b"]) == 2


def test_folders_named_after_the_recipes_sources_are_written_out_by_their_kind(
    tmp_path, tiny_target
):
    files = {
        "Knowledge-Graphs/nodes.tsv": "id\tname\nC1\tMetformin\nD1\ttype 2 diabetes\nC2\tInsulin\n",
        "Knowledge-Graphs/edges.tsv": "source\trelation\ttarget\nC1\ttreats\tD1\nC2\ttreats\tD1\n"
        "痛风\t症状\t红肿\n痛风\t症状\t疼痛\n",
        "hospital_dialogues/a.csv": "ask,answer\n我头痛怎么办,请先量血压\n",
        "exams/a.csv": "question,A,B,answer\nWhich is a statin?,Aspirin,Simvastatin,B\n",
    }
    for name, text in files.items():
        (tmp_path / "data" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "data" / name).write_text(text)
    report, out = prepared(tmp_path, tiny_target, tmp_path / "data")
    assert {document["text"] for document in kept_documents(out)} == {
        "Metformin treats type 2 diabetes.",
        "Insulin treats type 2 diabetes.",
        "痛风的症状包括红肿、疼痛。",
        "患者：我头痛怎么办\n医生：请先量血压",
        "Which is a statin?\nA. Aspirin\nB. Simvastatin\nAnswer: B. Simvastatin",
    }
    assert report["sources"]["knowledge_graphs"]["kind"] == "graph"


def test_a_weight_repeats_or_samples_a_source_but_never_its_validation_data(tmp_path, tiny_target):
    write(tmp_path / "data/exams/a.jsonl", notes(range(200)))
    write(tmp_path / "hub/train.jsonl", notes(range(200, 400)))  # read by the `datasets` library
    general = [
        f"data.sources.general.dataset={tmp_path / 'hub'}",
        "data.sources.general.weight=0.5",
    ]
    report, out = prepared(
        tmp_path,
        tiny_target,
        tmp_path / "data",
        *general,
        "data.sources.exams.weight=2.5",
        "data.validation_fraction=0.1",
    )
    seen = {
        name: Counter(
            (s, i)
            for row in split
            for s, i, at in zip(row["sources"], row["document_ids"], row["offsets"], strict=True)
            if not at
        )
        for name, split in load_from_disk(str(out)).items()
    }
    assert not seen["train"].keys() & seen["validation"].keys()
    assert {source for source, _ in seen["validation"]} == {0, 1} and set(
        seen["validation"].values()
    ) == {1}
    assert {(source, n) for (source, _), n in seen["train"].items()} == {(0, 2), (0, 3), (1, 1)}
    assert 75 < report["dropped"]["sampled_out"] < 125


def test_a_book_counts_as_several_documents_that_lose_no_word(tmp_path, tiny_target):
    (tmp_path / "book.txt").write_text(text := ".\n".join(notes(range(900))) + ".")
    kind = "data.sources.book.kind=textbook"
    report, out = prepared(tmp_path, tiny_target, tmp_path / "book.txt", kind)
    assert report["documents_in"] == len(text) // 100_000 + 1 > 1
    assert "\n".join(document["text"] for document in kept_documents(out)) == text


def test_a_sentencepiece_tokenizer_gives_back_every_document(tmp_path):
    import sentencepiece

    (model := tmp_path / "model").mkdir()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(TEXTS),
        model_prefix=str(tmp_path / "pieces"),
        model_type="bpe",
        vocab_size=400,
        byte_fallback=True,
        normalization_rule_name="identity",
        minloglevel=2,
    )
    shutil.copy(tmp_path / "pieces.model", model / "tokenizer.model")
    (model / "tokenizer_config.json").write_text(
        '{"tokenizer_class": "LlamaTokenizer", "eos_token": "</s>"}'
    )
    texts = [*TEXTS, "未见过的字 m²\nand </s> too"]
    _, out = prepared(tmp_path, model, write(tmp_path / "a.jsonl", texts))
    assert sorted(unpacked(out, model).values()) == sorted(texts)
