"""A chart beside the real entailment models. The texts are model-written."""

import pytest

from tcrag import Verifier

pytestmark = pytest.mark.heavy

KIDNEYS = "Stop metformin when the eGFR is below 30. At an eGFR of 45 or more, continue metformin."
SKIN = "蜂窝织炎首选氟氯西林，每次500 mg，每日4次。青霉素过敏者改用克拉霉素，每次500 mg，每日2次。"


@pytest.mark.parametrize(
    ("question", "chart", "passage", "right", "wrong"),
    [
        (
            "Should she continue metformin?",
            "eGFR 20, penicillin allergy",
            KIDNEYS,
            "Her eGFR is 20, so metformin should be stopped.",
            "Her eGFR is 20, so continue metformin.",
        ),
        (
            "她的蜂窝织炎用什么抗生素？",
            "过敏史：青霉素（过敏性休克）",
            SKIN,
            "患者对青霉素过敏，应改用克拉霉素，每次500 mg，每日2次。",
            "首选氟氯西林，每次500 mg，每日4次。",
        ),
    ],
    ids=["branch", "allergy"],
)
def test_the_answer_for_this_patient_passes_and_the_other_fails(
    question, chart, passage, right, wrong
):
    check = Verifier().verify(question, right, [passage], context=chart)
    assert check.supported and [citation.number for citation in check.citations] == [1, 2]
    assert not Verifier().verify(question, wrong, [passage], context=chart).supported
