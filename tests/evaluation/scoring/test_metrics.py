import pytest

from evaluation.scoring.metrics import contains


@pytest.mark.parametrize(
    ("answer", "gold", "right"),
    [
        ("It binds IL-6, mostly.", "IL6", True),
        ("Animorphs.", "The Animorphs", True),
        ("3677 seats", "3,677", True),
        ("应选用二甲双胍。", "二甲双胍", True),
        ("ＨｂＡ１ｃ", "hba1c", True),
        ("It is not known.", "no", False),
        ("Give 2.5 mg.", "5 mg", False),
        ("Vitamin D", "vitamin A", False),
        ("5", "-5", False),
        ("CD4-", "CD4+", False),
        (">5 mg", "<5 mg", False),
        ("Anything", "", False),
    ],
)
def test_a_gold_answer_counts_as_whole_tokens(answer, gold, right):
    assert contains(answer, ["other", gold]) is right
