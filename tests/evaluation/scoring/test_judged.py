import asyncio

import pytest

from evaluation.datasets.questions import Question
from evaluation.scoring.judged import Marker
from evaluation.scoring.scores import score
from tcrag import AgentSettings, Verifier
from tests.support.judges import Credulous


def marks(verifier, text, gold, answer):
    question = Question("1", text, "", (gold,))
    return asyncio.run(Marker(verifier).marks(question, answer, score(question, answer)))


@pytest.mark.parametrize(
    ("gold", "answer", "judged"),
    [("500 mg", "0.5 g", 1), ("500 mg", "500 micrograms", 0), ("yes", "no", 0)],
)
def test_a_judge_that_accepts_everything_passes_no_other_figure_or_verdict(gold, answer, judged):
    assert marks(Verifier(entailment=Credulous()), "Dose?", gold, answer) == {"judged": judged}


def test_with_no_judge_the_metric_is_left_out_with_a_warning(capsys):
    verifier = Verifier(settings=AgentSettings(entailment_model=None))
    assert marks(verifier, "What treats gout?", "colchicine", "rest") == {}
    assert "no judged metric" in capsys.readouterr().err


@pytest.mark.heavy
@pytest.mark.parametrize(("answer", "judged"), [("High blood pressure", 1), ("Gout", 0)])
def test_the_entailment_model_accepts_other_words_for_the_gold_answer(answer, judged):
    found = marks(Verifier(), "What does ramipril treat?", "hypertension", answer)
    assert found == {"judged": judged}
