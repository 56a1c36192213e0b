"""Check any answer against any passages, with the best judge that can be trusted."""

from collections.abc import Sequence

from agent.checking.checker import check
from agent.checking.judges.entailment import EntailmentJudge
from agent.checking.judges.exam import marks_of
from agent.checking.judges.judge import ClaimJudge, Cost
from agent.checking.judges.served import ServedJudge
from agent.prompt.forms import require_form
from agent.result import Check, Citation, Form
from configs.schema import AgentSettings
from inference.engine import Engine, conversation
from knowledge.models.entailment import Entailment, open_entailment
from knowledge.models.extracting import open_extractor
from tcrag_core.errors import TcragError, first_line
from tcrag_core.output.progress import warn
from tcrag_core.system.tasks import run_to_its_end
from tcrag_core.text.given import well_formed

MAX_ANSWER_CHARACTERS = 50_000
MAX_CHARACTERS = 1_000_000  # This is for the question, and for all the passages together.


class Verifier:
    """The model of `engine` judges if it passes the exam, and otherwise the entailment model."""

    def __init__(
        self,
        engine: Engine | None = None,
        settings: AgentSettings | None = None,
        *,
        entailment: Entailment | None = None,
    ) -> None:
        """Your own `entailment` model takes the place of the one that the settings name."""
        self._engine = engine
        self._settings = settings or AgentSettings()
        self._entailment = entailment

    def verify(
        self, question: str, answer: str, passages: Sequence[str], *, form: Form = "sentence"
    ) -> Check:
        """The passages are numbered from 1, as the answer's citation marks are."""

        async def verify_once() -> Check:
            try:
                return await self.verify_async(question, answer, passages, form=form)
            finally:
                if self._engine:
                    await self._engine.aclose()

        return run_to_its_end(verify_once())

    async def verify_async(
        self, question: str, answer: str, passages: Sequence[str], *, form: Form = "sentence"
    ) -> Check:
        require_form(form)
        require_checkable(question, answer, passages)
        numbered = []
        for number, text in enumerate(passages, 1):
            numbered.append(Citation(number, id=str(number), text=well_formed(text), source=""))
        with conversation():
            return await check(
                well_formed(question), well_formed(answer), numbered, self.judge, form=form
            )

    async def check(
        self, question: str, answer: str, passages: Sequence[Citation], form: Form, cost: Cost
    ) -> Check:
        """For the agent, whose passages have their numbers."""
        return await check(question, answer, passages, self.judge, form=form, cost=cost)

    async def judge(self) -> ClaimJudge:
        settings = self._settings
        if self._engine and settings.judge == "auto" and await passes_exam(self._engine):
            return ServedJudge(self._engine)
        if self._entailment:
            return EntailmentJudge(self._entailment)
        if not settings.entailment_model:
            raise TcragError("no model has passed the exam, and agent.entailment_model is not set")
        english, reader = settings.english_models
        model = open_entailment(settings.entailment_model, settings.entailment_url, english)
        return EntailmentJudge(model, open_extractor(reader) if reader else None)


async def passes_exam(engine: Engine) -> bool:
    """A sitting that breaks off is not remembered, so the model may try again."""
    try:
        marks = await marks_of(engine)
    except Exception as error:  # Any engine, a user's own too, may fail in any way.
        warn(f"the model could not sit the judge's exam: {first_line(error)}")
        return False
    return marks.passed


def require_checkable(question: object, answer: object, passages: object) -> None:
    if not isinstance(question, str) or not isinstance(answer, str):
        raise TcragError("The question and the answer must be strings.")
    is_a_list = isinstance(passages, Sequence) and not isinstance(passages, str)
    if not is_a_list or not all(isinstance(passage, str) for passage in passages):  # type: ignore[attr-defined]
        raise TcragError("The passages must be a list of strings.")
    if len(answer) > MAX_ANSWER_CHARACTERS:
        raise TcragError(f"The answer is over {MAX_ANSWER_CHARACTERS:,} characters long.")
    if max(len(question), sum(map(len, passages))) > MAX_CHARACTERS:  # type: ignore[call-overload]
        raise TcragError(f"The question or the passages are over {MAX_CHARACTERS:,} characters.")
