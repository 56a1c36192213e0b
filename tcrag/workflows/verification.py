"""`tcrag verify`: read a file of answers, and check each."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agent import Check, Verifier
from agent.checking.verifier import require_checkable
from agent.prompt.forms import require_form
from agent.result import Form
from data_prep.readers.reading import read_records
from data_prep.readers.tables.names import is_unnamed
from inference.engine import Engine
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import Progress, waiting
from tcrag_core.system.tasks import for_each
from tcrag_core.text.language import Language

_NEEDED = ("question", "answer", "passages")
_LIST_AS_TEXT = re.compile(r"""\[\s*["'].*["']\s*\]""", re.DOTALL)


@dataclass(frozen=True)
class GivenAnswer:
    question: str
    answer: str
    passages: list[str]
    form: Form
    context: str | Sequence[str] = ()
    language: Language | None = None


def read_answers(path: Path) -> list[GivenAnswer]:
    """The whole file is read first, so that a bad record is named before any model loads."""
    answers = []
    for number, record in enumerate(read_records(path), 1):
        try:
            answers.append(_given_answer(record.fields))
        except TcragError as error:
            raise TcragError(f"{path}, record {number}: {error}") from None
    if not answers:
        raise TcragError(f"{path} holds no record with {', '.join(_NEEDED)}.")
    return answers


def verify_all(
    verifier: Verifier, engine: Engine | None, answers: Sequence[GivenAnswer], at_once: int
) -> list[Check]:
    checks: dict[int, Check] = {}
    progress = Progress("answers checked", len(answers), at_once)

    async def verify(index: int) -> None:
        given = answers[index]
        checks[index] = await verifier.verify_async(
            given.question,
            given.answer,
            given.passages,
            form=given.form,
            context=given.context,
            language=given.language,
        )
        progress.advance()

    async def verify_each() -> None:
        try:
            await for_each(verify, range(len(answers)), at_once)
        finally:
            if engine:
                await engine.aclose()

    with waiting("checking the answers"):
        asyncio.run(verify_each())
    return [checks[index] for index in range(len(answers))]


def require_checked(path: Path, checks: Sequence[Check]) -> None:
    """A script must not take a judge that failed for answers that are wrong."""
    causes = []
    for number, check in enumerate(checks, 1):
        if any(claim.verdict == "unchecked" for claim in check.claims):
            causes.append(f"Record {number}: {check.notices[0]}")
    if causes:
        raise TcragError(f"{path}: {len(causes)} of {len(checks)} went unchecked. {causes[0]}")


def _given_answer(record: dict[str, Any]) -> GivenAnswer:
    fields = {name.strip().casefold(): value for name, value in record.items()}
    missing = [name for name in _NEEDED if name not in fields]
    if missing:
        raise TcragError(f"It has no {' and no '.join(missing)}.")
    _require_no_spilled_cell(fields)
    form: Form = fields.get("form") or "sentence"
    require_form(form)
    passages = fields["passages"]
    if isinstance(passages, str):  # A cell of a table holds one passage.
        if _LIST_AS_TEXT.fullmatch(passages):
            raise TcragError("Its passages are a list written as text. Use JSON Lines for lists.")
        passages = [passages]
    context = fields.get("context") or ()
    language = fields.get("language") or None
    require_checkable(fields["question"], fields["answer"], passages, context, language)
    return GivenAnswer(fields["question"], fields["answer"], passages, form, context, language)


def _require_no_spilled_cell(fields: dict[str, Any]) -> None:
    """An unquoted comma pushes the rest of an answer past the last heading, unchecked."""
    for name, value in reversed(fields.items()):
        if not is_unnamed(name):
            return
        if value:
            raise TcragError(f"Its {name} has no heading. Put quotes around a text with a comma.")
