import pytest

from benchmarks.calibration import trial_results
from evaluation.calibration.risk_control import choose_threshold, lowest_risk, select


def test_a_question_counts_by_its_first_conclusion_below_the_threshold():
    questions = [[(0.5, False), (0.2, True)], [(0.9, True)], []]
    assert [(s.converged, s.wrong) for s in (select(questions, x) for x in (0.2, 0.3, 0.6))] == [
        (0, 0),
        (1, 0),
        (1, 1),
    ]


def test_seven_right_answers_are_the_fewest_that_show_a_risk_of_three_tenths():
    # 0.7 ** 6 = 0.118 and 0.7 ** 7 = 0.082, against a chance of 0.1 to be misled.
    right = [[(n / 10, True)] for n in range(1, 8)]
    assert choose_threshold(right[:6], 0.3) is None
    assert choose_threshold(right, 0.3).converged == 7
    assert lowest_risk(right) == 0.29  # 0.71 ** 7 = 0.091 and 0.72 ** 7 = 0.1003


def test_no_threshold_helps_a_model_that_is_always_wrong():
    wrong = [[(n / 100, False)] for n in range(1, 100)]
    assert choose_threshold(wrong, 0.5) is None
    assert lowest_risk(wrong) is None


@pytest.mark.parametrize("world", ["a weak monitor", "a useless monitor, just over the risk"])
def test_the_risk_holds_as_often_as_promised(world):
    held, coverage, best = trial_results(world, questions=300, risk=0.3, trials=200)
    assert held >= 0.88
    assert coverage >= best / 2
