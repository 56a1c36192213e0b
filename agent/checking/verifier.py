"""Check any answer against any passages, with the best judge that can be trusted."""

from collections.abc import Collection, Sequence
from typing import TypeGuard, get_args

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
from tcrag_core.text.language import Language

MAX_ANSWER_CHARACTERS = 50_000
MAX_CHARACTERS = 1_000_000  # This is for the question, for all the passages, and for the context.


class Verifier:
    """Checks any answer against any passages, claim by claim. It needs no agent.

    See docs/checking.md.
    """

    def __init__(
        self,
        engine: Engine | None = None,
        settings: AgentSettings | None = None,
        *,
        entailment: Entailment | None = None,
    ) -> None:
        """Choose the judge. No model is loaded until a check needs it.

        Args:
            engine: A language model. It judges the claims if it passes the judge's exam. Otherwise,
                or with no engine, the entailment model judges.
            settings: Their `judge` and their entailment models apply.
            entailment: Your own entailment model, in place of the one that the settings name.
        """
        self._engine = engine
        self._settings = settings or AgentSettings()
        self._entailment = entailment

    def verify(
        self,
        question: str,
        answer: str,
        passages: Sequence[str],
        *,
        form: Form = "sentence",
        context: str | Sequence[str] = (),
        language: Language | None = None,
    ) -> Check:
        """Check an answer, and wait for the outcome.

        Args:
            question: What was asked.
            answer: The answer to check, in English or Chinese.
            passages: The sources. They are numbered from 1, as the answer's citation marks are.
            form: The kind of answer, as in `Agent.ask`.
            context: Facts about the patient. They are numbered after the passages.
            language: The language of the reasons and notices. By default it is the question's.

        Returns:
            A verdict on each claim. If the judge is missing or fails, the claims that needed it are
            `unchecked`, and a notice says why.

        Raises:
            TcragError: An argument has the wrong type, or is too long. The answer may have 50,000
                characters. The question, the passages and the context may each have a million.
        """

        async def verify_once() -> Check:
            try:
                return await self.verify_async(
                    question, answer, passages, form=form, context=context, language=language
                )
            finally:
                if self._engine:
                    await self._engine.aclose()

        return run_to_its_end(verify_once())

    async def verify_async(
        self,
        question: str,
        answer: str,
        passages: Sequence[str],
        *,
        form: Form = "sentence",
        context: str | Sequence[str] = (),
        language: Language | None = None,
    ) -> Check:
        """Check an answer in async code. It takes the same arguments as `verify`."""
        require_form(form)
        require_checkable(question, answer, passages, context, language)
        numbered = _numbered(passages, context)
        with conversation():
            return await self.check(
                well_formed(question),
                well_formed(answer),
                numbered,
                form,
                Cost(),
                language=language,
            )

    async def check(
        self,
        question: str,
        answer: str,
        passages: Sequence[Citation],
        form: Form,
        cost: Cost,
        *,
        language: Language | None = None,
        history: str = "",
        allergy_lists: Collection[int] = (),
    ) -> Check:
        """Check an answer against passages that are numbered already. The agent calls this.

        Args:
            question: What was asked.
            answer: The answer to check.
            passages: The sources, with their numbers and origins.
            form: The kind of answer.
            cost: The judge's requests and tokens are added to it.
            language: The language of the reasons and notices.
            history: The user's earlier turns, which may give an allergy or a tool's arguments.
            allergy_lists: The numbers of any found passages that list the patient's allergies.
        """
        return await check(
            question,
            answer,
            passages,
            self.judge,
            form=form,
            cost=cost,
            language=language,
            history=history,
            allergy_lists=allergy_lists,
        )

    async def judge(self) -> ClaimJudge:
        """The judge that a check would use. This may make the engine sit the exam.

        Raises:
            TcragError: No model has passed the exam, and there is no entailment model.
        """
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


def require_checkable(
    question: object,
    answer: object,
    passages: object,
    context: object = (),
    language: object = None,
) -> None:
    if not isinstance(question, str) or not isinstance(answer, str):
        raise TcragError("The question and the answer must be strings.")
    if not _is_a_list_of_strings(passages):
        raise TcragError("The passages must be a list of strings.")
    facts = [context] if isinstance(context, str) else context
    if not _is_a_list_of_strings(facts):
        raise TcragError("The context must be a string or a list of strings.")
    if language not in (None, *get_args(Language)):
        raise TcragError(f"The language must be {' or '.join(get_args(Language))}.")
    if len(answer) > MAX_ANSWER_CHARACTERS:
        raise TcragError(f"The answer is over {MAX_ANSWER_CHARACTERS:,} characters long.")
    if max(len(question), sum(map(len, passages))) > MAX_CHARACTERS:
        raise TcragError(f"The question or the passages are over {MAX_CHARACTERS:,} characters.")
    if sum(map(len, facts)) > MAX_CHARACTERS:
        raise TcragError(f"The context is over {MAX_CHARACTERS:,} characters long.")


def _is_a_list_of_strings(given: object) -> TypeGuard[Sequence[str]]:
    if not isinstance(given, Sequence) or isinstance(given, str):
        return False
    return all(isinstance(item, str) for item in given)


def _numbered(passages: Sequence[str], context: str | Sequence[str]) -> list[Citation]:
    numbered = []
    for number, text in enumerate(passages, 1):
        numbered.append(Citation(number, id=str(number), text=well_formed(text), source=""))
    facts = [context] if isinstance(context, str) else context
    for number, text in enumerate(filter(str.strip, facts), len(passages) + 1):
        text = well_formed(text)
        numbered.append(Citation(number, str(number), text, source="context", origin="context"))
    return numbered
