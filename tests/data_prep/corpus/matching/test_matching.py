import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from data_prep.corpus.matching import minhash
from data_prep.corpus.matching.contamination import Questions
from data_prep.corpus.matching.units import Units
from tcrag import TcragError

VIGNETTE = (
    "A 54-year-old man comes to the clinic with a painful, swollen first toe that began last night "
    "after a large dinner. He takes hydrochlorothiazide. Which drug should be given first?"
)
BENCHMARK = [
    {"question": VIGNETTE, "options": {"A": "Colchicine", "B": "Allopurinol"}, "answer": "A"},
    {
        "question": "脊髓震荡是指",
        "option": {"A": "脊髓受压", "B": "脊髓挫伤", "C": "暂时性功能抑制"},
        "answer": "C",
    },
    {"question": "下列说法正确的是", "option": {"A": "甘草补气", "B": "黄连温中"}, "answer": "A"},
    {"question": "心尖", "option": {"A": "朝向右前下方", "B": "朝向左前下方"}, "answer": "B"},
    {"question": "What is glaucoma?", "answer": "An eye disease"},
]


@given(st.lists(st.text("ab1 ,。汉字\n", max_size=12), min_size=1, max_size=5))
def test_a_texts_units_and_signature_do_not_depend_on_its_neighbours(texts):
    together = Units(texts)
    for n, text in enumerate(texts):
        alone = Units([text])
        assert together.hashes[together.of(n)].tolist() == alone.hashes[alone.of(0)].tolist()
        assert (minhash.signatures(together)[n] == minhash.signatures(alone)[0]).all()


def test_units_are_words_and_han_characters_in_any_case_or_width():
    units = Units(["HbA1c 高于7%", "ｈｂａ１ｃ，高 于 ７", "HbA c1高于7"])
    first, second, third = (units.hashes[units.of(n)].tolist() for n in range(3))
    assert first == second != third and len(first) == 4


def words(seed, count=300):
    return random.Random(seed).choices([f"w{n}" for n in range(5000)], k=count)


def test_signatures_estimate_the_jaccard_similarity():
    errors = []
    for seed in range(30):  # 198 shingles are shared, and each text has 102 others
        signed = minhash.signatures(
            Units([" ".join(words(seed, 200) + words(f"{seed}{c}", 100)) for c in "ab"])
        )
        errors.append((signed[0] == signed[1]).mean() - 198 / 402)
    assert abs(np.mean(errors)) < 0.025 and np.std(errors) < 0.07


def test_a_family_holds_the_documents_that_are_similar_directly_or_through_others():
    stream = words(0, 1200)
    chain = [stream[start : start + 400] for start in range(0, 800, 50)]
    random.Random(0).shuffle(chain)
    texts = [words(1), *chain, words(2), words(3), words(3)[:290]]
    signed = minhash.signatures(Units([" ".join(text) for text in texts]))
    members, sizes = minhash.families(signed, order=np.arange(20)[::-1])
    assert sizes.tolist() == [2, 16]
    assert members.tolist() == [19, 18, *range(16, 0, -1)]


@pytest.fixture(scope="module")
def questions(tmp_path_factory):
    path = tmp_path_factory.mktemp("benchmark") / "exam.json"
    path.write_text(json.dumps(BENCHMARK))
    return Questions([path])


@pytest.mark.parametrize(
    ("text", "record"),
    [
        (f"Some notes. {VIGNETTE.upper()} More notes.", 1),
        (VIGNETTE.replace("54", "55") + "\nA. Allopurinol\nB. Colchicine", 1),
        (VIGNETTE[:90], None),
        ("What is glaucoma?\nIt is an eye disease.", 5),
        ((" and then something else" * 9).join(VIGNETTE.split(" a")), None),
        ("1. 脊髓震荡是指（ ）\nA、暂时性功能抑制 B、脊髓受压 C、脊髓挫伤", 2),
        ("复习题：\n脊髓震荡是指\n其余略。", 2),
        ("脊髓震荡是指损伤后的暂时性表现。", None),
        ("下列说法正确的是\nA. 黄连温中\nB. 甘草补气", 3),
        ("下列说法正确的是\nA. 人参大补\nB. 大黄止泻", None),
        ("心尖\nA. 朝向左前下方\nB. 朝向右前下方", 4),
        ("心尖搏动位于第五肋间，朝向左前下方。", None),
    ],
)
def test_a_question_is_found_without_its_answer_and_in_any_order_of_options(
    questions, text, record
):
    expected = {1: f"exam.json, record {record}"} if record else {}
    assert questions.found_in(Units(["Before.", text, "之后"])) == expected


def test_a_file_without_questions_cannot_be_excluded(tmp_path):
    (tmp_path / "key.csv").write_text("id,label\n1,yes\n")
    with pytest.raises(TcragError, match=r"key.csv: no record has a `question`"):
        Questions([tmp_path / "key.csv"])
