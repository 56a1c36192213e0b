import json
import sqlite3

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import BertWordPieceTokenizer
from transformers import BertConfig, BertModel

from data_prep.readers.document import Unreadable
from knowledge.entities.corpora import read_labelled
from knowledge.entities.linker import Linker, write_names
from knowledge.entities.tagger import Tagger
from knowledge.entities.training import scores, split_texts, train_ner
from knowledge.entities.w2ner import decode_grid, encode_grid
from tcrag import KnowledgeSettings

NAMES = ["diabetes", "diabetes insipidus", "SET", "糖尿病", "心", "acute kidney injury stage one"]


def linked(query, recogniser=None):
    write_names(
        database := sqlite3.connect(":memory:"), [(name, n) for n, name in enumerate(NAMES)]
    )
    return [NAMES[m.entities[0]] for m in Linker(database, recogniser).link(query)]


def test_the_longest_name_wins_and_weak_names_yield():
    assert linked("a set of Diabetes  insipidus cases") == ["diabetes insipidus"]
    assert linked("SET in diabetes") == ["SET", "diabetes"]
    assert linked("我担心糖尿病") == ["糖尿病"]
    assert linked("心") == ["心"]


def test_part_of_a_name_links_unless_the_query_asks_for_another_kind():
    assert linked("kidney injury stage") == ["acute kidney injury stage one"]
    assert linked("chronic kidney injury stage") == []


def test_a_recognisers_mention_links_to_the_name_that_holds_it():
    query = "elderly man developed kidney injury following surgery yesterday"
    assert linked(query) == []
    assert linked(query, lambda text: [(22, 35)]) == ["acute kidney injury stage one"]


@given(st.dictionaries(st.tuples(st.integers(0, 7), st.integers(0, 4)), st.integers(0, 2)))
def test_nested_and_overlapping_entities_survive_the_grid(spans):
    entities = [(first, first + length, kind) for (first, length), kind in spans.items()]
    assert sorted(decode_grid(encode_grid(entities, 12))) == sorted(entities)


def test_f1_is_micro_averaged():
    found = scores([{1, 2}, {3}], [{1}, {3, 4, 5}])
    assert (found["precision"], found["recall"], found["f1"]) == (2 / 3, 2 / 4, 4 / 7)


def test_pubtator_offsets_run_over_title_and_abstract_and_outrank_the_quote(space):
    text = "1|t|On gout.\n1|a|Flu hurts.\n1\t3\t7\tgout\tA\tD1\n1\t9\t12\tinfluenza\tB\tD2\n\n"
    train = space.write("train.txt", text + text)
    space.write("test.txt", "2|t|Pox.\n2|a|Itch.\n")
    assert {"On gout. Flu hurts."[a:b] for a, b, _ in read_labelled(train)[0].labels} == {
        "gout",
        "Flu",
    }
    assert [len(split) for split in split_texts([space.files])] == [1, 1]
    with pytest.raises(Unreadable, match="outside"):
        read_labelled(space.write("bad.txt", "1|t|Hi\n1\t0\t99\tx\tA\tD1\n"))


@pytest.mark.heavy
def test_w2ner_learns_nested_mentions_that_no_dictionary_has_and_feeds_the_linker(space, tmp_path):
    def sentence(lead, side, organ):
        text, at = f"{lead}{side}{organ}炎很久了", len(lead)
        marks = [(at, at + 2, "dis"), (at + 1, at + 1, "bod")]  # CMeEE's end is inclusive
        entities = [
            {"start_idx": a, "end_idx": b, "type": t, "entity": text[a : b + 1]}
            for a, b, t in marks
        ]
        return {"text": text, "entities": entities}

    leads, organs = ["他得", "我患有", "病人说他有", "查出"], "肺肝肾胃肠心脑耳"
    pairs = [(side, organ) for side in "左右上下" for organ in organs]
    for name, part in {"train": pairs[1::3] + pairs[2::3], "test": pairs[::3]}.items():
        space.write(
            f"{name}.json", json.dumps([sentence(lead, *p) for lead in leads for p in part])
        )
    vocabulary = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        *dict.fromkeys("".join(leads) + organs + "左右上下炎很久了"),
    ]
    torch.manual_seed(0)
    sizes = {
        "hidden_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 32,
    }
    BertModel(BertConfig(vocab_size=len(vocabulary), **sizes)).save_pretrained(tmp_path / "bert")
    BertWordPieceTokenizer({c: n for n, c in enumerate(vocabulary)}).save(
        str(tmp_path / "bert/tokenizer.json")
    )

    results = train_ner([space.files], tmp_path / "ner", str(tmp_path / "bert"), epochs=15)
    assert results["w2ner_typed"]["f1"] > 0.95 > results["dictionary"]["f1"]
    assert Tagger.load(tmp_path / "ner").tag("他得左肺炎很久了") == {(2, 5, "dis"), (3, 4, "bod")}

    triples = space.write("graph/t.csv", "head,relation,tail\n重症细菌性左肺炎,症状,咳嗽\n")
    space.index("graph", paths=[triples])
    with_ner = KnowledgeSettings(ner_model=str(tmp_path / "ner"))
    assert space.texts("查出左肺炎很久了", "graph") == []
    assert space.texts("查出左肺炎很久了", "graph", settings=with_ner) == [
        "重症细菌性左肺炎 症状 咳嗽"
    ]
