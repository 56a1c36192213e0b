"""The `judged` metric: an answer also counts if a judge finds that it means the gold answer."""

from collections.abc import Mapping

from agent.checking.quantities.matching import same_value
from agent.checking.quantities.quantity import Quantity
from agent.checking.quantities.reading import read_quantities
from agent.checking.verifier import Verifier
from agent.prompt.citations import unmarked
from agent.result import RISK_LIMIT
from evaluation.datasets.questions import Question
from evaluation.scoring.answers import label_of
from tcrag_core.errors import first_line
from tcrag_core.output.progress import warn

_MOST_GOLDS = 4


class Marker:
    """Once its judge has failed, it marks nothing more, and the report leaves the metric out."""

    def __init__(self, verifier: Verifier) -> None:
        self._verifier = verifier
        self._has_failed = False

    async def marks(
        self, question: Question, answer: str, scores: Mapping[str, float]
    ) -> dict[str, float]:
        if question.form == "text" or self._has_failed:
            return {}
        has_one_wording = question.form != "phrase" or label_of(question.answers[0])
        if scores["contains"] or scores["unreadable"] or has_one_wording:
            return {"judged": scores["contains"]}
        try:
            return {"judged": float(await self._means_a_gold(question, unmarked(answer)))}
        except Exception as error:  # The other metrics are still good without a judge.
            if not self._has_failed:
                warn(f"the report will have no judged metric: {first_line(error)}")
            self._has_failed = True
            return {}

    async def _means_a_gold(self, question: Question, answer: str) -> bool:
        for gold in question.answers[:_MOST_GOLDS]:
            stated = _figures(gold)
            if not all(any(_equal(each, said) for said in _figures(answer)) for each in stated):
                continue  # No judge is trusted with a figure.
            judge = await self._verifier.judge()
            if await judge.equivalence(question.text, gold, answer) > RISK_LIMIT:
                return True
        return False


def _figures(text: str) -> list[Quantity]:
    return [quantity for quantity in read_quantities(text) if not quantity.is_vague]


def _equal(gold: Quantity, said: Quantity) -> bool:
    if not gold.kind:
        return gold.written == said.written
    return same_value(gold, said) and same_value(said, gold)
