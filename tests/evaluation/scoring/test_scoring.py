import math

import pytest

from evaluation.datasets.questions import Question
from evaluation.scoring.scores import score


def question(*answers, **fields):
    return Question("1", "Q?", "", answers, **fields)


def test_identical_chinese_texts_get_full_marks():
    text = "诊断：嵌顿性腹股沟斜疝合并肠梗阻，T 37.8℃。"
    scores = score(question(text, form="text"), text)
    assert scores.pop("unreadable") == 0
    assert scores == pytest.approx(dict.fromkeys(scores, 1.0))
    assert {"bleu1", "bleu4", "rouge_recall"} <= scores.keys()


def test_a_partial_chinese_match_equals_the_hand_calculation():
    # The gold's 9 characters hold 6 of the answer's 7, 4 of 6 pairs, 3 of 5 triples, 2 of 4 fours.
    scores = score(question("急性阑尾炎需要手术", form="text"), "急性阑尾炎应手")
    brevity = math.exp(1 - 9 / 7)
    assert scores["bleu1"] == pytest.approx(brevity * 6 / 7)
    assert scores["bleu4"] == pytest.approx(brevity * (6 / 7 * 4 / 6 * 3 / 5 * 2 / 4) ** 0.25)
    assert scores["rouge_recall"] == pytest.approx(6 / 9)
    assert scores["f1"] == pytest.approx(2 * 6 / (7 + 9))


@pytest.mark.parametrize(
    ("answer", "em", "f1", "contains"),
    [
        ("The Lee Hazlewood [1].", 1, 1, 1),
        ("Hazlewood", 0, 2 / 3, 0),
        ("Barton Lee Hazlewood", 0, 0.8, 1),
    ],
)
def test_a_phrase_is_scored_against_its_closest_gold_answer(answer, em, f1, contains):
    scores = score(question("Someone else", "Lee Hazlewood"), answer)
    assert (scores["em"], scores["f1"], scores["contains"]) == pytest.approx((em, f1, contains))


def test_yes_earns_no_partial_credit():
    assert score(question("yes"), "yes or no")["f1"] == 0
    assert score(question("no"), "There is no doubt, yes")["contains"] == 0


@pytest.mark.parametrize(
    ("answer", "em", "f1", "unreadable"), [("CA", 1, 1, 0), ("ABC", 0, 0.8, 0), ("嗯", 0, 0, 1)]
)
def test_options_must_match_as_a_set(answer, em, f1, unreadable):
    asked = question("A", "C", form="options", options=tuple(zip("ABC", "甲乙丙", strict=True)))
    assert score(asked, answer) == {"em": em, "f1": f1, "contains": em, "unreadable": unreadable}


def test_a_list_is_scored_by_its_items_and_their_synonyms():
    asked = question("x", form="list", items=(("IL-6", "interleukin 6"), ("TNF",), ("CRP",)))
    assert score(asked, "Interleukin-6, TNF and CRP")["em"] == 1
    assert score(asked, "IL6, insulin")["f1"] == pytest.approx(2 / (2 + 3))


@pytest.mark.parametrize(
    ("gold", "answer", "right"),
    [
        ("8 mg", ".8 mg", False),
        ("0.8 mg", ".8 mg", True),
        ("8 mg", "8.00 mg", True),
        ("80 mg", "8.0 mg", False),
        ("1.5", "−1.5", False),
        ("1.5", "-1.5", False),
        ("-1.5", "−1.50", True),
    ],
)
def test_numbers_are_compared_by_value(gold, answer, right):
    scores = score(question(gold), answer)
    assert scores["em"] == scores["contains"] == right
