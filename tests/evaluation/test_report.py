import pytest
from scipy.stats import binomtest

from evaluation.methods import COSTS
from evaluation.reporting.report import summarise
from evaluation.store import StoredAnswer


def right_answer(method, number):
    return StoredAnswer(
        method=method,
        key=str(number),
        id=str(number),
        type="factoid",
        form="phrase",
        question=f"Question {number}?",
        gold=["yes"],
        answer="yes",
        metrics={"em": 1, "f1": 1, "contains": 1, "unreadable": 0},
        cost=dict.fromkeys(COSTS, 0),
    )


def test_six_equal_answers_do_not_look_certain():
    rows = {method: [right_answer(method, n) for n in range(6)] for method in ("base", "sr-rag")}
    report = summarise(rows)
    expected = binomtest(6, 6).proportion_ci(method="wilson")
    assert report["methods"]["base"]["intervals"]["em"] == pytest.approx(expected)
    # Agresti and Min count 8 items, with a variance of 1/8, so the half width is 1.96 / 8.
    assert report["differences"][0]["intervals"]["em"] == pytest.approx((-0.245, 0.245), abs=1e-4)
